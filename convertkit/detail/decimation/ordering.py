"""Lines clusters up so that neighbours in space are mostly neighbours in the line."""

import numpy as np

from convertkit.detail.decimation.clusters import CENTER, Floats, Integers
from convertkit.runtime.kernels import subroutine
from convertkit.runtime.sorting import radix_sort

_MOST_BITS, _CROWDED = 10, 24
_SPREAD = np.sum(
    [(np.arange(1 << _MOST_BITS) >> bit & 1) << 3 * bit for bit in range(_MOST_BITS)], 0
)
"""Bit i of each number, moved to bit 3i."""


@subroutine
def _sort(points: Floats, keys: Integers, spare: Integers) -> None:
    """By the Morton code of the points that the keys' lower halves name, within their own box."""
    low, extent = np.empty(3, np.float32), np.float32(0)
    for axis in range(3):
        least, most = np.float32(np.inf), np.float32(-np.inf)
        for key in keys:
            value = points[np.uint32(key), axis]
            least, most = min(least, value), max(most, value)
        low[axis], extent = least, max(extent, most - least)
    bits = 3
    while bits < _MOST_BITS and 1 << bits < len(keys):
        bits += 1
    last, zoom = (1 << bits) - 1, np.float32((1 << bits) - 0.01) / (extent + np.float32(1e-30))
    for place, key in enumerate(keys):
        code = 0
        for axis in range(3):
            cell = np.int64((points[np.uint32(key), axis] - low[axis]) * zoom) & last
            code |= _SPREAD[np.uint64(cell)] << axis
        spare[place] = code << 32 | key & 0xFFFF_FFFF
    radix_sort(spare, 0, (1 << 3 * bits) - 1, keys)


@subroutine
def line_up(
    clusters: Floats, members: Integers, turn: Floats, spare: Integers, line: Integers
) -> None:
    """Fill `line` with `members` in a Morton order, after a `turn`, (3, 3), of their centres.

    Any such order parts some neighbours. Turned anew each round, it parts different ones.
    """
    points = np.empty((len(members), 3), np.float32)
    for place, member in enumerate(members):
        row, line[place] = np.uint64(member), place
        x, y, z = clusters[row, CENTER], clusters[row, CENTER + 1], clusters[row, CENTER + 2]
        for axis in range(3):
            points[place, axis] = turn[axis, 0] * x + turn[axis, 1] * y + turn[axis, 2] * z

    # Far outliers make the grid coarse, so each crowded cell is sorted again by itself.
    spans, pending = np.empty((len(members) // _CROWDED + 1, 2), np.int64), 1
    spans[0, 0], spans[0, 1] = 0, len(members)
    while pending:
        pending -= 1
        start, end = spans[pending, 0], spans[pending, 1]
        _sort(points, line[start:end], spare[start:end])
        first = start
        while first + _CROWDED < end:
            last = first + _CROWDED
            while last < end and line[np.uint64(last)] >> 32 == line[np.uint64(first)] >> 32:
                last += 1
            if last == first + _CROWDED:
                first += 1
                continue
            if last - first < end - start:
                spans[pending, 0], spans[pending, 1], pending = first, last, pending + 1
            first = last
    for place in range(len(members)):
        line[place] = members[np.uint32(line[place])]
