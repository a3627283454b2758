import numpy as np
import pytest

from convertkit.rendering import CPU, DeviceError, with_fallback
from convertkit_plugins.gpu.device import Device
from convertkit_plugins.gpu.renderer import GpuRenderer
from tests.plugins.gpu.scenes import cloud_of, view_of


def test_a_lost_device_ends_in_the_cpus_picture_and_a_note(renderer):
    device, cloud, notes = Device(software=True), cloud_of(50), []
    scene = with_fallback(GpuRenderer(device), notes.append).load(cloud)
    # Submitting this to the lost device makes wgpu abort its process.
    device.clear(device.buffer(64))
    device.link.queue("destroy")
    device.submit()
    np.testing.assert_array_equal(
        scene.draw(view_of()).color, CPU.load(cloud).draw(view_of()).color
    )
    (note,) = notes
    assert "lost" in note
    assert "the CPU took over" in note
    with pytest.raises(DeviceError, match="lost"):
        device.buffer(64)
