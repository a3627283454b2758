"""--force replaces a dataset whole, and nothing else."""

import json
import os
import sys
from dataclasses import replace

import pytest

import convertkit
from convertkit import OutputError
from tests.storage.folders import contents
from tests.support.photos import save_capture, save_greys, small_capture

FORMATS = pytest.mark.parametrize("format", ["colmap", "nerfstudio"])
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges there")


@pytest.fixture
def rich(tmp_path):
    return save_capture(small_capture(images=3), tmp_path / "rich", masks=True, depths=True)


@pytest.fixture
def plain(tmp_path):
    return save_capture(small_capture(points=0), tmp_path / "plain", waves=2)


def dataset(source, folder, format, **options):
    return convertkit.convert(source, f"{folder}/", target_format=format, **options)


@FORMATS
@pytest.mark.parametrize("mode", ["copy", pytest.param("link", marks=needs_links)])
def test_nothing_of_the_old_dataset_stays(format, mode, rich, plain, tmp_path):
    originals = contents(rich)
    dataset(rich, output := tmp_path / "out", format, photos=mode, downscale=4)
    save_greys(output, {"images_4_png/a.png": 0})
    for folder in (output, tmp_path / "fresh"):
        save_greys(folder, {"masks/mine.png": 0, "images/mine.png": 0})
        dataset(plain, folder, format, photos="copy", force=True)
    assert contents(output) == contents(tmp_path / "fresh")
    assert contents(rich) == originals


@FORMATS
def test_a_photo_that_the_old_dataset_did_not_name_is_not_replaced(format, rich, plain, tmp_path):
    dataset(plain, output := tmp_path / "out", format, photos="copy")
    save_greys(output, {"images/c.png": 0})
    before = contents(output)
    with pytest.raises(OutputError, match=r"c\.png: is in the way"):
        dataset(rich, output, format, photos="copy", force=True)
    assert contents(output) == before


@pytest.mark.parametrize("has_index", [False, True])
def test_points_that_the_old_file_did_not_name_are_not_replaced(has_index, rich, plain, tmp_path):
    if has_index:
        convertkit.convert(plain, tmp_path / "transforms.json")
    (tmp_path / "sparse_pc.ply").write_text("mine")
    with pytest.raises(OutputError, match=r"sparse_pc\.ply: is in the way"):
        convertkit.convert(rich, tmp_path / "transforms.json", force=True)
    assert (tmp_path / "sparse_pc.ply").read_text() == "mine"


def test_a_scan_that_the_old_file_referred_to_stays(rich, tmp_path):
    convertkit.convert(rich, path := tmp_path / "out/transforms.json")
    scan = path.with_name("sparse_pc.ply").rename(path.with_name("scan.ply"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"ply_file_path": "scan.ply"}))
    convertkit.convert(path, path, force=True)
    assert scan.exists()


@pytest.mark.parametrize("elsewhere", [False, True])
def test_in_place_the_inputs_pictures_stay_even_if_the_output_has_no_use_for_them(elsewhere, rich):
    options = {"edits": [("max-photos", 2), ("discard", "masks")], "photos": "copy"}
    if elsewhere:
        options["photo_dir"] = (rich / "images").rename(rich.parent / "photos")
    pictures = {name: data for name, data in contents(rich).items() if name.endswith(".png")}
    dataset(rich, rich, "colmap", force=True, **options)
    assert pictures.items() < contents(rich).items()


def test_photos_that_are_taken_from_the_output_stay(rich, plain):
    before = contents(rich / "images")
    dataset(plain, rich, "colmap", photos="copy", photo_dir=rich / "images", force=True)
    assert contents(rich / "images") == before


def test_photos_that_another_camera_file_may_need_stay(rich, plain, tmp_path):
    dataset(rich, output := tmp_path / "out", "nerfstudio", photos="copy")
    dataset(output, output, "colmap")
    convertkit.convert(plain, output / "transforms.json", photos="copy", force=True)
    assert (output / "images/c.png").exists()
    assert not (output / "masks").exists()


@FORMATS
def test_cameras_alone_do_not_inherit_the_old_masks(format, rich, plain, tmp_path):
    dataset(rich, output := tmp_path / "out", format, photos="copy")
    before = contents(output)
    with pytest.raises(OutputError, match="would apply to the new cameras"):
        dataset(plain, output, format, force=True)
    assert contents(output) == before


def test_cameras_alone_leave_pictures_of_other_names_as_they_are(rich):
    before = contents(rich / "masks"), contents(rich / "images")
    other = small_capture()
    other = other.replace(images=replace(other.images, names=("x.png", "y.png")))
    dataset(other, rich, "colmap", force=True)
    assert (contents(rich / "masks"), contents(rich / "images")) == before


def test_a_second_run_in_place_loses_nothing(rich):
    for _ in range(2):
        report = dataset(rich / "sparse", rich, "nerfstudio", downscale=2, force=True)
        assert not report.losses


@needs_links
def test_links_are_relative_and_give_way_to_copies(rich, tmp_path):
    dataset(rich, output := tmp_path / "out", "colmap", photos="link")
    assert os.readlink(output / "images/a.png") == "../../rich/images/a.png"  # noqa: PTH115
    dataset(rich, output, "colmap", photos="copy", force=True)
    assert not any(path.is_symlink() for path in output.rglob("*"))
