"""The dynamic splats of one attribute, a GOP at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import allocate, blocks, map_blocks, thread_map
from convertkit_plugins.splat4d import kernels
from convertkit_plugins.splat4d.compression import Compressor, planes_of, width_of
from convertkit_plugins.splat4d.layout import COLOR, DELTA, KEY, OPACITY, Attribute, Bins, Bytes
from convertkit_plugins.splat4d.passes import GopSamples
from convertkit_plugins.splat4d.runs.frame import compress_runs
from convertkit_plugins.splat4d.streams import Planes, Stream
from convertkit_plugins.splat4d.tolerance import Tolerance

_PIECE_SPLATS = 4 * kernels.BLOCK_SPLATS  # for one thread at a time
_TRIAL_RUNS, _TRIAL_RUN_SPLATS = 8, 256
# The coarsest grid leaves no choice of bins and so cannot still flicker. It is used only if it is
# smaller by this factor.
_HOLDING_IS_WORTH = 1.05


class Method(NamedTuple):
    step: float
    follows: bool
    """Whether neighbours share deltas; if not, bins are held."""
    key_stride: int = 1


class Part(NamedTuple):
    """One attribute's share of a chunk, and the samples (F, D·C) that it stands for."""

    attribute: Attribute
    samples: NDArray[Any]
    keys: Stream
    deltas: Stream


class Track:
    def __init__(self, attribute: Attribute, tolerance: Tolerance, compressor: Compressor) -> None:
        self.attribute, self._tolerance, self._compressor = attribute, tolerance, compressor
        self._bins: Bins | None = None
        self._most_planes = 2 if attribute.levels else 4
        self._room = np.empty(0, np.uint8)
        steps = dict.fromkeys(tolerance.steps.values())
        self._methods = [Method(step, follows=False) for step in steps]
        # Sharing deltas lets a value wander within its bound, which in a colour shows as flicker.
        if attribute not in (COLOR, OPACITY):
            self._methods += [
                # Keys on a grid of half the window leave the first deltas room to agree.
                Method(step, follows=True, key_stride=max(1, int(tolerance.slack / step)))
                for step in list(steps)[1:]
            ]

    @property
    def step(self) -> float:
        """The grid's step. The file has only one, so the first GOP decides it."""
        return self._methods[0].step

    def encode(self, gop: GopSamples) -> Part:
        """The next GOP."""
        attribute, stream = self.attribute, self._compressor.stream
        samples = gop(attribute)
        method = self._best_method(samples)
        self._methods = [each for each in self._methods if each.step == method.step]
        if self._bins is None:
            self._bins = self._nearest_bins(samples[0], method.step)
            self._room = self._room_for(samples)
        keys, deltas = self.quantize(method, samples, self._bins, self._room)
        part = Part(
            attribute, samples, stream(attribute, KEY, keys), stream(attribute, DELTA, deltas)
        )
        deltas[...] = 0
        return part

    def _room_for(self, samples: NDArray[Any]) -> Bytes:
        """Zeros for the widest planes that these samples' deltas could need."""
        return allocate(self._most_planes * samples[1:].size, np.uint8)

    def _best_method(self, samples: NDArray[Any]) -> Method:
        """The method that compresses a sample of neighbouring splats best."""
        if len(self._methods) == 1:
            return self._methods[0]
        channels = self.attribute.channels
        runs = blocks(samples.shape[1], _TRIAL_RUN_SPLATS * channels)
        trial = np.hstack([samples[:, run] for run in runs[:: -(-len(runs) // _TRIAL_RUNS)]])
        if self._bins is None and len(trial) > 1 and (trial == trial[0]).all():
            # Nothing has moved yet. A finer grid leaves room to choose bins when something does.
            return self._methods[1]

        def cost(method: Method) -> float:
            bins = self._nearest_bins(trial[0], method.step)
            keys, deltas = self.quantize(method, trial, bins, self._room_for(trial))
            size = len(compress_runs(list(keys), channels))
            size += min(len(compress_runs(list(deltas), offset)) for offset in {1, channels})
            return size * (_HOLDING_IS_WORTH if method.step == self._tolerance.steps[1] else 1)

        costs = list(thread_map(cost, self._methods))
        return self._methods[costs.index(min(costs))]

    def quantize(
        self, method: Method, samples: NDArray[Any], bins: Bins, room: Bytes
    ) -> tuple[Planes, Planes]:
        """The planes (width, symbols) of the keys and of the deltas, which are a part of `room`.

        `bins` moves on to the last frame.
        """
        attribute, (frames, count) = self.attribute, samples.shape
        keys = allocate(count, np.uint32)
        shape = self._most_planes, frames - 1, count
        deltas = room[: math.prod(shape)].reshape(shape)
        grid = samples, self._tolerance.slack, 1 / method.step

        def run(columns: slice) -> int:
            arguments = *grid, columns.start, columns.stop, bins, keys, deltas
            if method.follows:
                follow = kernels.follow_levels if attribute.levels else kernels.follow_reals
                return follow(*arguments, attribute.bias, attribute.channels, method.key_stride)
            if attribute.levels:
                return kernels.hold_levels(*arguments, attribute.bias, attribute is OPACITY)
            return kernels.hold_reals(*arguments)

        width = width_of(max(map_blocks(run, count, size=_PIECE_SPLATS * attribute.channels)))
        return planes_of(keys), deltas[:width].reshape(width, -1)

    def _nearest_bins(self, samples: NDArray[Any], step: float) -> Bins:
        bins = allocate(len(samples), np.int32)
        for rows in blocks(len(samples)):
            values = self.attribute.values_of(samples[rows])
            bins[rows] = np.rint(np.divide(values, step, dtype=np.float64))
        return bins
