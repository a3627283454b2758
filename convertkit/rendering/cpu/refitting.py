"""Adam on a table, and on the tables of its ties."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering.cpu.chain import chain
from convertkit.rendering.cpu.table import FIRST_ROW, Floats, lanes, pack
from convertkit.rendering.fitting import LEAST_SHOWN, Adam, Tie
from convertkit.runtime import map_blocks, thread_map
from convertkit.runtime.kernels import INT, kernel, reads, writes
from convertkit.runtime.lanes import bits_above, if_above, load, sqrt, store

_BLOCKS_IN_CACHE, _BLOCKS_AT_ONCE = 64, 512
# A steeper slope, or a NaN, comes of an absurd splat, and would make its values invalid.
_STEEPEST_SQUARED = 1e36
_NO_MORE = np.empty((0, 0, 16), np.float32)


@kernel(
    reads("f4", 3),
    reads("i8", 2),
    reads("f4", 3),
    reads("f4", 1),
    writes("f4", 3),
    writes("f4", 3),
    wide=True,
)
def _adam(
    slopes: Floats,
    spans: NDArray[np.int64],
    rates: Floats,
    settings: Floats,
    moments: Floats,
    table: Floats,
) -> None:
    """One step. Each span is a field's first row and the one after its last; `rates` go by span.

    A block of `moments` has 1 − β to the power of the count of steps, for both β; then both moments
    of each row. `settings` are the factor of the rates, 1 − β for both, and ε.
    """
    factor, forget_mean, forget_square, epsilon = settings[0], settings[1], settings[2], settings[3]
    for block in range(len(table)):
        at, kept = 16 * table.shape[1] * block, 16 * moments.shape[1] * block
        shown = load(slopes, at)
        if not bits_above(shown, LEAST_SHOWN):
            continue
        new_mean = if_above(shown, LEAST_SHOWN, forget_mean, 0)
        new_square = if_above(shown, LEAST_SHOWN, forget_square, 0)
        mean_share, square_share = load(moments, kept), load(moments, kept + 16)
        mean_share = mean_share + new_mean * (1 - mean_share)
        square_share = square_share + new_square * (1 - square_share)
        store(moments, kept, mean_share)
        store(moments, kept + 16, square_share)
        root = sqrt(square_share)
        for span in range(len(spans)):
            rate = if_above(shown, LEAST_SHOWN, load(rates, 16 * (len(spans) * block + span)), 0)
            gain, floor = factor * rate * root / mean_share, epsilon * root + 1e-37
            for row in range(at + 16 * spans[span, 0], at + 16 * spans[span, 1], 16):
                kept += 32
                slope = if_above(rate, 0, load(slopes, row), 0)
                slope = if_above(_STEEPEST_SQUARED, slope * slope, slope, 0)
                mean, square = load(moments, kept), load(moments, kept + 16)
                mean = mean + new_mean * (slope - mean)
                square = square + new_square * (slope * slope - square)
                store(moments, kept, mean)
                store(moments, kept + 16, square)
                value = load(table, row)
                moved = value - gain * mean / (sqrt(square) + floor)
                store(table, row, if_above(rate, 0, moved, value))


class _Optimiser:
    """Adam's state for some spans of the rows of a table."""

    def __init__(self, table: Floats, spans: list[tuple[int, int]], rates: list[float | Floats]):
        self.table, self._spans = table, np.array(spans, np.int64).reshape(-1, 2)
        self._moments = lanes(len(table), 2 + 2 * sum(end - first for first, end in spans))
        self._rates = lanes(len(table), len(spans))
        for place, rate in enumerate(rates):
            if np.ndim(rate):
                pack(np.asarray(rate, np.float32), place, self._rates)
            else:
                self._rates[:, place] = rate

    def step(self, blocks: slice, slopes: Floats, settings: Floats) -> None:
        moments, table = self._moments[blocks], self.table[blocks]
        _adam(slopes, self._spans, self._rates[blocks], settings, moments, table)


@kernel(reads("f4", 3), INT, reads("u4", 2), writes("f4", 2, strided=True))
def _collect(slopes: Floats, first_row: int, indices: NDArray[np.uint32], sums: Floats) -> None:
    """Add the slopes of the splats that show to those of their entries."""
    for i in range(len(indices)):
        if slopes[i >> 4, 0, i & 15] > np.float32(LEAST_SHOWN):
            for part in range(indices.shape[1]):
                entry, first = indices[i, part], first_row + part * sums.shape[1]
                for column in range(sums.shape[1]):
                    sums[entry, column] += slopes[i >> 4, np.uint64(first + column), i & 15]


