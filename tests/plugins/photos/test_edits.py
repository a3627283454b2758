from pathlib import Path

import numpy as np
import pytest

import convertkit
from convertkit import UnsupportedError
from convertkit.maths import Camera
from tests.support.cameras import random_cameras
from tests.support.photos import (
    RADIUS,
    copied,
    named_capture,
    paint,
    save_capture,
    save_greys,
    small_camera,
    small_capture,
)


@pytest.mark.parametrize("camera", [small_camera(), Camera("EQUIRECTANGULAR", 128, 64, (128, 64))])
def test_depth_points_lie_on_the_surface_in_its_colours_and_outside_the_masks(camera, tmp_path):
    cameras = convertkit.read(save_capture(small_capture(camera), tmp_path, masks=1, depths=1))
    seeded = convertkit.edit(cameras, ("depth-points", 2000))
    points = seeded.points
    assert 1500 < len(points) <= 2000
    np.testing.assert_allclose(np.linalg.norm(points.positions, axis=1), RADIUS, atol=2e-3)
    np.testing.assert_allclose(points.colors, paint(points.positions).astype(int), atol=1)
    assert points.colors[:, 0].min() > 128
    assert seeded.images.shots is None


def test_depth_points_need_depth_maps(tmp_path):
    cameras = convertkit.read(save_capture(small_capture(), tmp_path))
    with pytest.raises(UnsupportedError, match="needs depth maps"):
        convertkit.edit(cameras, ("depth-points", 10))


def test_random_points_surround_what_the_cameras_look_at():
    cameras = convertkit.edit(random_cameras(20), ("translate", (50, 0, 0)), ("random-points", 999))
    offsets = cameras.points.positions - [50, 0, 0]
    assert len(offsets) == 999
    assert np.linalg.norm(offsets.mean(0)) < 0.5 < np.linalg.norm(offsets, axis=1).max() < 6


def test_max_photos_keeps_the_tracks_of_those_that_stay(pycolmap, tmp_path):
    cameras = convertkit.edit(random_cameras(7), ("max-photos", 3))
    assert cameras.images.ids.tolist() == [2, 8, 14]
    convertkit.write(cameras, tmp_path, "colmap")
    found = pycolmap.Reconstruction(tmp_path / "sparse/0")
    found.update_point_3d_errors()
    assert found.compute_num_observations() == len(cameras.tracks.keypoints) - 3 > 0
    assert found.compute_mean_reprojection_error() < 1e-9


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("not a photo")])
def test_max_photos_chooses_among_the_photos_that_can_be_used(spoil, tmp_path):
    source = named_capture(tmp_path / "in", paths := [f"images/{i}.png" for i in range(9)])
    save_greys(source, dict.fromkeys(paths, 10))
    for index in (0, 4):
        spoil(source / paths[index])
    assert list(copied(source, tmp_path / "three", edits=[("max-photos", 3)])[0]) == [1, 5, 8]
    frames, said = copied(source, tmp_path / "eight", edits=[("max-photos", 8)])
    assert (len(frames), "dropped" in said) == (7, True)
