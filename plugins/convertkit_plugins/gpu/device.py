"""Buffers and kernels on one GPU. Work is queued, and reaches the device in few submissions."""

import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering import DeviceError
from convertkit_plugins.gpu.kernels import shader
from convertkit_plugins.gpu.link import PIECE, Link

GROUP = 256
"""The threads in a workgroup of every kernel that gives one thread to each item."""
_GRID = 1 << 15
"""Workgroups along x. Devices allow 65,535, so a larger dispatch is folded; see common.wgsl."""
_LARGEST = (1 << 31) - 256


class OutOfMemoryError(DeviceError):
    """An allocation failed. The device still works."""


class Buffer:
    """Memory on the device, which is freed once this is dropped."""

    def __init__(self, number: int, size: int) -> None:
        self.number, self.size = number, size


class Device:
    """Hold `lock` from queueing some work until its results are read, as scratch is shared."""

    def __init__(self, software: bool) -> None:
        """Start the best adapter, which may be a `software` one only if that is allowed."""
        self.link = Link()
        if not (facts := self.link.ask("open", software)):
            self.link.close()
            raise DeviceError("no GPU was found")
        self.name: str = facts["name"]
        self.hardware: bool = facts["hardware"]
        self.largest: int = min(facts["largest"], _LARGEST)
        """The bytes that one buffer can hold."""
        self.lock = threading.RLock()
        self._numbers = itertools.count()
        self._kernels: dict[tuple[Any, ...], int] = {}
        self._scratch: dict[Hashable, Buffer] = {}
        self._dropped: deque[int] = deque()

    def buffer(self, size: int, *, readable: bool = False) -> Buffer:
        """A new buffer, full of zeros."""
        size = max(-(-size // 16) * 16, 64)
        self._free_dropped()
        number = next(self._numbers)
        if size > self.largest or not self.link.ask("allocate", number, size, readable):
            raise OutOfMemoryError(f"the GPU has no room for {size:,} more bytes")
        buffer = Buffer(number, size)
        weakref.finalize(buffer, self._dropped.append, number)
        return buffer

    def scratch(self, name: Hashable, size: int, *, readable: bool = False) -> Buffer:
        """A buffer that all calls share. It holds whatever was last put there, unless it grew."""
        if name not in self._scratch or self._scratch[name].size < size:
            self._scratch.pop(name, None)
            self._scratch[name] = self.buffer(size, readable=readable)
        return self._scratch[name]

    def drop_scratch(self) -> None:
        self._scratch.clear()

    def run(self, kernel: str, threads: int, group: int = GROUP, /, **given: Any) -> None:
        """Queue "shader.entry". It takes its switches, arguments and buffers from `given`."""
        if threads == 0:
            return
        file, entry = kernel.split(".")
        source = shader(file)
        switches = {name: bool(given[name]) for name in source.switches}
        if (key := (kernel, *switches.values())) not in self._kernels:
            self._kernels[key] = number = next(self._numbers)
            kinds = list(source.buffers.values())
            self.link.queue("compile", number, source.code, entry, switches, kinds)
        values: list[float] = []
        for name, kind in source.arguments.items():
            values.extend(given[name] if kind == "vec4f" else [given[name]])
        buffers = [given[name].number for name in source.buffers]
        groups = -(-threads // group)
        grid = min(groups, _GRID), -(-groups // _GRID)
        self.link.queue("dispatch", self._kernels[key], buffers, source.packing.pack(*values), grid)

    def clear(self, buffer: Buffer, size: int | None = None) -> Buffer:
        if size != 0:
            self.link.queue("clear", buffer.number, size or buffer.size)
        return buffer

    def submit(self) -> None:
        """Start the queued work, and do not wait for it."""
        self.link.queue("submit")
        self._free_dropped()
        self.link.send()

    def write(self, buffer: Buffer, array: NDArray[Any]) -> Buffer:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data

        def fill(offset: int, piece: memoryview) -> None:
            piece[:] = data[offset : offset + len(piece)]

        self.link.write(buffer.number, len(data), fill)
        return buffer

    def holding(self, array: NDArray[Any]) -> Buffer:
        return self.write(self.buffer(array.nbytes), array)

    def write_rows(
        self,
        buffer: Buffer,
        shape: tuple[int, int],
        fill: Callable[[slice, NDArray[np.float32]], None],
    ) -> Buffer:
        """Write a float32 table that `fill(rows, out)` makes piece by piece, in shared memory."""
        row = 4 * shape[1]

        def fill_piece(offset: int, piece: memoryview) -> None:
            out = np.frombuffer(piece, np.float32).reshape(-1, shape[1])
            fill(slice(offset // row, offset // row + len(out)), out)

        self.link.write(buffer.number, shape[0] * row, fill_piece, PIECE // row * row)
        return buffer

    def stage(self, buffer: Buffer, readable: Buffer, size: int) -> Buffer:
        """Queue a copy of the start of `buffer`, to be fetched after the next `submit`."""
        self.link.queue("stage", buffer.number, readable.number, size)
        return readable

    def fetch(self, readable: Buffer, out: NDArray[Any]) -> None:
        """Fill a contiguous array. It waits for the staging, but not for any later submission."""
        self.link.read(readable.number, out.reshape(-1).view(np.uint8).data)

    def read(self, buffer: Buffer, out: NDArray[Any]) -> NDArray[Any]:
        """Fill a contiguous array from the start of `buffer`, once all queued work is done."""
        if out.size:
            readable = self.scratch("readable", out.nbytes, readable=True)
            self.stage(buffer, readable, out.nbytes)
            self.submit()
            self.fetch(readable, out)
        return out

    def _free_dropped(self) -> None:
        if count := len(self._dropped):
            self.link.queue("free", [self._dropped.popleft() for _ in range(count)])
