"""Photos of a known scene through every lens, undistorted, against direct pinhole renders."""

import numpy as np
import pytest

import convertkit
from convertkit import LossError, UnsupportedError
from convertkit.maths import MODELS, Camera
from tests.storage.folders import contents
from tests.support.cameras import random_cameras
from tests.support.photos import (
    load_image,
    photograph,
    psnr,
    rays,
    save_capture,
    save_image,
    small_camera,
    small_capture,
)

PANORAMA = Camera("EQUIRECTANGULAR", 384, 192, (384, 192))


def camera_of(model):
    return PANORAMA if model == "EQUIRECTANGULAR" else small_camera(model)


def undistort(source, target, **options):
    report = convertkit.convert(
        source, target, target_format="colmap", edits=["undistort"], **options
    )
    return convertkit.read(target), report


def assert_matches_direct_renders(cameras, folder, waves):
    for index, name in enumerate(cameras.images.names):
        camera, photo = cameras.camera_of(index), load_image(folder / "images" / name)
        assert camera.model == "PINHOLE"
        assert camera.params[2:] == (camera.width / 2, camera.height / 2)
        expected = photograph(cameras, index, waves)[0]
        assert psnr(photo, expected) > 38
        # The scene is fine enough that the test above would notice a shift of one pixel.
        assert psnr(photo[:, 1:], expected[:, :-1]) < 28


@pytest.mark.parametrize("model", MODELS)
def test_photos_match_a_direct_pinhole_render(model, tmp_path):
    source = save_capture(small_capture(camera_of(model), 1), tmp_path / "in", waves=3)
    cameras, _ = undistort(source, tmp_path / "out", strict=True)
    assert len(cameras.images) == (6 if model == "EQUIRECTANGULAR" else 1)
    assert_matches_direct_renders(cameras, tmp_path / "out", 3)


def test_a_long_lens_whose_map_is_interpolated(tmp_path):
    camera = Camera("OPENCV", 400, 300, (1100, 1110, 204, 147, -2, 3, 0.01, -0.02))
    source = save_capture(small_capture(camera, 1), tmp_path / "in", waves=20)
    assert_matches_direct_renders(undistort(source, tmp_path / "out")[0], tmp_path / "out", 20)


@pytest.mark.parametrize("model", MODELS)
def test_points_reproject_onto_their_dots(model, tmp_path):
    before = small_capture(camera_of(model), 1)
    ahead = np.array([[0.4, 0.25, 1], [-0.35, 0.2, 1], [0.05, -0.3, 1]])
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    squared_angles = 2 - 2 * rays(before.camera_of(0)) @ ahead.T
    dots = np.rint(255 * np.exp(-squared_angles / (2 * 0.015**2)).sum(-1)).astype(np.uint8)
    convertkit.write(before, tmp_path / "in", "colmap")
    save_image(np.dstack([dots] * 3), tmp_path / "in/images/a.png")
    after, _ = undistort(tmp_path / "in", tmp_path / "out")
    photo = load_image(tmp_path / "out/images" / after.images.names[0])[..., 0]
    centers = np.stack(np.indices(photo.shape)[::-1], -1) + 0.5
    for pixel in after.project(0, before.images.centers[0] + 4 * ahead @ before.images.axes[0].T):
        weights = photo * (np.linalg.norm(centers - pixel, axis=-1) < 10)
        found = (centers * weights[..., None]).sum((0, 1)) / weights.sum()
        assert np.linalg.norm(found - pixel) < 0.1


@pytest.mark.parametrize("model", ["OPENCV", "OPENCV_FISHEYE", "EQUIRECTANGULAR"])
def test_masks_and_depth_maps_follow(model, tmp_path):
    source = save_capture(small_capture(camera_of(model), 1), tmp_path / "in", masks=1, depths=1)
    if model != "EQUIRECTANGULAR":  # A phone's depth map has fewer pixels than its photo.
        half = photograph(small_capture(small_camera(model, 8), 1), 0)[1]
        save_image(np.rint(1000 * half).astype(np.uint16), source / "depths/a.png.png")
    cameras, _ = undistort(source, tmp_path / "out")
    for index, name in enumerate(cameras.images.names):
        colors, depths = photograph(cameras, index)
        mask = load_image(tmp_path / "out/masks" / name)
        assert set(np.unique(mask)) <= {0, 255}
        assert np.mean((mask > 0) == (colors[..., 0] > 128)) > 0.97
        found = load_image(tmp_path / "out/depths" / name) / 1000
        if model != "EQUIRECTANGULAR":
            depths = (depths[::2, ::2] + depths[1::2, 1::2]) / 2
        np.testing.assert_allclose(found, depths, rtol=0.015)


