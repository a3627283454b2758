import base64
import json
from urllib.parse import quote

import numpy as np
import pytest

import convertkit
from convertkit import InputError, LimitError
from convertkit.testing import Tolerances, assert_same_splats
from tests.plugins.tiles3d.specimens import example_files
from tests.support.clouds import example_cloud, vectors
from tests.support.http_server import serving
from tests.support.vectors import save

SPEC = vectors("3d-tiles")
EXAMPLE = example_cloud()
BALL = {"sphere": [0, 0, 0, 50]}


def leaf(uri, **others):
    return {"boundingVolume": BALL, "geometricError": 0, "content": {"uri": uri}, **others}


def tileset(folder, **root):
    return save(example_files(**root), folder) / "tileset.json"


def test_external_tilesets_are_followed_and_transforms_composed(tmp_path):
    path = tileset(tmp_path)
    with serving(tmp_path) as server:
        found = convertkit.read(server.url("tileset.json"))
    np.testing.assert_allclose(found.positions, SPEC["positions"], atol=1e-6)
    turn = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]])
    covariances = 4 * turn @ EXAMPLE.covariances @ turn.T
    np.testing.assert_allclose(found.covariances, covariances, atol=1e-6)
    direction = np.array([2, 3, 6]) / 7
    colors = found.colors_along(turn @ direction)
    np.testing.assert_allclose(colors, EXAMPLE.colors_along(direction), atol=1e-6)
    assert_same_splats(convertkit.read(path, level=1), EXAMPLE, Tolerances())
    assert [fault for fault in convertkit.check(path) if fault.severity == "error"] == []


@pytest.mark.parametrize(
    ("root", "counts"),
    [
        ({"refine": "ADD"}, [6, 3]),
        ({"children": [leaf("a.glb"), leaf("a.glb", children=[leaf("a.glb")] * 2)]}, [9, 6, 3]),
        ({"content": None, "contents": [{"uri": "a.glb"}] * 2}, [3, 6]),
        ({"content": None}, [3]),
    ],
)
def test_every_level_shows_the_whole_scene(root, counts, tmp_path):
    path = tileset(tmp_path, **root)
    assert convertkit.info(path)["level_counts"] == counts
    assert [len(convertkit.read(path, level=level)) for level in range(len(counts))] == counts
    convertkit.convert(path, tmp_path / "again/tileset.json", verify=True)


