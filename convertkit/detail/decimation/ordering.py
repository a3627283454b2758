"""Lines clusters up so that neighbours in space are mostly neighbours in the line."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import CENTER, COVARIANCE, Floats
from convertkit.maths import morton_order, quaternions
from convertkit.runtime import take_rows
from convertkit.runtime.kernels import INT, inline, kernel, reads, writes

_CROWDED = 32
_BYTE_SPREAD = np.sum([(np.arange(256) >> bit & 1) << 3 * bit for bit in range(8)], 0)
"""Bit i of each byte, moved to bit 3i."""


@inline
def _code(centers: Floats, row: np.uint64, grid: Floats, axis: int) -> int:
    place = grid[axis, 3]
    for column in range(3):
        place += grid[axis, column] * centers[row, column]
    cell = np.int64(place)
    return int(_BYTE_SPREAD[cell >> 8 & 255] << 24 | _BYTE_SPREAD[cell & 255]) << axis


@kernel(reads("f4", 2), reads("i8", 1), reads("f4", 2), INT, writes("i8", 1))
def _fill_keys(
    clusters: Floats, members: NDArray[np.int64], grid: Floats, shift: int, keys: NDArray[np.int64]
) -> None:
    for place, member in enumerate(members):
        row = np.uint64(member)
        code = _code(clusters, row, grid, 0) | _code(clusters, row, grid, 1)
        keys[place] = (code | _code(clusters, row, grid, 2)) << shift | member


@cache
def _turn(number: int) -> Floats:
    return quaternions.to_matrices(np.random.default_rng(number).normal(size=4)).astype(np.float32)


def lined_up(
    clusters: Floats, members: NDArray[np.int64], reach: float, number: int
) -> NDArray[np.int64]:
    """`members`, whose centres lie within `reach` of the origin, in a Morton order.

    Any such order parts some neighbours. Each `number` turns it anew, to part different ones.
    """
    shift, turn = len(clusters).bit_length(), _turn(number)
    middle = 1 << min((63 - shift) // 3, 16) - 1
    grid = np.full((3, 4), middle, np.float32)
    grid[:, :3] = turn * (0.999 * middle / reach)
    keys = np.empty(len(members), np.int64)
    _fill_keys(clusters, members, grid, shift, keys)
    keys.sort()
    cells = keys[::_CROWDED] >> shift
    if (cells[1:] == cells[:-1]).any():  # Far outliers have made the grid too coarse.
        return members[morton_order(take_rows(clusters[:, CENTER:COVARIANCE], members) @ turn.T)]
    keys &= (1 << shift) - 1
    return keys
