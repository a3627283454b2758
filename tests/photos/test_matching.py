"""Which photo and which mask each pose gets."""

import sys

import numpy as np
import pytest

import convertkit
from convertkit import InputError, LossError
from convertkit.model.cameras import take_images
from tests.support.http_server import serving
from tests.support.photos import copied, greys, named_capture, save_greys, save_image, vector

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need privileges there")


@pytest.mark.parametrize(
    ("names", "files", "expected"),
    [
        ("a.jpg a.png", {"a.jpg": 10}, {0: 10}),
        ("a.png a.jpg", {"a.jpg": 10}, {1: 10}),
        ("a.jpg a.png", {"a.jpg": 10, "../images_2/a.jpg": 10}, {0: 10}),
        ("a.jpg a.png b.png", {"a.tif": 10, "b.png": 20}, {2: 20}),
        ("a.png a.png b.png", {"a.png": 10, "b.png": 20}, {2: 20}),
        ("a b.png", {"a.jpg": 10, "a.png": 30, "b.png": 20}, {1: 20}),
        ("left/a.png left/b.png", {"right/a.png": 10, "left/b.png": 20}, {1: 20}),
        ("a.png b.png", {"100/a.png": 10, "101/a.png": 30, "101/b.png": 20}, {1: 20}),
        ("a.png b", {"DCIM/100/A.PNG": 10, "DCIM/101/b.png": 20}, {0: 10, 1: 20}),
        ("a.png b.png", {"x/a.png": 10, "x/masks/a.png": 30, "y/b.png": 20}, {0: 10, 1: 20}),
        ("é.png b.png", {"e\u0301.png": 10, "b.png": 20}, {0: 10, 1: 20}),
    ],
)
def test_a_photo_serves_one_pose_and_none_is_guessed(names, files, expected, tmp_path):
    source = named_capture(tmp_path / "in", [f"images/{name}" for name in names.split()])
    (source / "images").mkdir()
    save_greys(source / "images", files)
    frames, said = copied(source, tmp_path / "out")
    assert greys(frames) == expected
    assert ("dropped" in said) == (len(expected) < len(names.split()))


def test_a_selection_does_not_free_the_photo_of_a_pose_that_it_left_out(tmp_path):
    source = named_capture(tmp_path / "in", ["images/a.jpg", "images/a.png", "images/b.png"])
    save_greys(source, {"images/a.jpg": 10, "images/b.png": 20})
    chosen = take_images(convertkit.read(source), [1, 2], convertkit.Report())
    convertkit.write(chosen, tmp_path / "out/transforms.json", photos="copy")
    assert [path.name for path in (tmp_path / "out/images").iterdir()] == ["b.png"]


def test_renders_below_the_capture_are_not_taken_for_its_photos(tmp_path):
    source = named_capture(tmp_path / "in", ["images/a.png", "images/b.png"])
    save_greys(source, {"renders/a.png": 10, "images/b.png": 20})
    assert greys(copied(source, tmp_path / "out")[0]) == {1: 20}


@pytest.mark.parametrize(
    "pattern",
    [
        "masks/{}_mask.png",
        "masks/{}.mask.png",
        "masks/{}.png.mask.png",
        "masks/{}.JPG",
        "mask/{}.png",
        "images/cam/{}_mask.png",
        "images/cam/{}.png.mask.png",
        "masks/cam/{}.png.png",
    ],
)
def test_masks_are_found_under_the_names_that_other_programs_give_them(pattern, tmp_path):
    source = named_capture(tmp_path / "in", ["images/cam/a.png", "images/cam/b.png"])
    save_greys(source, {"images/cam/a.png": 10, "images/cam/b.png": 20})
    save_greys(source, {pattern.format("a"): 0, pattern.format("b"): 255})
    assert greys(copied(source, tmp_path / "out", strict=True)[0], "mask") == {0: 0, 1: 255}


