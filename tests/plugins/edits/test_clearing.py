import numpy as np
import pytest

import convertkit
from convertkit.comparison.metrics import decibels, squared_error
from convertkit.rendering import CPU
from convertkit_plugins.edits.floaters import floaters
from tests.plugins.edits.junk import with_junk
from tests.support.captured import SPLATS, captured
from tests.support.surfaces import dots, joined, on_sphere


@pytest.mark.parametrize("with_cameras", [False, True])
def test_what_the_cameras_need_stays_and_the_haze_behind_them_goes(with_cameras, tmp_path):
    scene, cameras, views = captured("room")
    lamp = dots(on_sphere(40, 0.08) + np.array([0, -0.8, 0]), 0.03, color=1)
    scene = joined(lamp, scene)
    assert floaters(scene)[: len(lamp)].all()  # By its company alone, it would go.
    convertkit.write(cameras, tmp_path / "cameras.json")
    options = {"seen_from": tmp_path / "cameras.json"} if with_cameras else {}
    scene = convertkit.read(
        scene.with_columns(haze=np.arange(len(scene)) >= SPLATS + len(lamp)), **options
    )
    cleared = convertkit.edit(scene, "remove-floaters")
    before, after = CPU.load(scene), CPU.load(cleared)
    errors = [squared_error(before.draw(v).over(), after.draw(v).over()) for v in views]
    assert decibels(np.mean(errors)) > 48
    assert cleared.extras["haze"].sum() < 0.8 * scene.extras["haze"].sum()


def test_an_object_loses_its_junk_although_every_camera_would_see_that():
    dirty = with_junk(dots(on_sphere(25_000), 0.015))
    left = convertkit.edit(dirty, "remove-floaters").extras["junk"]
    assert (left == 0).sum() == 25_000
    assert (left > 0).sum() < 0.2 * (dirty.extras["junk"] > 0).sum()
