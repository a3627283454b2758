"""Orders in which neighbours in space are neighbours in the file."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import NARROW_ROWS, allocate, map_blocks, packed, thread_count, thread_map
from convertkit.runtime.kernels import INT, kernel, reads, writes

_CELLS = 1024
_CROWDED = 256
_INDEX_BITS = 34
_ROWS_AS_ONE = 256

# Bit i of a cell number moved to bit 3i.
_BITS = np.arange(10, dtype=np.int64)
_SPREAD = ((np.arange(_CELLS, dtype=np.int64)[:, None] >> _BITS & 1) << 3 * _BITS).sum(1)


def bounds(positions: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The least and greatest finite value in each column of (N, C); 0 where there is none."""

    def extremes(rows: slice) -> NDArray[np.float32]:
        block = packed(positions[rows])
        # numpy is fast along long rows only, so many rows are first taken as one.
        whole, candidates = len(block) // _ROWS_AS_ONE * _ROWS_AS_ONE, [block]
        if whole:
            long = block[:whole].reshape(whole // _ROWS_AS_ONE, -1)
            ends = np.stack([long.min(0), long.max(0)])
            candidates = [ends.reshape(2 * _ROWS_AS_ONE, -1), block[whole:]]
        columns = np.ascontiguousarray(np.concatenate(candidates).T)
        found = np.stack([columns.min(1), -columns.max(1)])
        if not np.isfinite(found).all():
            columns = np.ascontiguousarray(block.T)
            both = np.stack([columns, -columns])
            found = both.min(2, where=np.isfinite(both), initial=np.inf)
        return found

    nothing = np.full((2, positions.shape[1]), np.inf)
    least = np.min([nothing, *map_blocks(extremes, len(positions), size=NARROW_ROWS // 2)], 0)
    least[np.isinf(least)] = 0
    return least[0], 0.0 - least[1]


def morton_order(positions: NDArray[np.float32]) -> NDArray[np.int64]:
    """The indices that put (N, 3) points in Morton order, stably.

    The grid has 1024 cells a side. A cell with more than 256 points is sorted again within its
    own bounds, so a few far outliers do not leave the rest of the scene in one cell.
    """
    count = len(positions)
    low, high = bounds(positions)
    extent = high - low
    if not extent.any():
        return np.arange(count)
    density = np.divide(_CELLS, extent, out=np.zeros(3), where=extent > 0)
    keys = allocate(count, np.uint64)

    def make_keys(rows: slice) -> None:
        if positions.dtype == np.float32:
            _make_keys(positions[rows], low, density, rows.start, keys[rows])
        else:
            offsets = (positions[rows] - low).astype(np.float32)
            _make_keys(offsets, np.zeros(3), density, rows.start, keys[rows])

    map_blocks(make_keys, count, size=NARROW_ROWS)
    _sort(keys)
    runs = [run for run in _crowded_runs(keys) if run.stop - run.start < count]
    order = keys.view(np.int64)

    def keep_indices(rows: slice) -> None:
        order[rows] &= (1 << _INDEX_BITS) - 1

    def refine(run: slice) -> None:
        order[run] = order[run][morton_order(positions[order[run]])]

    map_blocks(keep_indices, count, size=NARROW_ROWS)
    list(thread_map(refine, runs))
    return order


@kernel(reads("f4", 2, strided=True), reads("f8", 1), reads("f8", 1), INT, writes("u8", 1))
def _make_keys(
    points: NDArray[np.float32],
    low: NDArray[np.float64],
    density: NDArray[np.float64],
    first: int,
    keys: NDArray[np.uint64],
) -> None:
    """With the index in the low bits, a plain sort is stable, and far faster than an argsort."""
    for row in range(len(keys)):
        code = 0
        for axis in range(3):
            place = (points[row, axis] - low[axis]) * density[axis]
            cell = int(min(place if place > 0 else 0.0, _CELLS - 1.0))
            code |= _SPREAD[cell & _CELLS - 1] << axis
        keys[row] = code << _INDEX_BITS | first + row


def _sort(keys: NDArray[np.uint64]) -> None:
    """In place. A split at the median costs a fraction of a sort, and gives two threads work."""

    def halves(part: NDArray[np.uint64]) -> list[NDArray[np.uint64]]:
        part.partition(middle := len(part) // 2)
        return [part[:middle], part[middle:]]

    parts = [keys]
    while len(parts) < thread_count() and len(parts[0]) > NARROW_ROWS:
        parts = [half for pair in thread_map(halves, parts) for half in pair]
    list(thread_map(np.ndarray.sort, parts))


def _crowded_runs(keys: NDArray[np.uint64]) -> list[slice]:
    """The parts of sorted keys that are in a crowded cell, which spans at least two of a sample."""
    sample = keys[:: _CROWDED // 2] >> _INDEX_BITS
    cells = sample[1:][sample[1:] == sample[:-1]]
    cells = np.concatenate([cells[:1], cells[1:][cells[1:] != cells[:-1]]]) << _INDEX_BITS
    starts = keys.searchsorted(cells).tolist()
    stops = keys.searchsorted(cells | (1 << _INDEX_BITS) - 1, "right").tolist()
    return [slice(a, b) for a, b in zip(starts, stops, strict=True) if b - a > _CROWDED]
