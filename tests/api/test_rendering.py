import io

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit.rendering import View
from convertkit.testing import example_cameras
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud


def test_the_array_is_the_commands_picture(cli, tmp_path):
    convertkit.write(random_cloud(), scene := tmp_path / "in.ply")
    view = "--azimuth 30 --elevation -10 --distance 7 --look-at 1,0,1 --fov 40 --up z"
    cli(scene, tmp_path / "a.png", "--image-size", "64x48", *view.split())
    picture = convertkit.render(
        scene,
        size=(64, 48),
        azimuth=30,
        elevation=-10,
        distance=7,
        look_at=(1, 0, 1),
        fov=40,
        up="z",
    )
    assert picture.any()
    assert np.array_equal(picture, Image.open(tmp_path / "a.png"))


def test_an_exact_view_and_a_clear_background():
    ball = convertkit.GaussianCloud.from_physical(
        positions=[[0.5, 0, 4]],
        scales=[[0.1] * 3],
        rotations=[[1, 0, 0, 0]],
        alphas=[1],
        colors=[[1, 0, 0]],
    )
    view = View.looking_at((0, 0, 0), (0, 0, 1), up=(0, -1, 0), size=(65, 65), fov=53.13)
    picture = convertkit.render(ball, view=view, background="transparent")
    # The focal length is 65 px, so the ball lies 65 · 0.5 / 4 = 8 px right of the middle.
    assert np.unravel_index(picture[:, :, 3].argmax(), (65, 65)) == (32, 40)
    assert picture[0, 0, 3] == 0


def test_another_renderer_stands_in():
    def flat(cloud, view, background):
        return np.full((*view.size[::-1], 3), len(cloud) / 255, np.float32)

    assert convertkit.render(random_cloud(9), size="2x1", renderer=flat).tolist() == [[[9] * 3] * 2]


def test_a_bad_size_is_a_usage_error():
    with pytest.raises(convertkit.UsageError, match="each side must be"):
        convertkit.render(random_cloud(), size=(0, 5))


@pytest.mark.parametrize(
    ("model", "summary"),
    [
        (random_cloud(1200, 1), "<GaussianCloud of 1,200 splats, SH degree 1>"),
        (convertkit.CloudSequence.of([random_cloud()] * 3, 24), "<CloudSequence of 3 frames"),
        (random_cameras(2, 50), "<CameraSet of 2 images, 50 points>"),
    ],
    ids=["cloud", "sequence", "cameras"],
)
def test_a_model_shows_a_summary_and_a_picture(model, summary):
    assert repr(model).startswith(summary)
    assert np.asarray(Image.open(io.BytesIO(model._repr_png_()))).any()


def test_a_model_with_nothing_to_draw_has_no_picture():
    assert random_cloud(0)._repr_png_() is convertkit.CameraSet()._repr_png_() is None
    assert example_cameras()._repr_png_().startswith(b"\x89PNG")


def test_another_renderer_gives_a_clear_background_too():
    def half_covered_in_red(cloud, view, background):
        color = 0.5 * np.array([1, 0, 0]) + 0.5 * np.array(background[:3])
        return np.full((*view.size[::-1], 3), color, np.float32)

    picture = convertkit.render(
        random_cloud(), size="1x1", background="transparent", renderer=half_covered_in_red
    )
    assert picture.tolist() == [[[255, 0, 0, 128]]]


def test_a_size_applies_to_an_exact_view():
    view = View.looking_at((0, 0, -5), (0, 0, 0), up=(0, -1, 0), size=(64, 32), fov=50)
    assert convertkit.render(random_cloud(), view=view, size=(16, 8)).shape == (8, 16, 3)
    with pytest.raises(convertkit.UsageError, match="--azimuth would have no effect"):
        convertkit.render(random_cloud(), view=view, azimuth=0)
