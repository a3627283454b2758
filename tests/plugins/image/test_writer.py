import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit import GaussianCloud, UnsupportedError, UsageError
from tests.storage.folders import clip, contents
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud


def dots(positions):
    """A red, a green and a blue ball."""
    return GaussianCloud.from_physical(
        positions=positions,
        scales=np.full((3, 3), 0.03),
        rotations=np.tile([1, 0, 0, 0], (3, 1)),
        alphas=np.ones(3),
        colors=np.eye(3),
    )


def centroids(path):
    """(3, 2): across and down, of each channel."""
    picture = np.asarray(Image.open(path).convert("RGB"), float)
    down, across = np.indices(picture.shape[:2]) + 0.5
    return np.einsum("yxc,ayx->ca", picture, [across, down]) / picture.sum((0, 1))[:, None]


@pytest.mark.parametrize(
    ("name", "kind"), [("a.png", "PNG"), ("a.JPG", "JPEG"), ("a.webp", "WEBP")]
)
def test_file_types(name, kind, tmp_path):
    convertkit.write(random_cloud(), tmp_path / name, image_size="90x60", image_background="white")
    with Image.open(tmp_path / name) as picture:
        assert (picture.format, picture.size) == (kind, (90, 60))
        assert min(picture.getpixel((0, 0))) > 250 > np.mean(picture)


@pytest.mark.parametrize(("up", "above"), [("-y", [0, -1, 0]), ("y", [0, 1, 0]), ("z", [0, 0, 1])])
def test_up_is_up(up, above, tmp_path):
    convertkit.write(
        dots(np.outer([1, 0, -1], above)), tmp_path / "a.png", image_size="99x99", up=up
    )
    red, green, blue = centroids(tmp_path / "a.png")[:, 1]
    assert red < 30 < green < 70 < blue


def test_each_camera_sees_points_where_it_projects_them(tmp_path):
    cameras, positions = random_cameras(3, models=("PINHOLE",)), np.eye(3) * [1, -1, 0.8]
    convertkit.write(cameras, tmp_path / "transforms.json")
    target = f"{tmp_path}/views/"
    convertkit.write(dots(positions), target, "image", image_cameras=tmp_path / "transforms.json")
    for index in range(3):
        found = centroids(f"{target}photo_{index:05}.png")
        np.testing.assert_allclose(found, cameras.project(index, positions), atol=0.1)


def test_a_transparent_background_and_a_picture_for_each_frame(tmp_path):
    convertkit.write(
        clip(3), tmp_path / "%d.png", image_size="40x40", image_background="transparent"
    )
    assert len(set(contents(tmp_path).values())) == 3
    low, high = Image.open(tmp_path / "2.png").getchannel("A").getextrema()
    assert (low, high > 50) == (0, True)


@pytest.mark.parametrize(
    ("scene", "options", "error"),
    [
        (random_cloud(0), {}, UnsupportedError),
        (clip(2), {}, UnsupportedError),
        (random_cloud(), {"image_size": "0x5"}, UsageError),
        (random_cloud(), {"image_background": "transparent"}, UsageError),
        (random_cloud(), {"image_eye": (1, 2, 3), "azimuth": 5}, UsageError),
    ],
)
def test_bad_settings_write_nothing(scene, options, error, tmp_path):
    with pytest.raises(error):
        convertkit.write(scene, tmp_path / "a.jpg", **options)
    assert not contents(tmp_path)
