"""Finds a GPU and starts it, once for a process."""

import importlib.util
import os
import sys
import threading
from functools import partial
from pathlib import Path

from convertkit import MissingExtraError
from convertkit.codecs.palette import Search
from convertkit.model import GaussianCloud
from convertkit.rendering import DeviceError, Scene
from convertkit_plugins.gpu.calls import Memory
from convertkit_plugins.gpu.device import Device
from convertkit_plugins.gpu.scene import GpuScene
from convertkit_plugins.gpu.search import nearest

_DEVICE_FILES = ("dri/renderD*", "nvidiactl", "dxg", "mali*", "kgsl*")
"""Under /dev, the ways to a GPU on Linux: most drivers, NVIDIA's, WSL, Arm's and Qualcomm's."""


class GpuRenderer:
    """Draws with WGSL compute shaders, on Vulkan, Metal or Direct3D 12."""

    def __init__(self, device: Device) -> None:
        self.memory = Memory(device)
        self.device = device.name
        self.nearest: Search = partial(nearest, device)

    def load(self, cloud: GaussianCloud) -> Scene:
        return GpuScene(self.memory, cloud)


_lock = threading.Lock()
_opened: dict[int, GpuRenderer] = {}
"""By process, because a forked child cannot share its parent's."""
_absent: dict[bool, str] = {}
"""Why a search found nothing, so that a batch of conversions searches once."""


def open_renderer(software: bool) -> GpuRenderer:
    """The renderer on the best adapter. A `software` one is taken only if that is allowed."""
    if importlib.util.find_spec("wgpu") is None:
        raise MissingExtraError.of("gpu", "drawing on a GPU")
    with _lock:
        renderer = _opened.get(os.getpid())
        if renderer is None or renderer.memory.device.link.failure:
            if software in _absent or not (software or _may_have_hardware()):
                raise DeviceError(_absent.get(software, "no GPU was found"))
            try:
                renderer = _opened[os.getpid()] = GpuRenderer(Device(software))
            except DeviceError as error:
                _absent[software] = str(error)
                raise
        if not (software or renderer.memory.device.hardware):
            raise DeviceError("no GPU was found")
        return renderer


def _may_have_hardware() -> bool:
    """A server without a GPU is common, and it is spared the cost of loading the drivers."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(each)) for each in _DEVICE_FILES)
