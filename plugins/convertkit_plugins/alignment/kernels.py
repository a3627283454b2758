"""Sums over the cells of a `Level` that lie around given points.

A cell is a row of x, y, z, a weight and three channels of colour. The rows are sorted by `keys`,
which number the boxes of a grid, so that the boxes along z are consecutive.
"""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

Floats = NDArray[np.float64]
Keys = NDArray[np.int64]

BOXES = 1 << 20
"""Along each axis of the grid, whose middle is at zero."""


@inline
def _first_from(keys: Keys, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _run(keys: Keys, box: float, points: Floats, point: int, column: int) -> tuple[int, int]:
    """The rows in one of the nine columns of three boxes that surround a point."""
    key = 0
    for axis in range(3):
        index = min(max(points[point, axis] / box + BOXES // 2, 1.0), BOXES - 2.0)
        key = key * BOXES + int(index)
    key += ((column // 3 - 1) * BOXES + column % 3 - 1) * BOXES
    return _first_from(keys, key - 1), _first_from(keys, key + 2)


@kernel(reads("f8", 2), reads("i8", 1), FLOAT, reads("f8", 2), FLOAT, writes("f8", 3))
def sum_moments(
    cells: Floats, keys: Keys, box: float, points: Floats, radius: float, sums: Floats
) -> None:
    """Add (1, offset) ⊗ (1, offset, colour) to `sums` (N, 4, 7). Offsets are in radii."""
    terms = np.ones(7)
    for point in range(len(points)):
        for column in range(9):
            start, stop = _run(keys, box, points, point, column)
            for row in range(start, stop):
                nearness = 1.0
                for axis in range(3):
                    terms[1 + axis] = offset = (cells[row, axis] - points[point, axis]) / radius
                    nearness -= offset * offset
                if nearness > 0:
                    for channel in range(4, 7):
                        terms[channel] = cells[row, channel]
                    for i in range(4):
                        weighted = cells[row, 3] * nearness * terms[i]
                        for j in range(7):
                            sums[point, i, j] += weighted * terms[j]


@kernel(
    reads("f8", 2), reads("i8", 1), FLOAT, reads("f8", 2), reads("f8", 3), FLOAT, writes("f8", 4)
)
def sum_patches(
    cells: Floats, keys: Keys, box: float, points: Floats, axes: Floats, radius: float, sums: Floats
) -> None:
    """Add (1, height, colour) to `sums` (N, S, S, 5): a picture along each point's last axis."""
    half = (sums.shape[1] - 1) / 2
    for point in range(len(points)):
        for column in range(9):
            start, stop = _run(keys, box, points, point, column)
            for row in range(start, stop):
                u = v = height = 0.0
                for axis in range(3):
                    offset = (cells[row, axis] - points[point, axis]) / radius
                    u += offset * axes[point, 0, axis]
                    v += offset * axes[point, 1, axis]
                    height += offset * axes[point, 2, axis]
                if u * u + v * v + height * height < 0.999:
                    u, v = (u + 1) * half, (v + 1) * half
                    for corner in range(4):
                        i, j = int(u) + corner // 2, int(v) + corner % 2
                        weight = (1 - math.fabs(u - i)) * (1 - math.fabs(v - j))
                        weight *= cells[row, 3] * (1 - height * height)
                        sums[point, i, j, 0] += weight
                        sums[point, i, j, 1] += weight * height
                        for channel in range(3):
                            sums[point, i, j, 2 + channel] += weight * cells[row, 4 + channel]
