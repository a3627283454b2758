"""However a device's limits cut the work up, the results keep their bits."""

import weakref

import numpy as np
import pytest

from convertkit.rendering import Adam, DeviceError, Loss, Target, Tie
from convertkit_plugins.gpu import raster
from convertkit_plugins.gpu.calls import Memory
from convertkit_plugins.gpu.device import OutOfMemoryError
from convertkit_plugins.gpu.scene import GpuScene
from tests.plugins.gpu.scenes import cloud_of, view_of

CLOUD = cloud_of(700, size=0.05)
MOVED = CLOUD.replace(positions=CLOUD.positions + 0.01)


def everything(device, cloud=CLOUD):
    memory = Memory(device)
    scene, target = GpuScene(memory, cloud), Target(view_of(), GpuScene(memory, MOVED), keep=True)
    round_view = view_of((32, 16), "equirect", (0, 0, 0.5))
    gradients = scene.gradients(target, Loss())
    return scene, [
        *scene.draw(view_of(), depth=True),
        *scene.frames([round_view]),
        *scene.weigh([round_view]),
        *scene.weigh([target, target]),
        *gradients.of.values(),
    ]


def assert_same(found, expected):
    for each, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(each, other)


def limit_memory(device, monkeypatch, most):
    device.drop_scratch()
    allocate, live = device.buffer, weakref.WeakSet()

    def within_limit(size, **options):
        if size + sum(each.size for each in live) > most:
            raise OutOfMemoryError("the GPU has no room")
        live.add(buffer := allocate(size, **options))
        return buffer

    monkeypatch.setattr(device, "buffer", within_limit)


def test_a_scene_larger_than_a_buffer(device, monkeypatch):
    expected = everything(device)[1]
    monkeypatch.setattr(device, "largest", 48_000)  # several chunks, and layers for `equirect`
    monkeypatch.setattr(raster, "_TILES_IN_BAND", 6)
    monkeypatch.setattr(raster, "LAP", 100)
    scene, found = everything(device)
    assert len(scene._splats.chunks) == 3
    assert scene._plan.laps > 1
    assert_same(found, expected)


def test_a_scene_larger_than_the_devices_memory(device, monkeypatch):
    cloud = cloud_of(1200, harmonics=24, size=0.03)
    expected = everything(device, cloud)[1]
    limit_memory(device, monkeypatch, 2 * cloud.sh_rest.nbytes)
    scene, found = everything(device, cloud)
    assert scene._splats.streamed
    assert_same(found, expected)


def test_a_device_with_no_room_at_all_says_so(renderer, device, monkeypatch):
    limit_memory(device, monkeypatch, 1000)
    with pytest.raises(DeviceError, match="no room"):
        renderer.load(CLOUD).draw(view_of())


def test_a_refit_goes_on_from_the_step_that_was_short_of_room(renderer, device, monkeypatch):
    cloud = cloud_of(300)
    original = renderer.load(cloud.replace(positions=cloud.positions + 0.01))
    small, large = (Target(view_of(size), original, keep=True) for size in ((16, 16), (64, 48)))
    adam = Adam(rates={"positions": 0.01, "opacity_logits": 0.1})
    ties = {"opacity_logits": Tie(np.linspace(-2, 0, 3, dtype="f4"), np.arange(300) % 3)}

    def refit(pairs):
        scene = renderer.load(cloud)
        scene._plan.pairs = pairs
        fitted = scene.refit([small, large, small], Loss(), adam, ties)
        return fitted.cloud.positions, fitted.tables["opacity_logits"], fitted.losses

    short = refit(300)
    assert_same(short, refit(4000))
    monkeypatch.setattr(device, "largest", 50_000)  # A table's slopes now come from two chunks.
    for found, expected in zip(refit(4000), short, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_frames_that_outgrow_the_plan_are_drawn_again(renderer):
    scene = renderer.load(cloud_of(300))
    views = [view_of(size) for size in ((16, 16), (64, 48), (16, 16))]
    scene._plan.pairs = 300
    frames = list(scene.frames(views))
    for frame, view in zip(frames, views, strict=True):
        assert np.abs(frame.astype(int) - scene.draw(view).rgba()).max() <= 1


def test_weighing_ends_when_a_later_view_needs_far_more_room_than_the_first(renderer):
    scene, far, close = renderer.load(cloud_of(300)), view_of((1, 1)), view_of((64, 48))
    painted = sum(scene.draw(view).coverage.sum() for view in (far, close))
    assert scene.weigh([far, close]).shown.sum() == pytest.approx(painted, rel=1e-4)
