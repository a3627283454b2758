import shlex

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit.maths import Similarity
from convertkit.rendering import CPU, Framing, Orbit
from tests.support.captured import captured
from tests.support.clouds import random_cloud
from tests.support.surfaces import dots, on_sphere

SIZE = (160, 90)
GARDEN = captured("garden")


class Given(dict):
    def given(self, name):
        return name in self


def orbit_of(scene, **given):
    return Orbit.of(scene, SIZE, Given(given))


def degrees_between(a, b):
    return np.degrees(np.arccos(min(1, np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))))


def test_a_capture_is_circled_from_where_it_was_photographed():
    orbit = orbit_of(GARDEN.scene)
    assert np.linalg.norm(orbit.start["target"] - np.array([0, 0.5, 0])) < 0.7  # the table
    views = list(orbit.film(np.arange(8) / 8))
    np.testing.assert_allclose(views[0].eye, orbit.view().eye)
    eyes = np.array([each.eye for each in views])
    assert np.linalg.norm(eyes.mean(0)[::2]) < 0.7
    assert (np.linalg.norm(eyes, axis=1) < 5).all() and (eyes[:, 1] < 0.5).all()


def test_a_capture_of_one_side_gets_a_swing_unless_turns_are_asked_for():
    orbit, times = orbit_of(captured("forward").scene), np.arange(12) / 12
    angles = [degrees_between(each.rotation[2, ::2], (0, 1)) for each in orbit.film(times)]
    assert 5 < max(angles) < 70
    assert min(each.rotation[2, 2] for each in orbit.film(times, revolutions=1)) < -0.5


@pytest.mark.parametrize("with_cameras", [False, True])
def test_a_capture_that_leans_is_shown_upright(with_cameras, tmp_path):
    convertkit.write(GARDEN.cameras, tmp_path / "cameras.json")
    options = {"seen_from": tmp_path / "cameras.json"} if with_cameras else {}
    leaning = convertkit.edit(convertkit.read(GARDEN.scene, **options), ("rotate", "25,0,-10"))
    vertical = Similarity.from_degrees(25, 0, -10).apply((0, -1, 0))
    assert degrees_between(orbit_of(leaning).framing.up, vertical) < 2


def test_the_reported_flags_repeat_the_view_on_another_scene(cli, tmp_path):
    leaning = convertkit.edit(GARDEN.scene, ("rotate", "20,0,0"))
    report = convertkit.write(leaning, tmp_path / "a.png", image_size=SIZE)
    convertkit.write(leaning[::-1], tmp_path / "b.ply")
    flags = shlex.split(report.details["image"]["view"])
    assert cli(tmp_path / "b.ply", tmp_path / "b.png", "--image-size", "160x90", *flags).status == 0
    a, b = (np.asarray(Image.open(tmp_path / name), float) for name in ("a.png", "b.png"))
    assert np.abs(a - b).mean() < 1


def test_what_the_user_gave_is_kept():
    start = orbit_of(GARDEN.scene, azimuth=77, elevation=40, fov=30).start
    assert (start["azimuth"], start["elevation"], start["fov"]) == (77, 40, 30)


@pytest.mark.parametrize("scene", [random_cloud(3000), dots(on_sphere(6000), 0.04)])
def test_an_object_is_framed_whole_even_if_it_is_hollow(scene):
    np.testing.assert_array_equal(orbit_of(scene).view().eye, Framing.of(scene).view(SIZE).eye)


def test_a_room_is_shown_from_inside():
    eye = orbit_of(captured("room").scene).view().eye
    assert (np.abs(eye) < (3, 1.6, 2.5)).all()


def test_the_first_picture_of_a_trained_scene_is_full_and_has_its_subject_in_the_middle(fox):
    view = orbit_of(fox.scene).view()
    picture = CPU.load(fox.scene).draw(view, depth=True)
    assert picture.coverage.mean() > 0.9
    assert degrees_between(view.rotation[2], np.mean([v.rotation[2] for v in fox.held_out], 0)) < 30
    # The head stands out from the wall.
    assert picture.depth[40:50, 75:85].mean() < 0.85 * np.median(picture.depth)