@kernel(reads("f4", 2, strided=True), INT, reads("u4", 2), writes("f4", 3))
def _hand_out(entries: Floats, first_row: int, indices: NDArray[np.uint32], table: Floats) -> None:
    """Give each splat the values of its entries."""
    for i in range(len(indices)):
        for part in range(indices.shape[1]):
            entry, first = indices[i, part], first_row + part * entries.shape[1]
            for column in range(entries.shape[1]):
                table[i >> 4, np.uint64(first + column), i & 15] = entries[entry, column]


class _Tied:
    """A tie's entries, as a table with a block for each. Its row 0 says that the entry shows."""

    def __init__(self, name: str, tie: Tie, rate: float | Floats) -> None:
        self._row, self._shape, count = FIRST_ROW[name], tie.table.shape, len(tie.table)
        parts, width = math.prod(tie.indices.shape[1:]), math.prod(self._shape[1:])
        self._indices = np.ascontiguousarray(tie.indices.reshape(-1, parts), np.uint32)
        rows = 1 + -(-width // 16)
        table, self._slopes = lanes(count, rows), lanes(count, rows)
        self._entries, self._sums = (
            each.reshape(count, 16 * rows)[:, 16 : 16 + width] for each in (table, self._slopes)
        )
        self._entries[:], self._slopes[:, 0] = tie.table.reshape(count, width), 1
        rates = np.repeat(np.broadcast_to(rate, count), 16)
        self._optimiser = _Optimiser(table, [(1, rows)], [rates])

    def step(self, slopes: Floats, settings: Floats, table: Floats) -> None:
        self._sums[:] = 0
        _collect(slopes, self._row, self._indices, self._sums)
        self._optimiser.step(slice(None), self._slopes, settings)
        _hand_out(self._entries, self._row, self._indices, table)

    def entries(self) -> Floats:
        return self._entries.copy().reshape(self._shape)


class Descent:
    """Moves the values in a cloud's table down their slopes, a view at a time."""

    def __init__(self, cloud: GaussianCloud, table: Floats, adam: Adam, ties: Mapping[str, Tie]):
        self._adam, self._table = adam, table
        free = {name: rate for name, rate in adam.rates.items() if name not in ties}
        widths = {name: math.prod(getattr(cloud, name).shape[1:]) for name in free}
        spans = [(FIRST_ROW[name], FIRST_ROW[name] + width) for name, width in widths.items()]
        self._optimiser = _Optimiser(table, spans, list(free.values()))
        self._tied = {
            name: _Tied(name, tie, adam.rates[name])
            for name, tie in ties.items()
            if name in adam.rates
        }
        # A tie needs the slopes of all splats at once. Without one, they never leave the cache.
        self._slopes = lanes(*table.shape[:2]) if self._tied else None

    def step(self, camera: Floats, sums: Floats, progress: float) -> None:
        """`sums` are those of `peeling`, and are cleared. `progress` runs from 0 toward 1."""
        adam, table, harmonics = self._adam, self._table, "sh_rest" in self._adam.rates
        forgetting = [1 - beta for beta in adam.betas]
        settings = np.array([adam.decay**progress, *forgetting, adam.epsilon], np.float32)

        def work(some: slice) -> None:
            scratch = lanes(_BLOCKS_IN_CACHE, table.shape[1], cleared=False)
            for start in range(some.start, some.stop, _BLOCKS_IN_CACHE):
                few = slice(start, min(start + _BLOCKS_IN_CACHE, some.stop))
                slopes = scratch[: few.stop - start] if self._slopes is None else self._slopes[few]
                chain(table[few], camera, harmonics, sums[few], slopes, _NO_MORE)
                self._optimiser.step(few, slopes, settings)

        map_blocks(work, len(table), size=_BLOCKS_AT_ONCE)
        if (slopes := self._slopes) is not None:
            list(
                thread_map(lambda tied: tied.step(slopes, settings, table), [*self._tied.values()])
            )

    def tables(self) -> dict[str, Floats]:
        """Of the ties that have a rate."""
        return {name: tied.entries() for name, tied in self._tied.items()}