@pytest.mark.parametrize("model", ["FULL_OPENCV", "THIN_PRISM_FISHEYE", "EQUIRECTANGULAR"])
def test_keypoints_follow_and_colmap_accepts_the_tracks(model, pycolmap, tmp_path):
    cameras = random_cameras(3, models=(model,))
    convertkit.write(cameras, tmp_path / "in", "colmap")
    for name in cameras.images.names:  # at a quarter of the cameras' size, which moves them too
        save_image(np.zeros((120, 160, 3), np.uint8), tmp_path / "in/images" / name)
    undistort(tmp_path / "in", tmp_path / "out")
    found = pycolmap.Reconstruction(tmp_path / "out/sparse/0")
    found.update_point_3d_errors()
    assert found.compute_num_observations() == 120
    assert max(point.error for point in found.points3D.values()) < 1e-5
    assert convertkit.check(tmp_path / "out") == []


@pytest.mark.parametrize("model", ["SIMPLE_RADIAL", "OPENCV", "OPENCV_FISHEYE"])
def test_the_result_agrees_with_colmaps_undistorter(model, pycolmap, tmp_path):
    import cv2

    source = save_capture(small_capture(small_camera(model, 2), 1), tmp_path / "in", waves=3)
    ours = undistort(source, tmp_path / "out")[0].camera_of(0)
    photo = pycolmap.Bitmap.read(source / "images/a.png", True)
    camera = pycolmap.Camera(**vars(small_camera(model, 2)))
    bitmap, theirs = pycolmap.undistort_image(pycolmap.UndistortCameraOptions(), photo, camera)
    assert tuple(theirs.params[:2]) == ours.params[:2]
    assert ours.width * ours.height > 0.9 * theirs.width * theirs.height
    # COLMAP leaves the principal point off centre, so its photo is ours, shifted.
    shift = np.column_stack([np.eye(2), ours.params[2:] - theirs.params[2:]])
    shifted = cv2.warpAffine(bitmap.to_array(), shift, (ours.width, ours.height))
    assert psnr(shifted[4:-4, 4:-4], load_image(tmp_path / "out/images/a.png")[4:-4, 4:-4]) > 38


def test_a_circular_fisheye_is_cut_to_120_degrees_with_no_blank_pixel(tmp_path):
    camera = Camera("OPENCV_FISHEYE", 200, 200, (55, 55, 101, 99, 0.02, 0, 0, 0))
    convertkit.write(small_capture(camera, 1), tmp_path / "in", "colmap")
    inside = np.hypot(*(np.indices((200, 200)) - 99.5)) < 98
    save_image(np.dstack([inside * np.uint8(200)] * 3), tmp_path / "in/images/a.png")
    pinhole = undistort(tmp_path / "in", tmp_path / "out")[0].camera_of(0)
    assert 117 < np.degrees(2 * np.arctan(pinhole.width / 2 / 55)) <= 120
    assert load_image(tmp_path / "out/images/a.png").min() == 200


def test_a_lens_that_looks_away_from_its_axis_is_refused(tmp_path):
    source = save_capture(small_capture(small_camera("PINHOLE", cx=-50), 1), tmp_path / "in")
    with pytest.raises(UnsupportedError, match="check its principal point"):
        undistort(source, tmp_path / "out")


def test_a_centred_pinhole_is_copied_as_it_is(tmp_path):
    camera = small_camera("PINHOLE", cx=320, cy=240)
    source = save_capture(small_capture(camera, suffix=".jpg"), tmp_path / "in")
    undistort(source, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(source)


def test_the_bytes_do_not_depend_on_the_threads(tmp_path):
    source = save_capture(small_capture(PANORAMA, 2, ".jpg"), tmp_path / "in")
    for threads in (1, 3):
        undistort(source, tmp_path / str(threads), threads=threads, downscale=2)
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_undistorted_photos_that_are_not_written_are_a_loss(tmp_path):
    source = save_capture(small_capture(points=0), tmp_path / "in")
    with pytest.raises(LossError, match="edited photos"):
        convertkit.convert(source, tmp_path / "cameras.json", edits=["undistort"], strict=True)
