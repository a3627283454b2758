from dataclasses import replace

import pytest

import convertkit
from convertkit import Report, UnsupportedError
from convertkit.model.cameras import take_images
from tests.support.cameras import example_camera, random_cameras
from tests.support.clouds import random_cloud


def test_images_are_paired_by_name_and_a_shift_shows_in_pixels():
    a = random_cameras()
    b = take_images(a, [4, 1, 2], Report()).replace(cameras={3: example_camera(cx=326, cy=240)})
    names = tuple(f"other/{name[:-4]}.png" for name in b.images.names)
    comparison = convertkit.compare(a, b.replace(images=replace(b.images, names=names)))
    assert comparison.b["paired"] == 3
    assert comparison.errors["pixel"].worst == pytest.approx(5)
    assert comparison.errors["center"].worst == 0


def test_another_world_leaves_no_aligned_error():
    a = random_cameras()
    errors = convertkit.compare(a, convertkit.edit(a, ("rotate", (0, 30, 0)), ("scale", 2))).errors
    assert errors["rotation"].worst == pytest.approx(30)
    assert errors["center"].worst > 5
    assert max(errors[f"aligned_{name}"].worst for name in ("center", "rotation")) < 1e-9


def test_cameras_without_photos_cannot_be_compared_with_splats():
    with pytest.raises(UnsupportedError, match="has no photos to compare the scene with"):
        convertkit.compare(random_cameras(), random_cloud())
