"""Where features meet: several outputs, merging, levels, archives and reports."""

import shutil
import zipfile

import numpy as np
import pytest

import convertkit
from tests.storage.folders import contents
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud
from tests.support.motion import ply_of, trained_columns

TREE = {"levels": 2, "tile_splats": 64, "level_effort": "merge"}


@pytest.fixture
def trained(tmp_path):
    (tmp_path / "trained.ply").write_bytes(ply_of(trained_columns("spacetime")))
    return tmp_path / "trained.ply"


def placed(folder, longitude=10):
    index = folder / "tileset.json"
    convertkit.write(random_cloud(200, 0), index, place=(longitude, 50, 100), **TREE)
    return index


def test_a_still_output_does_not_freeze_a_clip(trained, tmp_path):
    report = convertkit.convert(trained, tmp_path / "a.splat4d", also=[tmp_path / "a.ply"])
    assert report.output["frames"] == 50


def test_a_trainers_ply_is_compared_with_its_clip_as_moving(trained, tmp_path):
    trained.write_bytes(trained.read_bytes().replace(b"element", b"comment n_frames 2\nelement", 1))
    convertkit.convert(trained, clip := tmp_path / "a.splat4d")
    assert len(convertkit.compare(clip, trained).frame_psnr) == 2


def test_a_still_scene_does_not_fade_in_a_merge_with_moving_splats(trained, tmp_path):
    still = random_cloud(5, 0)
    convertkit.convert([trained, still], tmp_path / "both.ply")
    last = convertkit.read(tmp_path / "both.ply", frame=-1)
    np.testing.assert_allclose(last.alphas[-5:], still.alphas, atol=1e-5)


def test_a_level_is_chosen_once(tmp_path):
    also = [tmp_path / "b.ply"]
    report = convertkit.convert(
        placed(tmp_path / "a"), tmp_path / "b/tileset.json", also=also, level=1, **TREE
    )
    assert report.also[0].output["count"] == 100


def test_sites_at_different_places_are_not_stacked(tmp_path):
    sites = [placed(tmp_path / "a"), placed(tmp_path / "b", 10.001)]
    joined = convertkit.merge(sites)
    # At this latitude, a thousandth of a degree of longitude is 71.70 m.
    apart = joined.positions[200:].mean(0) - joined.positions[:200].mean(0)
    assert np.linalg.norm(apart) == pytest.approx(71.70, abs=0.01)


def test_a_second_camera_file_needs_the_preset_too(tmp_path):
    with pytest.raises(convertkit.UsageError, match="not known to open nerfstudio"):
        convertkit.convert(
            random_cameras(2), f"{tmp_path}/a/", preset="3dgs", also=[tmp_path / "transforms.json"]
        )


def test_a_zipped_tree_is_no_bundled_sog(tmp_path):
    convertkit.write(random_cloud(200, 0), tmp_path / "a/lod-meta.json", **TREE)
    archive = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "a")
    assert len(convertkit.read(archive, level=1)) == pytest.approx(100, abs=4)


def test_a_zipped_usd_layer_is_no_package(tmp_path):
    pytest.importorskip("pxr")
    convertkit.write(random_cloud(9), tmp_path / "a.usdc")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.usdc", "a.usdc")
    assert len(convertkit.read(tmp_path / "a.zip")) == 9


@pytest.mark.parametrize(
    ("source", "report"), [("a", "a/meta.json"), ("a.zip/a/meta.json", "a.zip")]
)
def test_a_report_replaces_no_part_of_an_input(source, report, cli, tmp_path):
    convertkit.write(random_cloud(9), tmp_path / "a/meta.json")
    shutil.make_archive(tmp_path / "a", "zip", tmp_path, "a")
    before = contents(tmp_path)
    assert (
        cli(tmp_path / source, tmp_path / "b.ply", "--report", tmp_path / report, "-f").status == 2
    )
    assert contents(tmp_path) == before


def test_a_report_replaces_no_part_of_the_output(trained, cli, tmp_path):
    result = cli(
        trained, tmp_path / "f/%d.ply", "--fps", 2, "--report", tmp_path / "f/frames.json", "-f"
    )
    assert result.status == 2
    assert convertkit.read(tmp_path / "f/frames.json").fps == 2


def test_a_still_output_shows_one_instant_whatever_goes_with_it(trained, tmp_path):
    convertkit.convert(trained, alone := tmp_path / "alone.splat")
    convertkit.convert(trained, tmp_path / "a.ply", also=tmp_path / "beside.splat")
    convertkit.write(convertkit.read(trained), tmp_path / "python.splat")
    for name in ("beside.splat", "python.splat"):
        assert (tmp_path / name).read_bytes() == alone.read_bytes()
    middle = convertkit.read(alone)
    assert convertkit.render(trained, size=(8, 8)) == pytest.approx(
        convertkit.render(middle, size=(8, 8)), abs=4
    )
