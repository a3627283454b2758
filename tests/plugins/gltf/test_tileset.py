import json

import numpy as np
import pytest

import convertkit
from convertkit.testing import assert_same_splats
from convertkit_plugins.gltf import tileset
from tests.plugins.tiles3d import oracle
from tests.support.clouds import example_cloud, notes, random_cloud, vectors
from tests.support.formats import FORMS


def written(cloud, folder, **options):
    report = convertkit.write(cloud, folder / "a.glb", preset="cesium", **options)
    return folder / "a.tileset.json", report


@pytest.mark.parametrize("turn", ["z", "x"])
@pytest.mark.parametrize("case", vectors("3d-tiles")["places"], ids=lambda case: case["name"])
def test_the_one_tile_is_spz_and_lies_where_it_was_put(case, turn, tmp_path):
    path, _ = written(example_cloud(), tmp_path, gltf_turn=turn, **case["options"])
    document = json.loads(path.read_text())
    assert document["root"]["content"]["uri"] == "a.glb"
    assert len(document["extensions"]["3DTILES_content_gltf"]["extensionsRequired"]) == 2
    np.testing.assert_allclose(oracle.finest_centres(path)[1], case["ecef"], rtol=0, atol=1e-3)
    np.testing.assert_array_equal(convertkit.read(path).positions, example_cloud().positions)
    assert convertkit.check(path) == []


def test_cesiums_ceilings():
    found = [tileset.most_for_cesium(degree) for degree in range(4)]
    assert found == [15_339_168, 9_336_885, 5_651_272, 3_639_802]


@pytest.mark.parametrize("options", [{}, {"gltf_compression": "none"}])
def test_what_cesium_cannot_draw_as_one_file_gets_tiles(options, tmp_path, monkeypatch):
    monkeypatch.setattr(tileset, "_CESIUM_DECODER_BYTES", 100 * 8 * 59)
    cloud = random_cloud(101, 3)
    path, report = written(cloud, tmp_path, tile_splats=64, verify=True, **options)
    assert "tileset" in notes(report, "info")
    assert "placement" in notes(report, "warning")
    assert len(oracle.finest_centres(path)) == 101
    assert convertkit.info(path)["tiles"] > 1
    assert_same_splats(convertkit.read(tmp_path / "a.glb"), cloud, FORMS["glb-spz"].tolerances)


def test_a_place_without_a_tileset_is_kept_but_viewers_are_said_to_ignore_it(tmp_path):
    report = convertkit.write(example_cloud(), tmp_path / "a.glb", place="8,47,0")
    assert "placement" in notes(report, "info")
    assert convertkit.info(tmp_path / "a.glb")["place"] == [8, 47, 0, 0]
    assert [path.name for path in tmp_path.iterdir()] == ["a.glb"]


def test_force_replaces_the_files_own_tileset_and_tiles_and_no_other(tmp_path):
    def files():
        return {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}

    cloud = example_cloud()
    for options in ({}, {"gltf_compression": "none"}, {"gltf_compression": "none"}, {}):
        written(cloud, tmp_path, force=True, **options)
        assert ("a.tiles/0-0.glb" in files()) == bool(options)
    assert files() == {"a.glb", "a.tileset.json"}
    convertkit.write(cloud, tmp_path / "a.tileset.json", force=True)
    with pytest.raises(convertkit.OutputError, match=r"a\.tileset\.json"):
        written(cloud, tmp_path, force=True)
