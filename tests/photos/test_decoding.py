"""Photos and masks in the forms that cameras and painting programs save them in."""

import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from convertkit import MissingExtraError
from tests.support.photos import copied, named_capture, oriented, psnr, save_greys, save_image

RAMP = np.dstack([*np.meshgrid(np.arange(32) * 8, np.arange(24) * 10), np.full((24, 32), 90)])
RAMP = RAMP.astype(np.uint8)
CORNER = np.pad(np.full((12, 16), 255, np.uint8), ((0, 12), (0, 16)))


def shown(pixels, orientation):
    """As Pillow shows a picture that has this tag."""
    image = Image.fromarray(pixels)
    image.getexif()[0x0112] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "opaque"])
@pytest.mark.parametrize("color", [0, 255])
def test_a_mask_is_in_the_alpha_channel_if_that_hides_anything(mode, color, tmp_path):
    source = named_capture(tmp_path / "in", ["images/a.png"])
    save_greys(source, {"images/a.png": 10, "masks/a.png": 0})
    flat = np.full_like(CORNER, color)
    channels = [CORNER] * 3 + [flat | 255] if mode == "opaque" else [flat] * 3 + [CORNER]
    mask = Image.fromarray(np.dstack(channels))
    mask = mask.quantize() if mode == "P" else mask.convert("LA") if mode == "LA" else mask
    mask.save(source / "masks/a.png")
    np.testing.assert_array_equal(copied(source, tmp_path / "out")[0][0]["mask"], CORNER)


@pytest.mark.parametrize("orientation", [6, 8])
@pytest.mark.parametrize("solved_upright", [False, True])
@pytest.mark.parametrize("painted_upright", [False, True])
def test_a_mask_turns_with_its_photo(orientation, solved_upright, painted_upright, tmp_path):
    size = (24, 32) if solved_upright else (32, 24)
    source = named_capture(tmp_path / "in", ["images/a.jpg"], size)
    save_image(RAMP, source / "images/a.jpg", exif=oriented(orientation))
    save_image(shown(CORNER, orientation if painted_upright else 1), source / "masks/a.png")
    found = copied(source, tmp_path / "out")[0][0]["mask"]
    np.testing.assert_array_equal(found, shown(CORNER, orientation if solved_upright else 1))


@pytest.mark.parametrize("suffix", [".tif", ".png", ".webp"])
@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize("options", [{}, {"edits": [("mirror", "y")]}, {"photo_tags": "keep"}])
def test_a_camera_describes_the_stored_pixels_in_any_format(suffix, orientation, options, tmp_path):
    source = named_capture(tmp_path / "in", [f"images/a{suffix}"])
    save_image(RAMP, source / f"images/a{suffix}", exif=oriented(orientation), lossless=True)
    [frame] = copied(source, tmp_path / "out", **options)[0].values()
    np.testing.assert_array_equal(frame["photo"], RAMP[:, ::-1] if "edits" in options else RAMP)
    with Image.open(tmp_path / "out" / frame["name"]) as image:
        assert image.getexif().get(0x0112, 1) == 1


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_half_turns_are_made_where_quarter_turns_show_that_the_solver_obeyed_tags(suffix, tmp_path):
    source = named_capture(tmp_path / "in", [f"images/a{suffix}", f"images/b{suffix}"])
    save_image(np.rot90(RAMP), source / f"images/a{suffix}", exif=oriented(6))
    save_image(np.rot90(RAMP, 2), source / f"images/b{suffix}", exif=oriented(3))
    frames, _ = copied(source, tmp_path / "out")
    np.testing.assert_array_equal([frames[x]["photo"] for x in (0, 1)], [RAMP, RAMP])


def save_heic(path, orientation=1):
    heif = pytest.importorskip("pillow_heif")
    path.parent.mkdir(exist_ok=True)
    picture = heif.from_bytes("RGB", (32, 24), RAMP.tobytes())
    picture.save(path, quality=95, chroma=444, exif=oriented(orientation).tobytes())


@pytest.mark.parametrize(
    ("orientation", "size", "turn"),
    [(1, (32, 24), 1), (6, (32, 24), 1), (6, (24, 32), 6), (3, (32, 24), 3)],
)
def test_a_heic_photo_becomes_a_jpeg_that_fits_its_camera(orientation, size, turn, tmp_path):
    source = named_capture(tmp_path / "in", ["images/IMG_1.HEIC"], size)
    save_heic(source / "images/IMG_1.HEIC", orientation)
    frames, _ = copied(source, tmp_path / "out")
    assert frames[0]["name"] == "images/IMG_1.jpg"
    assert psnr(frames[0]["photo"], shown(RAMP, turn)) > 35


def test_without_the_library_a_heic_photo_names_the_extra(tmp_path, monkeypatch):
    source = named_capture(tmp_path / "in", ["images/a.heic"])
    (source / "images").mkdir()
    (source / "images/a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(20))
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(MissingExtraError, match=r"HEIC.*'photos' extra"):
        copied(source, tmp_path / "out")
