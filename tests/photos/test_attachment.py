"""Photos that are missing, moved, resized or turned."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

import convertkit
from convertkit import InputError, LossError
from convertkit.photos.turning import upright
from tests.storage.folders import contents
from tests.support.photos import (
    load_image,
    photograph,
    psnr,
    save_capture,
    save_image,
    small_camera,
    small_capture,
)


def copy(source, **options):
    target = source.parent / "out"
    report = convertkit.convert(source, target, target_format="colmap", photos="copy", **options)
    return convertkit.read(target), "\n".join(map(str, report.notes))


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112], tags[0x010F] = orientation, "maker"
    return tags


def test_missing_broken_and_misshapen_photos_are_named_and_left_out(tmp_path):
    source = save_capture(small_capture(images=5), tmp_path / "in")
    (source / "images/a.png").unlink()
    (source / "images/b.png").write_text("not a photo")
    save_image(np.zeros((160, 120, 3), np.uint8), source / "images/c.png")
    save_image(np.zeros((117, 156, 3), np.uint8), source / "images/d.png")  # already undistorted
    with pytest.raises(LossError):
        copy(source, strict=True)
    cameras, said = copy(source, verify=True)
    assert cameras.images.names == ("e.png",) == tuple(contents(tmp_path / "out/images"))
    assert "are missing: a.png" in said
    assert "cannot be opened: b.png" in said
    assert "c.png (120×160, not 160×120), d.png (156×117, not 160×120)" in said


def test_with_no_photo_at_all_the_error_names_the_flag(tmp_path):
    convertkit.write(small_capture(), tmp_path / "in", "colmap")
    with pytest.raises(InputError, match="--photo-dir"):
        copy(tmp_path / "in")


def test_a_capture_that_moved_finds_its_photos_in_another_case_and_suffix(tmp_path):
    cameras = small_capture()
    names = ("C:/shoot/left/A.JPG", "C:/shoot/right/A.JPG")
    convertkit.write(
        replace(cameras, images=replace(cameras.images, names=names)), tmp_path / "in", "colmap"
    )
    for index, side in enumerate(("left", "right")):
        save_image(photograph(cameras, index)[0], tmp_path / f"photos/{side}/a.png")
    found, _ = copy(tmp_path / "in", photo_dir=tmp_path / "photos")
    assert found.images.names == ("left/A.png", "right/A.png")
    assert list(contents(tmp_path / "out/images").values()) == list(
        contents(tmp_path / "photos").values()
    )


def test_a_name_cannot_reach_outside_the_capture(tmp_path):
    cameras = small_capture(images=1)
    save_image(photograph(cameras, 0)[0], tmp_path / "private.png")
    escaping = replace(cameras.images, names=("../../private.png",))
    convertkit.write(replace(cameras, images=escaping), tmp_path / "in", "colmap")
    with pytest.raises(InputError, match="none of the photos"):
        copy(tmp_path / "in")


@pytest.mark.parametrize("inner", ["sparse", "sparse/0", "sparse/0/images.bin"])
def test_the_photos_are_found_from_inside_the_workspace(inner, tmp_path):
    source = save_capture(small_capture(), tmp_path / "in")
    cameras = pickle.loads(pickle.dumps(convertkit.read(source / inner)))
    convertkit.write(cameras, tmp_path / "out", "colmap", photos="copy")
    assert contents(tmp_path / "out") == contents(source)


def test_a_camera_is_scaled_to_photos_that_were_resized(tmp_path):
    source = save_capture(small_capture(), tmp_path / "in")
    save_image(photograph(small_capture(small_camera(shrink=8)), 1)[0], source / "images/b.png")
    cameras, said = copy(source)
    assert [cameras.camera_of(index) for index in (0, 1)] == [
        small_camera(),
        small_camera(shrink=8),
    ]
    assert "repaired: cameras scaled to the size of their photos: b.png" in said


@pytest.mark.parametrize("orientation", range(1, 9))
def test_upright_agrees_with_pillow(orientation):
    image = Image.fromarray(pixels := np.arange(6, dtype=np.uint8).reshape(2, 3))
    image.getexif()[0x0112] = orientation
    np.testing.assert_array_equal(upright(pixels, orientation), ImageOps.exif_transpose(image))


def test_exif_orientation_never_reaches_a_trainer(tmp_path):
    cameras = small_capture(suffix=".jpg")
    source = save_capture(cameras, tmp_path / "in")
    a, b = (photograph(cameras, index)[0] for index in (0, 1))
    save_image(a, source / "images/a.jpg", exif=exif(6))  # solved as it is stored
    save_image(np.rot90(b), source / "images/b.jpg", exif=exif(6), quality=95)  # as it is shown
    _, said = copy(source)
    assert "turned as their EXIF tag and camera say: b.jpg" in said
    assert "orientation was reset" in said
    for name in ("a.jpg", "b.jpg"):
        with Image.open(tmp_path / "out/images" / name) as image:
            assert dict(image.getexif()) == dict(exif(1))
    copied, original = (load_image(each / "images/a.jpg") for each in (tmp_path / "out", source))
    np.testing.assert_array_equal(copied, original)
    assert psnr(load_image(tmp_path / "out/images/b.jpg"), b) > 35


def test_a_missing_mask_hides_nothing_and_a_wrong_one_is_named(tmp_path):
    source = save_capture(small_capture(images=3), tmp_path / "in", masks=True)
    save_image(np.zeros((50, 50), np.uint8), source / "masks/a.png.png")
    (source / "masks/b.png.png").unlink()
    _, said = copy(source)
    assert "masks that do not have their photo's shape, for: a.png" in said
    assert [load_image(tmp_path / f"out/masks/{n}.png").min() for n in "abc"] == [255, 255, 0]


def test_pictures_follow_a_mirror_and_a_scale(tmp_path):
    source = save_capture(small_capture(images=1), tmp_path / "in", depths=True)
    copy(source, edits=[("mirror", "x"), ("scale", 2)])
    old, new = (load_image(each / "images/a.png") for each in (source, tmp_path / "out"))
    np.testing.assert_array_equal(new, old[:, ::-1])
    old, new = load_image(source / "depths/a.png.png"), load_image(tmp_path / "out/depths/a.png")
    np.testing.assert_array_equal(new, 2 * old[:, ::-1])
