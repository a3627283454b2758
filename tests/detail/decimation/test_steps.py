import numpy as np
import pytest

import convertkit
from convertkit import UsageError
from convertkit.detail import decimate
from convertkit.detail.decimation import steps
from convertkit.rendering import View, render
from convertkit.runtime.parallel import using_threads
from tests.support.clouds import assert_identical, random_cloud, with_value
from tests.support.surfaces import dots, joined, on_sphere, wall

CLOUD = random_cloud(extras={"label": np.arange(300)})
EFFORTS = ["merge", "weigh", "refit"]


def picture(cloud, eye, target=(0, 0, 0), fov=50):
    return render(cloud, View.looking_at(eye, target, up=(0, -1, 0), size=(96, 96), fov=fov))


@pytest.mark.parametrize("effort", EFFORTS)
def test_the_result_is_the_same_on_any_number_of_threads(effort):
    cloud = random_cloud(9000, 1, log_scales=np.full((9000, 3), -5))
    results = []
    for threads in (1, 3):
        with using_threads(threads):
            results.append(decimate(cloud, 7000, effort=effort))
    assert len(results[0]) == 7000
    assert_identical(*results)


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(
    "cloud",
    [
        CLOUD.replace(positions=np.zeros((300, 3))),
        CLOUD.replace(log_scales=np.full((300, 3), -np.inf)),
        CLOUD.replace(opacity_logits=np.full(300, -np.inf)),
        with_value(with_value(CLOUD, "positions", 0, 1e30), "log_scales", 1, 100),
        with_value(with_value(CLOUD, "sh_dc", 0, 1e30), "sh_rest", 1, 1e30),
        with_value(CLOUD, "positions", 0, np.nan),
        CLOUD.replace(render_mode="2dgs", origin=(5e6, 0, 0)),
    ],
    ids=["one point", "no size", "clear", "huge", "glaring", "invalid", "placed discs"],
)
def test_odd_clouds_give_valid_splats(cloud, count):
    result = decimate(cloud, count, effort="refit" if count > 1 else "weigh")
    assert (len(result), result.valid().all(), result.alphas.max() <= 1) == (count, True, True)
    assert (result.origin, result.render_mode) == (cloud.origin, cloud.render_mode)


def test_a_deep_cut_is_made_in_stages():
    assert_identical(decimate(CLOUD, 5), decimate(decimate(CLOUD, 60), 5))


def test_bad_arguments_are_refused():
    with pytest.raises(UsageError, match="at least 1"):
        decimate(CLOUD, 0)
    with pytest.raises(UsageError, match="merge, weigh, refit"):
        decimate(CLOUD, 10, effort="high")


def test_a_large_scene_is_cut_into_pieces(monkeypatch):
    monkeypatch.setattr(steps, "_LARGEST_PIECE", 1000)
    sheet = wall(2, 0, color=1)
    result = decimate(sheet, 801, effort="merge")
    assert len(result) == 801
    assert picture(result, (0, 0, -1.8)).min() > 0.9


def test_each_effort_gives_a_better_picture_of_a_real_scene(shared_data):
    robot = convertkit.read(shared_data / "sog" / "playbot-lod" / "4_0" / "meta.json")
    eyes = (0, -1.5, -2), (2, -1, 1), (-1.5, -2, 1)

    def error(cloud):
        return np.mean([(picture(cloud, eye) - picture(robot, eye)) ** 2 for eye in eyes])

    merged, weighed, refitted = (error(decimate(robot, 1500, effort=each)) for each in EFFORTS)
    assert refitted < weighed < merged < error(robot[::5]) / 2


def test_a_wall_stays_opaque_level_after_level():
    level = wall(2, 0, (1, 1, 1), 0.02, color=1)
    for _ in range(5):
        level = decimate(level, len(level) // 2, effort="weigh")
    assert picture(level, (0, 0, -1.6)).mean() > 0.95


def test_tiles_at_different_levels_leave_no_seam():
    sheet = wall(2, 0, (1, 1, 1), 0.025, color=1)
    left, right = sheet[sheet.positions[:, 0] < 0], sheet[sheet.positions[:, 0] >= 0]
    tiles = joined(decimate(left, 200), decimate(right, 800, effort="weigh"))
    columns = picture(tiles, (0, 0, -1.6)).mean((0, 2))
    assert columns[44:52].min() > 0.95


def test_a_wire_and_the_sky_survive():
    wire = dots([[x, 0, 0] for x in np.arange(1, 2, 0.01)], 0.008, color=(1, 0, 0))
    sky = dots(on_sphere(1500, 60), 5, color=(0, 0, 1))
    scene = joined(dots(on_sphere(6000), 0.04), wire, sky)
    before, after = (
        picture(each, (1.6, 0, -0.8), (1.6, 0, 0)) for each in (scene, decimate(scene, 1500))
    )
    assert after[44:52, :, 0].sum(0).min() > 0.6 * before[44:52, :, 0].sum(0).min()
    assert after[:30, :, 2].mean() > 0.9 * before[:30, :, 2].mean()


def test_what_is_inside_a_room_is_not_taken_for_hidden():
    walls = [wall(axis, at, (2, 2, 2), 0.1, color=0.2) for axis in range(3) for at in (-2, 2)]
    points = on_sphere(3000, 0.4)
    room = joined(*walls, dots(points, 0.02, color=np.sin(9 * points) > 0))
    truth = picture(room, (0, 0, -1.5))
    blind, sighted = (
        np.mean((picture(decimate(room, len(room) // 4, effort=each), (0, 0, -1.5)) - truth) ** 2)
        for each in ("merge", "weigh")
    )
    assert sighted < blind < truth.var() / 4