@pytest.mark.parametrize(
    "volume", [{"sphere": [6378137, 0, 0, 50]}, {"region": [-1e-5, -1e-5, 1e-5, 1e-5, -50, 50]}]
)
def test_a_tileset_in_earth_centred_coordinates_is_read_upright(volume, tmp_path):
    on_the_equator = [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 6378137, 0, 0, 1]
    children = [leaf("a.glb", transform=on_the_equator)]
    path = tileset(tmp_path, content=None, boundingVolume=volume, children=children)
    tile = tmp_path / "a.glb"
    tile.write_bytes(tile.read_bytes().replace(b"halfTurn", b"whatever"))  # as from another program
    assert convertkit.info(path)["place"] == pytest.approx([0, 0, 0, 0], abs=1e-3)
    assert_same_splats(convertkit.read(path), EXAMPLE, Tolerances(position=1e-3))


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        ({"content": {"uri": "lost.glb"}}, "'lost.glb' is missing"),
        ({"content": {"uri": "../a.glb"}}, "outside its own folder"),
        ({"content": {"uri": "tileset.json"}}, "contains itself"),
        ({"content": {"uri": "0.b3dm"}}, "not a tileset of splats"),
        ({"content": {"uri": "a.glb", "extras": {"convertkit": {"count": 9}}}}, "tileset says 9"),
        ({"implicitTiling": {}}, "root.implicitTiling.*subdivisionScheme"),
        ({"transform": [1] * 16}, "root.transform"),
        ({"children": [{"geometricError": 0}]}, r"root.children\[0\].*boundingVolume"),
    ],
)
def test_a_bad_tileset(root, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convertkit.read(tileset(tmp_path / "in", **root), level=1)


def test_tilesets_that_multiply_are_refused_quickly(tmp_path):
    files = example_files()
    for depth in range(20):
        children = [leaf(f"{depth + 1}.json" if depth < 19 else "a.glb")] * 4
        document = SPEC["tileset"] | {"root": leaf("a.glb", children=children)}
        files[f"{depth}.json"] = json.dumps(document).encode()
    with pytest.raises(LimitError, match="over 1,000,000 tiles"):
        convertkit.info(save(files, tmp_path) / "0.json")


def test_check_finds_splats_outside_an_ancestors_volume(tmp_path):
    faults = convertkit.check(tileset(tmp_path, boundingVolume={"sphere": [0, 0, 0, 17]}))
    errors = [fault.message for fault in faults if fault.severity == "error"]
    assert errors == ["1 splats of sub/a.glb lie outside the volume of root"]


def as_from_another_program(folder):
    for tile in folder.rglob("a.glb"):
        tile.write_bytes(tile.read_bytes().replace(b"halfTurn", b"whatever"))


@pytest.mark.parametrize("turn", ["x", "z"])
@pytest.mark.parametrize(
    "transform", [None, [0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 6378137, 0, 0, 1]]
)
def test_the_half_turn_option_reads_a_tileset_as_it_does_its_tile(turn, transform, tmp_path):
    path = tileset(tmp_path, children=[], transform=transform)
    as_from_another_program(tmp_path)
    alone = convertkit.read(tmp_path / "a.glb", gltf_turn=turn)
    assert_same_splats(convertkit.read(path, gltf_turn=turn), alone, Tolerances(position=1e-6))


def data_uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"


def test_contents_are_known_by_their_bytes_in_files_and_in_data_uris(tmp_path):
    files = example_files()
    inner = json.dumps(SPEC["tileset"] | {"root": leaf("tile")})
    uris = ["sub/index", "tile", data_uri(files["a.glb"]), f"data:application/json,{quote(inner)}"]
    save(
        {"sub/index": inner.encode(), "sub/tile": files["a.glb"], "tile": files["a.glb"]}, tmp_path
    )
    path = tileset(tmp_path, content=None, children=list(map(leaf, uris)))
    np.testing.assert_array_equal(
        convertkit.read(path).positions, np.tile(EXAMPLE.positions, (4, 1))
    )


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        (data_uri(b"b3dm\1\0\0\0"), "a data: URI.* is a mesh"),
        ("data:;base64,@", "not valid base64"),
    ],
)
def test_a_bad_data_uri(uri, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convertkit.read(tileset(tmp_path, content={"uri": uri}))


def test_queries_reach_the_server_and_pass_from_an_external_tileset_to_its_tiles(tmp_path):
    children = [leaf("a.glb?sig=one%2B"), leaf("sub/tileset.json?session=two")]
    tileset(tmp_path, content=None, children=children)
    with serving(tmp_path) as server:
        assert len(convertkit.read(server.url("tileset.json"))) == 6
    asked = {
        f"{request.path}?{request.query}" for request in server.requests if ".glb" in request.path
    }
    assert asked == {"/a.glb?sig=one%2B", "/sub/a.glb?session=two"}


def test_check_knows_what_cesium_draws_wrongly(tmp_path):
    def warnings(**root):
        faults = convertkit.check(tileset(tmp_path, **root))
        return " ".join(fault.message for fault in faults)

    convertkit.write(EXAMPLE.limited_to_sh_degree(0), tmp_path / "flat.glb")
    convertkit.write(EXAMPLE, two := tmp_path / "two.gltf")
    document = json.loads(two.read_text())
    document |= {"nodes": [{"mesh": 0}] * 2, "scenes": [{"nodes": [0, 1]}]}
    two.write_text(json.dumps(document))
    assert "several" not in warnings() and "degree" not in warnings()
    assert "SH degrees 0 and" in warnings(children=[leaf("flat.glb")])
    assert "several nodes" in warnings(children=[leaf("two.gltf")])
    assert "several contents" in warnings(content=None, contents=[{"uri": "a.glb"}] * 2)
