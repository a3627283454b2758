"""Packs voxels into PlayCanvas's octree, as spec/voxels.md describes it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import UnsupportedError
from convertkit.runtime import map_blocks
from convertkit_plugins.collision.grid import Grid
from convertkit_plugins.collision.voxels import BLOCK, Box, Ints, Voxels, keys_of

MOST_NODES = 1 << 24
"""An index has 24 bits."""
_SOLID = 0xFF000000
_OCTANTS = keys_of(np.indices((2, 2, 2)).reshape(3, -1).T[:, ::-1])
_IN_BLOCK = keys_of(np.indices((BLOCK,) * 3).reshape(3, -1).T[:, ::-1])


class Tree(NamedTuple):
    depth: int
    nodes: NDArray[np.uint32]
    interior_count: int
    leaves: NDArray[np.uint8]
    """(N, 8): the 64 bits of each mixed block."""


def too_many_nodes(grid: Grid, count: int) -> UnsupportedError:
    why = f"the tree would have about {count:,} nodes, and the format allows {MOST_NODES:,}"
    return grid.too_fine(why, 2 * (count / MOST_NODES) ** 0.5)


def build_tree(solid: Voxels, box: Box, grid: Grid) -> Tree:
    """The tree whose root starts at the low corner of `box`, which holds all of `solid`."""
    solid = solid.by_slabs(lambda part: part.moved(-int(keys_of(box.low))))
    depth = max(1, int(box.size.max() // BLOCK - 1).bit_length())
    touched, full = [solid.coarsened(BLOCK)], [solid.coarsened(BLOCK, full=True)]
    for _ in range(depth):
        touched.append(touched[-1].coarsened(2))
        full.append(full[-1].coarsened(2, full=True))

    levels, count, cubes = [], 0, np.zeros(1, np.int64)
    for level in range(depth, -1, -1):
        if (count := count + len(cubes)) > MOST_NODES:
            raise too_many_nodes(grid, count * 4**level)
        levels.append(words := np.full(len(cubes), _SOLID, "<u4"))
        is_mixed = ~full[level].contains(cubes)
        cubes = cubes[is_mixed]
        if level:
            flags, cubes = _children(cubes, touched[level - 1])
            sizes = np.bitwise_count(flags).astype(np.int64)
            words[is_mixed] = flags.astype(np.int64) << 24 | count + np.cumsum(sizes) - sizes
        else:
            words[is_mixed] = np.arange(len(cubes))
    nodes = np.concatenate(levels)
    interior_count = int(np.count_nonzero(nodes != _SOLID)) - len(cubes)
    return Tree(depth, nodes, interior_count, _bits(solid, BLOCK * cubes, _IN_BLOCK))


def _children(parents: Ints, touched: Voxels) -> tuple[NDArray[np.uint8], Ints]:
    """Each parent's flags of the octants that are present, and the keys of those octants."""
    flags = _bits(touched, 2 * parents, _OCTANTS)
    parent, octant = np.unpackbits(flags, axis=1, bitorder="little").nonzero()
    return flags[:, 0], 2 * parents[parent] + _OCTANTS[octant]


def _bits(voxels: Voxels, corners: Ints, offsets: Ints) -> NDArray[np.uint8]:
    """For each corner, a bit for each offset from it: whether that voxel is in the set."""
    bits = np.empty((len(corners), len(offsets) // 8), np.uint8)
    order = corners.argsort()  # Searches for rising keys stay in the cache.

    def look_up(rows: slice) -> None:
        found = voxels.contains(offsets[:, None] + corners[order[rows]])
        bits[order[rows]] = np.packbits(found.T, axis=1, bitorder="little")

    map_blocks(look_up, len(corners))
    return bits
