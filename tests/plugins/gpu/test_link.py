import numpy as np
import pytest

from convertkit.rendering import CPU, DeviceError, with_fallback
from convertkit_plugins.gpu.device import Device
from convertkit_plugins.gpu.renderer import GpuRenderer
from tests.plugins.gpu.scenes import cloud_of, view_of


def lose(device):
    device.link.queue("destroy")
    device.submit()


def crash(device):
    device.link._process.kill()


@pytest.mark.parametrize(("fail", "cause"), [(lose, "lost"), (crash, "its process ended")])
def test_a_failed_device_ends_in_the_cpus_picture_and_a_note(renderer, fail, cause):
    device, cloud, view, notes = Device(software=True), cloud_of(50), view_of(), []
    scene = with_fallback(GpuRenderer(device), notes.append).load(cloud)
    fail(device)
    np.testing.assert_array_equal(scene.draw(view).color, CPU.load(cloud).draw(view).color)
    (note,) = notes
    assert cause in note
    assert "the CPU took over" in note
    with pytest.raises(DeviceError, match=cause):
        device.buffer(64)
