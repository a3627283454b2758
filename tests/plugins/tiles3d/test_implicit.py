import json

import pytest

import convertkit
from convertkit import InputError, LimitError, Limits
from convertkit.codecs.typed_json import checked
from convertkit.storage.local import MemorySource
from convertkit_plugins.tiles3d import schema
from convertkit_plugins.tiles3d.implicit import ImplicitTiles
from convertkit_plugins.tiles3d.uris import Uri
from tests.plugins.tiles3d.specimens import implicit_files
from tests.support.clouds import vectors
from tests.support.vectors import save

QUADTREE, OCTREE = CASES = vectors("3d-tiles")["implicit"]
TILING = QUADTREE["root"]["implicitTiling"]


def tiles_by_content(files):
    def open_file(uri):
        return MemorySource(files[uri.path] if uri.data is None else uri.data)

    root = checked(json.loads(files["tileset.json"])["root"], schema.Tile)
    tiles = [ImplicitTiles(open_file, Limits()).spelt_out(root, Uri(), "root")]
    for tile in tiles:
        tiles += tile.children
    return {content.uri: tile for tile in tiles for content in tile.contents}


@pytest.mark.parametrize("form", ["binary", "json", "inline"])
@pytest.mark.parametrize("case", CASES, ids=["quadtree", "octree"])
def test_the_vectors(case, form, tmp_path):
    files = implicit_files(case, form)
    tiles = tiles_by_content(files)
    assert {name: tile.bounding_volume.box for name, tile in tiles.items()} == case["boxes"]
    assert [tile.geometric_error for tile in tiles.values()] == [8, 4, 1]
    assert convertkit.info(save(files, tmp_path))["level_counts"] == [6, 3]


def test_a_region_across_the_antimeridian():
    files = implicit_files(OCTREE, "json", boundingVolume={"region": [3, 0, -3, 1, 0, 80]})
    region = tiles_by_content(files)["3-4-2-5.glb"].bounding_volume.region
    assert region == pytest.approx([3.141593, 0.25, 3.176991, 0.375, 50, 60])


def test_the_roots_refine_and_transform_reach_every_tile(tmp_path):
    doubled = [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1]
    plain = convertkit.read(save(implicit_files(QUADTREE, "binary"), tmp_path / "plain"))
    files = implicit_files(QUADTREE, "binary", refine="ADD", transform=doubled)
    found = convertkit.read(save(files, tmp_path / "added"))
    assert len(found) == 9
    assert found.positions[3:] == pytest.approx(2 * plain.positions)


def test_the_extension_of_version_1_0():
    early = TILING | {"availableLevels": None, "maximumLevel": 1}
    changes = {"implicitTiling": None, "extensions": {"3DTILES_implicit_tiling": early}}
    found = tiles_by_content(implicit_files(QUADTREE, "binary", **changes))
    assert list(found) == ["0-0-0.glb", "1-0-1.glb"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"boundingVolume": {"sphere": [0, 0, 0, 1]}}, "needs a box or a region"),
        ({"implicitTiling": TILING | {"availableLevels": 63}}, "availableLevels"),
        ({"implicitTiling": TILING | {"subtrees": {"uri": "no/{x}"}}}, "'no/0' is missing"),
        ({"implicitTiling": TILING | {"subtrees": {"uri": "../{x}"}}}, "outside"),
        ({"content": None, "contents": [{"uri": "a.glb"}] * 2}, "2 contents, but a subtree has 1"),
    ],
)
def test_refusals(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convertkit.read(save(implicit_files(QUADTREE, "binary", **changes), tmp_path))


@pytest.mark.parametrize(("levels", "what"), [(30, "1,000,000 tiles"), (8, "50,000 subtrees")])
def test_a_few_bytes_that_claim_a_full_tree_are_refused(levels, what, tmp_path):
    tiling = TILING | {"subtreeLevels": levels, "availableLevels": 60}
    full = {"tileAvailability": {"constant": 1}, "childSubtreeAvailability": {"constant": 1}}
    files = implicit_files(QUADTREE, "json", implicitTiling=tiling)
    with pytest.raises(LimitError, match=what):
        convertkit.read(save(files | {"sub/0-0-0": json.dumps(full).encode()}, tmp_path))
