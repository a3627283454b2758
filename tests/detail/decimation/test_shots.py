import numpy as np

from convertkit.detail.decimation.shots import Outlook, Shots
from convertkit.detail.decimation.stage import Stage
from convertkit.rendering import View
from tests.support.surfaces import dots, on_sphere

BALL, UP = dots(on_sphere(500) + np.array([50, 0, 0]), 0.05), np.array([0, -1.0, 0])


def views(*eyes, target=(50, 0, 0), depth=4):
    cameras = [View.looking_at(eye, target, up=UP, size=(200, 200), fov=50) for eye in eyes]
    stage = Stage.of(BALL, False)
    shots = Shots(Outlook(UP, cameras, [depth] * len(cameras)), stage, stage.bodies(BALL), seed=0)
    return shots.views(16, 0.05, 0.1)


def test_most_views_are_from_the_cameras_and_some_from_farther_back():
    near = [view for view in views((50, 0, -4)) if view.lens == "pinhole"]
    distances = sorted(-view.eye[2] for view in near)
    assert len(near) == 12
    assert 3.5 < distances[0] < 4.5 and distances[-1] > 10


def test_a_place_that_no_camera_attends_to_is_seen_from_all_round():
    for found in (views(), views((50, 0, -4), target=(50, 0, -9)), views((0, 0, 0), depth=1)):
        assert {view.lens for view in found} == {"ortho"}
        forwards = np.array([view.rotation[2] for view in found])
        assert (forwards.min(0) < -0.5).all() and (forwards.max(0) > 0.5).all()
        assert (forwards @ UP).mean() < -0.1
