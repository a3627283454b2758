import json

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence, UnsupportedError
from convertkit.comparison.metrics import ssim
from convertkit.rendering import View, render
from tests.support.photos import (
    RADIUS,
    load_image,
    paint,
    save_capture,
    save_image,
    small_camera,
    small_capture,
)
from tests.support.surfaces import dots, on_sphere
from tests.support.trained import trained

_PLACES = on_sphere(20_000, RADIUS)
SPHERE = dots(_PLACES, 0.25, color=paint(_PLACES, 0.5) / 255)
"""The painted sphere that `save_capture` takes photos of."""


@pytest.fixture
def capture(tmp_path):
    """Its photos are pictures of the sphere, but 10 and 20 levels too bright."""
    cameras = small_capture(small_camera("PINHOLE"))
    convertkit.write(cameras, tmp_path, "colmap", force=True)
    for index, name in enumerate(cameras.images.names):
        picture = np.rint(255 * render(SPHERE, View.of_image(cameras, index))) + 10 * (index + 1)
        save_image(picture.astype(np.uint8), tmp_path / "images" / name)
    return tmp_path


def test_each_photo_has_its_figure_and_the_whole_has_their_mean(capture, cli):
    convertkit.write(SPHERE, capture / "a.ply")
    result = json.loads(cli("compare", capture / "a.ply", capture, "--json").out)
    expected = {"a.png": 20 * np.log10(255 / 10), "b.png": 20 * np.log10(255 / 20)}
    assert {name: each["psnr"] for name, each in result["images"].items()} == pytest.approx(
        expected, abs=0.05
    )
    assert result["psnr"] == pytest.approx(np.mean([*expected.values()]), abs=0.05)
    assert convertkit.compare(capture, SPHERE).psnr == pytest.approx(result["psnr"])


def test_masked_pixels_do_not_count(capture):
    before = convertkit.compare(SPHERE, capture).images["a.png"]
    photo, mask = load_image(capture / "images/a.png").copy(), np.full((120, 160), 255, np.uint8)
    photo[:, :80], mask[:, :80] = 0, 0
    save_image(photo, capture / "images/a.png")
    save_image(mask, capture / "masks/a.png.png")
    save_image(0 * mask, capture / "masks/b.png.png")
    after = convertkit.compare(SPHERE, capture).images
    assert list(after) == ["a.png"]
    assert after["a.png"] == pytest.approx(before, abs=0.02)


def test_distortion_is_honoured(tmp_path):
    pytest.importorskip("cv2")
    pytest.importorskip("pycolmap")
    bent = small_capture(small_camera("SIMPLE_RADIAL", k1=0.6))
    save_capture(bent, tmp_path, waves=0.5)
    honoured = convertkit.compare(SPHERE, tmp_path)
    convertkit.write(
        bent.replace(cameras={3: small_camera("SIMPLE_RADIAL", k1=0)}), tmp_path / "b", "colmap"
    )
    (tmp_path / "images").rename(tmp_path / "b/images")
    assert honoured.psnr > convertkit.compare(SPHERE, tmp_path / "b").psnr + 3
    assert "resampled" in honoured.notes[0]


def test_a_missing_photo_is_named_and_a_clip_needs_a_frame(capture):
    (capture / "images/b.png").unlink()
    clip = CloudSequence.of([SPHERE] * 2)
    with pytest.raises(UnsupportedError, match="--frame"):
        convertkit.compare(clip, capture)
    result = convertkit.compare(clip, capture, frame=1)
    assert (list(result.images), "b.png" in result.notes[0]) == (["a.png"], True)


def test_ssim_is_the_same_however_the_picture_is_cut_into_strips():
    a, b = np.random.default_rng(0).random((2, 300, 20, 3), np.float32)
    turned = (np.ascontiguousarray(each.swapaxes(0, 1)) for each in (a, a + b / 4))
    assert ssim(a, a + b / 4) == pytest.approx(ssim(*turned), abs=1e-5)


def test_a_trained_scene_gets_the_figure_of_the_independent_judge(shared_data):
    fox = trained("fox")
    assert convertkit.compare(fox.scene, fox.folder / "held-out").psnr == pytest.approx(
        31.13, abs=0.01
    )
