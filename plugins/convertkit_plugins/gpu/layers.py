"""Brings a cloud's splats before a lens: all at once if they fit the device, or else in layers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering import LENSES, View
from convertkit.runtime import allocate, blocks
from convertkit_plugins.gpu import rows
from convertkit_plugins.gpu.device import Buffer, Device
from convertkit_plugins.gpu.rows import Chunk
from convertkit_plugins.gpu.sorting import HIDDEN, Sorter

FOOTPRINT_BYTES = 64
_MODES = ("plain", "antialiased", "2dgs")
_LARGEST_FLOAT = 3e38


@dataclass(eq=False)
class Splats:
    """A cloud, and its copy on the device if it has one."""

    cloud: GaussianCloud
    chunks: list[Chunk] | None = None
    streamed: bool = False
    """Set once the device has proved too small to keep the cloud."""


class Layer(NamedTuple):
    """Splats that are projected, and sorted by depth. Those of later layers lie behind them."""

    chunks: list[Chunk]
    chosen: NDArray[np.intp] | None
    """Which of the cloud's splats they are, or None if they are all of them."""
    splats: int
    buffers: dict[str, Buffer]


class Layers:
    """The layers of one view. Each lasts until the next is taken, or another view is projected."""

    def __init__(self, device: Device, splats: Splats, view: View, most_streamed: int) -> None:
        self._device, self._cloud = device, splats.cloud
        self.lens = _lens_arguments(splats.cloud, view)
        self.copies = 2 if view.lens == "equirect" else 1
        most = device.largest // (FOOTPRINT_BYTES * self.copies)
        self._whole: Layer | None = None
        if len(splats.cloud) <= (0 if splats.streamed else most):
            if splats.chunks is None:
                splats.chunks = rows.upload(device, splats.cloud)
            self._whole = self._sorted(splats.chunks, None)
        else:
            self._size = min(most, most_streamed, rows.chunk_size(device, splats.cloud))
            self._order = self._visible_by_depth()

    def __iter__(self) -> Iterator[Layer]:
        if self._whole:
            yield self._whole
            return
        for part in blocks(len(self._order), self._size) or [slice(0, 0)]:
            # In the cloud's order, they are gathered faster, and ties are broken by the rules.
            chosen = np.sort(self._order[part])
            yield self._sorted([self._stream(chosen)], chosen)

    def _visible_by_depth(self) -> NDArray[np.intp]:
        """The device's own depths decide, so that layers give the same bits as a whole cloud."""
        keys = allocate(len(self._cloud), np.uint32)
        for part in blocks(len(keys), self._size):
            count = part.stop - part.start
            sorter, _ = self._project([self._stream(part)], count)
            found = self._device.read(sorter.keys, np.empty((count, self.copies), np.uint32))
            keys[part] = found.min(axis=1)
        visible = np.flatnonzero(keys != HIDDEN)
        return visible[np.argsort(keys[visible], kind="stable")]

    def _stream(self, chosen: slice | NDArray[np.intp]) -> Chunk:
        size = 4 * rows.stride_of(self._cloud) * min(self._size, len(self._cloud))
        return rows.write(self._device, self._device.scratch("layer", size), self._cloud, chosen)

    def _project(self, chunks: list[Chunk], total: int) -> tuple[Sorter, Buffer]:
        device, capacity = self._device, max(total * self.copies, 1)
        sorter = Sorter(device, "depths", capacity)
        footprints = device.scratch("footprints", FOOTPRINT_BYTES * capacity)
        if total == 0:
            device.clear(sorter.sizes)
        given = {"footprints": footprints, "keys": sorter.keys, "sizes": sorter.sizes}
        for chunk in chunks:
            run_on(device, "project.main", chunk, **self.lens | given | {"total": total})
        return sorter, footprints

    def _sorted(self, chunks: list[Chunk], chosen: NDArray[np.intp] | None) -> Layer:
        count = len(self._cloud if chosen is None else chosen)
        sorter, footprints = self._project(chunks, count)
        buffers = {"footprints": footprints, "by_depth": sorter.sort(32)[1], "sizes": sorter.sizes}
        return Layer(chunks, chosen, count, buffers)


def run_on(device: Device, kernel: str, chunk: Chunk, **given: Any) -> None:
    """Queue a kernel that has one thread for each splat of a chunk."""
    count = chunk.rows.stop - chunk.rows.start
    device.run(kernel, count, rows=chunk.buffer, first=chunk.rows.start, count=count, **given)


def _lens_arguments(cloud: GaussianCloud, view: View) -> dict[str, Any]:
    """Those of shaders/lens.wgsl."""
    eye = np.append(view.eye - np.array(cloud.origin), 0).clip(-_LARGEST_FLOAT, _LARGEST_FLOAT)
    coarse = eye.astype(np.float32)
    right, down, forward = ([*axis, 0] for axis in view.rotation.tolist())
    return {
        "right": right,
        "down": down,
        "forward": forward,
        "eye": coarse.tolist(),
        "eye_rest": (eye - coarse).tolist(),
        "optics": [*view.focal, *view.principal],
        "width": view.size[0],
        "height": view.size[1],
        "near": min(max(view.near, -_LARGEST_FLOAT), _LARGEST_FLOAT),
        "blur": view.blur,
        "fade": view.fade,
        "widest_angle": view.widest_angle,
        "lens": LENSES.index(view.lens),
        "mode": _MODES.index(cloud.render_mode),
        "harmonics": cloud.sh_rest.shape[2],
        "total": 0,
        "slope_stride": 0,
        "step_number": 0,
    }
