"""A cloud on the GPU, behind the renderer's interface."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering import (
    FIELDS,
    Adam,
    Gradients,
    Loss,
    Picture,
    Refitted,
    Scene,
    Target,
    Tie,
    View,
    Weights,
    check_fit,
    with_fitted,
)
from convertkit.rendering.options import BLACK, Color
from convertkit.runtime import allocate, task
from convertkit_plugins.gpu import backward, refitting
from convertkit_plugins.gpu.calls import STATUS_BYTES, Call, Memory
from convertkit_plugins.gpu.device import GROUP, Buffer
from convertkit_plugins.gpu.layers import Splats
from convertkit_plugins.gpu.raster import Plan, bands_of

_GUESSED_PAIRS_PER_SPLAT = 4


class GpuScene(Scene):
    """The splats go to the device with the first call, and stay there while there is room."""

    def __init__(self, memory: Memory, cloud: GaussianCloud) -> None:
        self.cloud, self._memory, self._splats = cloud, memory, Splats(cloud)
        self._plan = Plan(min(_GUESSED_PAIRS_PER_SPLAT * len(cloud) + 16 * GROUP, 1 << 24))

    def draw(self, view: View, *, depth: bool = False) -> Picture:
        shape = view.size[::-1]
        picture = Picture(
            allocate((*shape, 3)), allocate(shape), allocate(shape) if depth else None
        )

        def draw(call: Call) -> None:
            device, raster = call.device, call.raster(self._splats, view)
            depths = raster.scratch("depth", 4 * depth)
            pictures = raster.blend(raster.scratch("picture"), depths if depth else None)
            call.check()
            for band, blended, sums in zip(raster.bands, pictures, depths, strict=True):
                planes = {
                    "color": device.scratch("color", 12 * band.pixels),
                    "coverage": device.scratch("coverage", 4 * band.pixels),
                    "depth_sums": sums,
                }
                given = {"pixels": band.pixels, "with_depth": depth, "picture": blended}
                device.run("to_planes.main", band.pixels, **given, **planes)
                for buffer, array in zip(planes.values(), picture, strict=True):
                    if array is not None:
                        device.read(buffer, array[band.rows])

        self._memory.attempt(self._plan, draw)
        return picture

    def frames(
        self, views: Iterable[View], background: Color = BLACK
    ) -> Iterator[NDArray[np.uint8]]:
        """The device draws each frame while the one before is read and used."""
        readables: tuple[list[Buffer], list[Buffer]] = [], []
        last = None
        for number, view in enumerate(views):
            frame = view, background, readables[number % 2]
            self._start_frame(*frame)
            if last:
                yield self._finish_frame(*last)
            last = frame
        if last:
            yield self._finish_frame(*last)

    def _start_frame(self, view: View, background: Color, readables: list[Buffer]) -> None:
        """Queue a frame. Its bands and then its status go to `readables`, made here if need be."""

        def start(call: Call) -> None:
            device, raster = call.device, call.raster(self._splats, view)
            sizes = [*(4 * band.pixels for band in raster.bands), STATUS_BYTES]
            if len(sizes) != len(readables) or any(
                size > each.size for size, each in zip(sizes, readables, strict=True)
            ):
                readables[:] = [device.buffer(size, readable=True) for size in sizes]
            pictures = raster.blend(raster.scratch("picture"))
            rgba = device.scratch("rgba", sizes[0])
            for band, picture, readable in zip(raster.bands, pictures, readables, strict=False):
                given = {"pixels": band.pixels, "background": background, "picture": picture}
                device.run("to_bytes.main", band.pixels, rgba=rgba, **given)
                device.stage(rgba, readable, 4 * band.pixels)
            device.stage(call.status, readables[-1], STATUS_BYTES)
            device.submit()

        self._memory.attempt(self._plan, start)

    def _finish_frame(
        self, view: View, background: Color, readables: list[Buffer]
    ) -> NDArray[np.uint8]:
        device, status = self._memory.device, np.empty(4, np.uint32)
        frame = np.empty((*view.size[::-1], 4), np.uint8)
        with device.lock:
            device.fetch(readables[-1], status)
            while not self._plan.learn(status):
                self._start_frame(view, background, readables)
                device.fetch(readables[-1], status)
            for band, readable in zip(bands_of(device, view), readables, strict=False):
                device.fetch(readable, frame[band.rows])
        return frame

    def weigh(self, views: Sequence[View | Target], *, coverage: float = 0) -> Weights:
        return self._memory.attempt(
            self._plan,
            lambda call: backward.weigh(call, self._splats, views, coverage, self._shows),
        )

    def gradients(self, target: Target, loss: Loss, of: Collection[str] = FIELDS) -> Gradients:
        check_fit(self.cloud, [target.view])
        return self._memory.attempt(
            self._plan,
            lambda call: backward.gradients(call, self._splats, target, loss, of, self._shows),
        )

    def refit(
        self,
        targets: Sequence[Target],
        loss: Loss,
        adam: Adam,
        ties: Mapping[str, Tie] | None = None,
    ) -> Refitted:
        check_fit(self.cloud, (target.view for target in targets), adam, ties)
        tied = {name: table[indices] for name, (table, indices) in (ties or {}).items()}
        splats, shown = Splats(with_fitted(self.cloud, tied)), 0
        with task("refitting", len(targets)) as advance:

            def reached(steps: int) -> None:
                nonlocal shown
                advance(max(steps - shown, 0))
                shown = max(steps, shown)

            settings = targets, loss, adam, ties or {}, self._shows, reached
            return self._memory.attempt(
                self._plan, lambda call: refitting.refit(call, splats, *settings)
            )

    def _shows(self, target: Target) -> Splats | Picture:
        shows = target.shows
        if isinstance(shows, GpuScene) and shows._memory is self._memory:
            return shows._splats
        return shows.draw(target.view) if isinstance(shows, Scene) else shows
