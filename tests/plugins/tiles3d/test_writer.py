import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import convertkit
from convertkit import UsageError
from convertkit.detail.tree import build_tree
from convertkit.model.tiles import Content
from tests.plugins.tiles3d import oracle
from tests.support.clouds import example_cloud, notes, random_cloud, vectors, with_value
from tests.support.outside import ROOT


@pytest.fixture(scope="module")
def tileset(tmp_path_factory):
    """A site 400 m wide in four levels, with one splat of far background."""
    cloud = random_cloud(800, 1)
    cloud = with_value(cloud.replace(positions=cloud.positions * 100), "positions", 0, 9000)
    path = tmp_path_factory.mktemp("site") / "tileset.json"
    convertkit.write(cloud, path, levels=4, tile_splats=200, place="8,47,400")
    return path


@pytest.mark.parametrize("case", vectors("3d-tiles")["places"], ids=lambda case: case["name"])
def test_the_places_of_the_spec(case, tmp_path):
    convertkit.write(example_cloud(), path := tmp_path / "tileset.json", **case["options"])
    found = json.loads(path.read_text())["root"]["transform"]
    np.testing.assert_allclose(found, case["transform"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(oracle.finest_centres(path)[1], case["ecef"], rtol=0, atol=1e-3)
    place = [*map(float, case["options"]["place"].split(",")), 0][:4]
    facts = convertkit.info(path)
    assert (facts["place"], facts["up"]) == (place, case["options"].get("up", "-y"))


def test_every_box_holds_its_content_and_its_children(tileset):
    def inside(points, tile, matrix):
        box = np.reshape(tile["boundingVolume"]["box"], (4, 3))
        local = (points - matrix[:3, 3]) @ matrix[:3, :3]
        return (np.abs((local - box[0]) @ np.linalg.inv(box[1:])) <= 1 + 1e-9).all()

    for tile, matrix, ancestors in oracle.tiles_of(tileset)[1:]:
        assert inside(oracle.centres_of(tileset, tile, matrix), tile, matrix)
        box = np.reshape(tile["boundingVolume"]["box"], (4, 3))
        ends = np.array([box[0] - box[1:].sum(0), box[0] + box[1:].sum(0)])
        assert inside(ends @ matrix[:3, :3].T + matrix[:3, 3], *ancestors[-1])


def test_errors_shrink_towards_the_leaves_and_each_tile_has_its_own_origin(tileset):
    root, *tiles = oracle.tiles_of(tileset)
    assert len(tiles) == 1 + 1 + 2 + 4 + 1
    for tile, matrix, ancestors in tiles:
        assert (tile["geometricError"] > 0) == ("children" in tile)
        assert tile["geometricError"] <= ancestors[-1][0]["geometricError"]
        np.testing.assert_array_equal(matrix[:3, :3], root[1][:3, :3])
        centres = (oracle.centres_of(tileset, tile, matrix) - matrix[:3, 3]) @ matrix[:3, :3]
        assert np.abs(centres.min(0) + centres.max(0)).max() / 2 <= 8.001


def test_the_khronos_validator_has_only_its_known_complaint(tileset, node_modules):
    files = sorted(tileset.parent.glob("tiles/*.glb"))
    command = ["node", ROOT / "tests/peers/validate.mjs", *files]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert len(lines) == 9
    for issue in (issue for line in lines for issue in json.loads(line) if issue["severity"] <= 1):
        # It does not know the extension, so it takes the colon in each name for a fault.
        assert issue["code"] == "MESH_PRIMITIVE_INVALID_ATTRIBUTE"
        assert "KHR_gaussian_splatting:" in issue["pointer"]


@pytest.mark.parametrize("shape", [{}, {"levels": 2, "tile_splats": 500}])
def test_a_tileset_that_is_written_again_stays_in_its_place(tileset, shape, tmp_path):
    report = convertkit.convert(tileset, path := tmp_path / "tileset.json", **shape)
    assert "placement" not in [note.subject for note in report.notes]
    assert convertkit.info(path)["levels"] == shape.get("levels", 4)
    assert oracle.worst_miss(oracle.finest_centres(path), oracle.finest_centres(tileset)) < 1e-6


def test_without_a_place_a_warning_says_where_the_scene_will_be(tmp_path):
    report = convertkit.write(example_cloud(), path := tmp_path / "tileset.json")
    [warning] = [note for note in report.notes if note.kind == "warning"]
    assert "longitude 0, latitude 0" in warning.message
    assert "-y axis" in warning.message
    np.testing.assert_allclose(oracle.finest_centres(path)[1], [6378135, 1, -3], rtol=0, atol=1e-3)
    assert "place" not in convertkit.info(path)
    assert not notes(convertkit.convert(path, tmp_path / "a.ply"), "dropped")


def test_two_tilesets_can_share_a_folder(tmp_path):
    for name, count in [("a b.tileset.json", 5), ("tileset.json", 7)]:
        convertkit.write(random_cloud(count), tmp_path / name)
    assert len(oracle.finest_centres(tmp_path / "a b.tileset.json")) == 5
    assert len(convertkit.read(tmp_path / "a b.tileset.json")) == 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"place": "37.8,-122.4,0"}, "latitude -122.4 is outside"),
        ({"place": "400,0,0"}, "longitude 400 is outside"),
        ({"place": "8,47"}, "LON,LAT,HEIGHT"),
        ({"place": "8,47,nan"}, "LON,LAT,HEIGHT"),
        ({"place": "8,47,0", "crs": "EPSG:32632"}, "either --place or --crs"),
        ({"crs_offset": "1,2,3"}, "needs --crs"),
    ],
)
def test_a_bad_place(options, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        convertkit.write(example_cloud(), tmp_path / "tileset.json", **options)
    assert not any(tmp_path.iterdir())


def test_the_command_takes_a_western_longitude_and_info_prints_it(cli, tmp_path):
    convertkit.write(example_cloud(), tmp_path / "a.ply")
    arguments = [tmp_path / "a.ply", tmp_path / "out", "--to", "3d-tiles"]
    assert cli(*arguments, "--place", "-122.4783001,37.8199001,30.01").status == 0
    assert "-122.4783001, 37.8199001, 30.01" in cli("info", tmp_path / "out").out


def test_replacing_a_tileset_removes_its_old_tiles_and_nothing_else(tmp_path):
    convertkit.write(random_cloud(64), tmp_path / "tileset.json", levels=2, tile_splats=16)
    (tmp_path / "tiles/0-9.glb").write_bytes(b"somebody's")
    convertkit.write(random_cloud(8), tmp_path / "tileset.json", force=True)
    assert sorted(file.name for file in tmp_path.glob("tiles/*")) == ["0-0.glb", "0-9.glb"]


@pytest.mark.parametrize("degrees", [(3, 0), (0, 2)])
def test_all_tiles_get_the_highest_sh_degree(degrees, tmp_path):
    ground, sky = (random_cloud(20, degree) for degree in degrees)
    tree = replace(build_tree(ground, levels=2), environment=Content(count=20, load=lambda: sky))
    convertkit.write(tree, tmp_path / "tileset.json", verify=True)
    found = [convertkit.info(tile)["sh_degree"] for tile in tmp_path.glob("tiles/*.glb")]
    assert found == [max(degrees)] * 3


def test_a_level_that_was_used_is_not_said_to_have_no_effect(tmp_path):
    convertkit.write(random_cloud(40, 0), tmp_path / "t/tileset.json", levels=2, place="8,47,0")
    also = [tmp_path / "u/tileset.json"]
    report = convertkit.convert(tmp_path / "t", tmp_path / "a.ply", level=1, also=also)
    assert [each.output["count"] for each in (report, *report.also)] == [20, 20]
    assert not [note for note in report.also[0].notes if note.kind == "warning"]


def test_force_does_not_write_over_a_file_that_the_old_index_does_not_list(tmp_path):
    convertkit.write(random_cloud(8), tmp_path / "tileset.json")
    (tmp_path / "tiles/0-1.glb").write_bytes(b"somebody's")
    with pytest.raises(convertkit.OutputError, match=r"0-1\.glb"):
        convertkit.write(random_cloud(64), tmp_path / "tileset.json", tile_splats=16, force=True)
    assert (tmp_path / "tiles/0-1.glb").read_bytes() == b"somebody's"
