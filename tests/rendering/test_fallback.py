import numpy as np
import pytest

from convertkit.rendering import CPU, Adam, DeviceError, Framing, Loss, Scene, Target, with_fallback
from convertkit.testing import random_cloud

CLOUD = random_cloud()
VIEWS = [Framing.of(CLOUD).view((24, 20), azimuth=40 * step) for step in range(5)]


class Failing:
    """A device that makes so many loads and pictures, and then is lost."""

    device = "Test GPU"

    def __init__(self, calls):
        self.calls = calls

    def spend(self):
        self.calls -= 1
        if self.calls < 0:
            raise DeviceError("lost")

    def load(self, cloud):
        self.spend()
        return FailingScene(cloud, self)


class FailingScene(Scene):
    def __init__(self, cloud, device):
        self.cloud, self.device = cloud, device

    def draw(self, view, *, depth=False):
        self.device.spend()
        return CPU.load(self.cloud).draw(view, depth=depth)

    def frames(self, views, background):
        for view in list(views):  # It works ahead, so views are taken that it never draws.
            self.device.spend()
            yield next(CPU.load(self.cloud).frames([view], background))

    def weigh(self, views, *, coverage=0):
        assert isinstance(views[0].shows, FailingScene)
        raise DeviceError("out of memory")

    def gradients(self, target, loss, of):
        raise DeviceError("out of memory")

    def refit(self, targets, loss, adam, ties=None):
        raise DeviceError("out of memory")


def aims(renderer):
    truth = renderer.load(CLOUD[::2])
    return [Target(view, truth, keep=True) for view in VIEWS]


CALLS = {
    "draw": lambda scene, _: [scene.draw(view, depth=True).depth for view in VIEWS],
    "frames": lambda scene, _: list(scene.frames(iter(VIEWS))),
    "weigh": lambda scene, targets: scene.weigh(targets),
    "gradients": lambda scene, targets: scene.gradients(targets[0], Loss()).of["positions"],
    "refit": lambda scene, targets: (
        scene.refit(targets, Loss(), Adam(rates={"sh_dc": 0.1})).cloud.sh_dc
    ),
}


@pytest.mark.parametrize("calls", [0, 3])
@pytest.mark.parametrize("name", CALLS)
def test_a_failed_device_ends_in_the_result_of_the_cpu_and_one_note(name, calls):
    notes = []
    renderer = with_fallback(Failing(calls), notes.append)
    assert renderer.device == "Test GPU"
    found = CALLS[name](renderer.load(CLOUD), aims(renderer))
    np.testing.assert_array_equal(found, CALLS[name](CPU.load(CLOUD), aims(CPU)))
    assert len(notes) == 1
    assert notes[0].startswith("Test GPU failed")
    assert renderer.device == "CPU"