def test_a_mask_that_matches_no_photo_is_a_loss_unless_its_photo_has_no_pose(tmp_path):
    source = named_capture(tmp_path / "in", ["images/a.png"])
    save_greys(source, dict.fromkeys(["images/a.png", "images/b.png", "masks/b.png"], 0))
    copied(source, tmp_path / "first", strict=True)
    save_greys(source, {"masks/a-segmented.png": 0})
    with pytest.raises(LossError, match=r"match no photo.*: masks/a-segmented\.png"):
        copied(source, tmp_path / "second", strict=True)


@pytest.mark.parametrize("names", [("a.jpg", "a.png"), ("left/a.png", "right/a.png")])
def test_a_mask_that_fits_two_photos_goes_to_neither(names, tmp_path):
    source = named_capture(tmp_path / "in", paths := [f"images/{name}" for name in names])
    save_greys(source, dict.fromkeys([*paths, "masks/a.jpeg"], 0))
    frames, said = copied(source, tmp_path / "out")
    assert [frame["mask"] for frame in frames.values()] == [None, None]
    assert "dropped: masks that fit several photos" in said


@needs_links
@pytest.mark.parametrize("link", ["images", "images/a.png", "masks", "masks/a.png"])
def test_a_link_out_of_the_capture_is_followed_only_into_a_folder_that_is_named(link, tmp_path):
    source, private = named_capture(tmp_path / "in", ["images/a.png"]), tmp_path / "private"
    save_greys(private, {"images/a.png": 10, "masks/a.png": 0})
    if link.startswith("masks"):
        save_greys(source, {"images/a.png": 10})
    (source / link).parent.mkdir(exist_ok=True)
    (source / link).symlink_to(private / link)
    with pytest.raises(InputError, match=r"outside the input's folder.*--photo-dir"):
        copied(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    convertkit.convert(source, tmp_path / "cameras.json")  # This needs no picture.
    frames, _ = copied(source, tmp_path / "out", photo_dir=private)
    assert greys(frames) == {0: 10}
    assert (frames[0]["mask"] is not None) == link.startswith("masks")


def test_a_path_out_of_the_capture_is_named_as_such(tmp_path):
    source = named_capture(tmp_path / "in", ["images/a.png", "../private.png"])
    save_image(np.zeros((24, 32, 3), np.uint8), source / "images/a.png")
    save_greys(tmp_path, {"private.png": 10})
    frames, said = copied(source, tmp_path / "out")
    assert greys(frames) == {0: 0}
    assert "outside the input's folder, and are read only from a --photo-dir" in said


@pytest.mark.parametrize("lists", [False, True])
def test_pictures_are_found_on_a_server_and_its_secrets_stay_behind(lists, tmp_path):
    pytest.importorskip("fsspec")
    source = named_capture(tmp_path / "in", ["images/a", "images/b"])
    save_greys(source, {"images/a.jpg": 10, "images/b.jpg": 20, "masks/b.png": 0})
    with serving(source, list_folders=lists) as server:
        url = server.url("transforms.json").replace("://", "://me:s3cret@") + "?token=s3cret"
        frames, said = copied(url, tmp_path / "out")
        convertkit.convert(url, left := tmp_path / "left/transforms.json", photos="none")
    assert (greys(frames), greys(frames, "mask")) == ({0: 10, 1: 20}, {0: 255, 1: 0})
    assert server.url("images/a.jpg") in left.read_text()
    assert "s3cret" not in said + left.read_text() + (tmp_path / "out/transforms.json").read_text()


@needs_links
@pytest.mark.parametrize("name", ["LLFF", "RealityScan CSV"])
def test_a_reader_that_needs_the_photos_refuses_a_link_out_of_the_capture(name, tmp_path):
    source = vector(name).save(tmp_path / "in")
    (tmp_path / "in/images").symlink_to((tmp_path / "in/images").rename(tmp_path / "private"))
    with pytest.raises(InputError, match="--photo-dir DIR names a folder"):
        convertkit.read(source)
    assert len(convertkit.read(source, photo_dir=tmp_path / "private").images) == 1
