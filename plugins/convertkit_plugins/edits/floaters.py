"""Finds the splats that hang alone in empty space."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.runtime import allocate, map_blocks, packed

_COMPANY = 8
"""A splat with fewer than this many in its neighbourhood, itself included, is a floater."""
_SAMPLE = 100_000
_AXIS_STRIDES = np.array([1, 1 << 21, 1 << 42])
_AROUND = np.array(list(product((-1, 0, 1), repeat=3))) @ _AXIS_STRIDES


def floaters(cloud: GaussianCloud) -> NDArray[np.bool_]:
    """(N,). A neighbourhood is 3×3×3 cells, which grow with the splat's size and remoteness.

    So a sky or a far wall, which is made of few and large splats, is not taken for floaters.
    """
    result = np.zeros(len(cloud), bool)
    sample = cloud.positions[:: len(cloud) // _SAMPLE + 1]
    sample = sample[np.isfinite(sample).all(1)]
    if len(sample) <= _COMPANY:
        return result
    centre = np.median(sample, 0)
    radius = float(np.percentile(np.linalg.norm(sample - centre, axis=1), 80))
    if not 0 < radius < np.inf:
        return result
    # The spacing that the splats would have if they filled the scene evenly, with a margin.
    finest = radius * np.clip(2.5 / len(cloud) ** (1 / 3), 0.02, 0.4)

    def level_of(rows: slice) -> NDArray[np.uint8]:
        remoteness = np.linalg.norm(cloud.positions[rows] - centre, axis=1) / radius
        size = 3 * cloud[rows].scales.max(1) / finest
        growth = np.fmax(np.fmax(remoteness, size), 1)
        return np.asarray(np.floor(np.log2(np.fmin(growth, 2.0**40))), np.uint8)

    levels = np.concatenate(map_blocks(level_of, len(cloud)))
    for level in np.unique(levels):
        keys = _cell_keys(cloud, centre, finest * 2.0 ** int(level))
        members = np.flatnonzero(levels == level)
        result[members] = _is_lonely(keys[members], *np.unique(keys, return_counts=True))
    return result


def _cell_keys(cloud: GaussianCloud, centre: NDArray[np.float32], side: float) -> NDArray[np.int64]:
    keys = allocate(len(cloud), np.int64)

    def fill(rows: slice) -> None:
        cells = np.floor((packed(cloud.positions[rows]) - centre) / side)
        keys[rows] = np.fmin(np.fmax(cells, -1e6), 1e6).astype(np.int64) @ _AXIS_STRIDES

    map_blocks(fill, len(cloud))
    return keys


def _is_lonely(
    keys: NDArray[np.int64], cells: NDArray[np.int64], counts: NDArray[np.intp]
) -> NDArray[np.bool_]:
    company = np.zeros(len(cells), np.int64)
    for step in _AROUND:
        found = np.searchsorted(cells, cells + step).clip(max=len(cells) - 1)
        company += counts[found] * (cells[found] == cells + step)
    return np.asarray(company[np.searchsorted(cells, keys)] < _COMPANY)
