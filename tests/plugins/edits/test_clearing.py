import numpy as np
import pytest

import convertkit
from convertkit_plugins.edits.floaters import floaters
from tests.plugins.edits.junk import with_junk
from tests.support.captured import SPLATS, captured, psnr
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
    assert psnr(scene, cleared, views) > 48
    assert cleared.extras["haze"].sum() < 0.8 * scene.extras["haze"].sum()


def test_a_veil_that_tints_the_photos_goes_and_the_wall_takes_over_its_tint(tmp_path):
    _, cameras, views = captured("forward")
    x, y = np.meshgrid(np.linspace(-4, 4, 70), np.linspace(-3, 3, 50))
    wall = dots(np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)]), 0.1, color=0.5)
    veils = dots(np.array([(-6, 0, -0.3), (6, 0, -0.3)]), (1.8, 4, 0.1), alpha=0.9, color=0.9)
    convertkit.write(cameras, tmp_path / "cameras.json")
    convertkit.write(joined(wall, veils), source := tmp_path / "a.ply")
    options = {"edits": ["remove-floaters"], "seen_from": tmp_path / "cameras.json"}
    report = convertkit.convert(source, tmp_path / "b.ply", **options)
    scene, cleared = convertkit.read(source), convertkit.read(tmp_path / "b.ply")
    assert len(cleared) == len(wall)
    assert psnr(scene, cleared, views) > psnr(scene, wall, views) + 6
    [note] = [each for each in report.notes if "refitted" in each.message]
    assert 0 < (cleared.sh_dc != wall.sh_dc).any(1).sum() <= note.count < 0.7 * len(wall)


def test_an_object_loses_its_junk_although_every_camera_would_see_that():
    dirty = with_junk(dots(on_sphere(25_000), 0.015))
    left = convertkit.edit(dirty, "remove-floaters").extras["junk"]
    assert (left == 0).sum() == 25_000
    assert (left > 0).sum() < 0.2 * (dirty.extras["junk"] > 0).sum()
