"""Runs one call of a scene on the device, again if its plan was short or its memory ran out."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from numpy.typing import NDArray

from convertkit import UsageError
from convertkit.rendering import Picture, Target, View
from convertkit_plugins.gpu.device import Buffer, Device, OutOfMemoryError
from convertkit_plugins.gpu.layers import Layers, Splats
from convertkit_plugins.gpu.raster import PIXEL_BYTES, Plan, Raster, bands_of

Result = TypeVar("Result")

STATUS_BYTES = 16
_LARGEST_LAYER, _SMALLEST_LAYER = 1 << 21, 1 << 8
_PAIRS_PER_SPLAT = 8


class VoidWorkError(Exception):
    """The plan was short. It has been mended, so the work can simply be repeated."""


class Memory:
    """What stays on a device between calls, and gives way when an allocation fails.

    wgpu cannot say how much memory a device has, so failing is the only way to find out.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self.clouds: WeakSet[Splats] = WeakSet()
        self.targets: WeakKeyDictionary[Target, list[Buffer]] = WeakKeyDictionary()
        self.keeps_targets = True
        self.layer_size = _LARGEST_LAYER

    def attempt(self, plan: Plan, work: "Callable[[Call], Result]") -> Result:
        """The result of `work`, with the device to itself. It may be called several times."""
        with self.device.lock:
            failures = 0
            while True:
                used: set[Splats] = set()
                try:
                    result = work(Call(self, plan, used))
                except VoidWorkError:
                    pass
                except OutOfMemoryError:
                    if not self._give_way(used, failures):
                        raise
                    failures += 1
                else:
                    plan.relax()
                    return result

    def _give_way(self, used: set[Splats], failures: int) -> bool:
        """First what other calls left goes, then kept targets and this call's clouds, and then
        layers and rounds shrink. False once there is nothing left to try."""
        self.device.drop_scratch()
        self.targets.clear()
        for splats in self.clouds:
            splats.chunks = None
        if failures == 0:
            return True
        self.keeps_targets = False
        if kept := [splats for splats in used if not splats.streamed]:
            max(kept, key=lambda splats: len(splats.cloud)).streamed = True
        elif self.layer_size > _SMALLEST_LAYER:
            self.layer_size //= 2
        else:
            self.layer_size, self.keeps_targets = _LARGEST_LAYER, True
            return False
        return True


class Call:
    """Work that stands or falls together, by one status."""

    def __init__(self, memory: Memory, plan: Plan, used: set[Splats]) -> None:
        self.device, self._memory, self._plan, self._used = memory.device, memory, plan, used
        self.status = self.device.clear(self.device.scratch("status", STATUS_BYTES))
        self._unchecked: dict[Target, list[Buffer]] = {}

    def uses(self, splats: Splats) -> None:
        self._used.add(splats)
        self._memory.clouds.add(splats)

    def raster(self, splats: Splats, view: View) -> Raster:
        self.uses(splats)
        size = self._memory.layer_size
        layers = Layers(self.device, splats, view, size)
        return Raster(self.device, layers, view, self._plan, _PAIRS_PER_SPLAT * size, self.status)

    def wanted(self, target: Target, shows: Splats | Picture) -> list[Buffer]:
        """The target's picture, in bands. Ask before making the raster that it is compared with."""
        if kept := self._memory.targets.get(target) or self._unchecked.get(target):
            return kept
        device, keep = self.device, target.keep and self._memory.keeps_targets
        bands = bands_of(device, target.view)
        sizes = [PIXEL_BYTES * band.pixels for band in bands]
        buffers = [
            device.buffer(size) if keep else device.scratch(("wanted", index), size)
            for index, size in enumerate(sizes)
        ]
        if isinstance(shows, Splats):
            self.raster(shows, target.view).blend(buffers)
        elif shows.coverage.shape != target.view.size[::-1]:
            raise UsageError("a target's picture must have the size of its view")
        else:
            for band, buffer in zip(bands, buffers, strict=True):
                pixels = np.dstack([shows.color[band.rows], 1 - shows.coverage[band.rows]])
                device.write(buffer, pixels.astype(np.float32, copy=False))
        if keep:
            self._unchecked[target] = buffers
        return buffers

    def settle(self) -> NDArray[np.uint32]:
        """Wait for the work so far, learn from its status, and start on a clean one."""
        status = self.device.read(self.status, np.empty(4, np.uint32))
        self.device.clear(self.status)
        if self._plan.learn(status):
            self._memory.targets.update(self._unchecked)
        self._unchecked = {}
        return status

    def check(self) -> None:
        """Wait for the work so far, and start the call again if that is void."""
        if self.settle()[0]:
            raise VoidWorkError
