"""Finds the voxels that splats make solid, one tile of the grid at a time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.maths import quaternions
from convertkit.runtime import allocate, blocks, take_rows, thread_map
from convertkit_plugins.collision.grid import Doubles, Grid
from convertkit_plugins.collision.kernels import TILE, accumulate, list_tiles
from convertkit_plugins.collision.tree import MOST_NODES, too_many_nodes
from convertkit_plugins.collision.voxels import BLOCK, STEPS, Ints, Voxels, cells_of, cleaned

_XZY = [0, 2, 1]
_THINNEST = 1e-4
"""In voxels: the σ that stands for a flat axis."""
_NEGLIGIBLE = 1e-3
"""A splat is followed outward until it adds this share of what makes a voxel solid."""
_SPARE_PAIRS = 1 << 25
"""How often splats may reach into a tile, beyond the eight tiles that a small one can touch."""
_TILES_AT_ONCE = 128
_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class _Splats:
    cloud: GaussianCloud
    grid: Grid
    threshold: float
    """The sum of densities at which a voxel is solid."""

    def table(self, rows: NDArray[np.integer]) -> Doubles:
        """(N, 14), as kernels.py describes it."""
        part, grid = self.cloud[rows], self.grid
        sigmas = np.maximum(part.scales.astype(np.float64) * grid.voxels_per_unit, _THINNEST)
        turned = quaternions.to_matrices(part.rotations).transpose(1, 2, 0)
        axes = np.tensordot(grid.to_engine.orthogonal[_XZY], turned, 1) * sigmas.T
        table = np.empty((14, len(part)))
        table[:3] = grid.from_engine(grid.to_engine.apply(part.positions)).T[_XZY]
        table[3:6] = 3 * np.abs(axes).sum(1)
        # Gram–Schmidt on the axes: forming the covariance would lose a flat splat's thickness.
        x, z, y = axes
        table[6] = a = np.sqrt((x * x).sum(0))
        table[7] = b = (z * x).sum(0) / a
        z = z - b / a * x
        table[8] = c = np.sqrt((z * z).sum(0))
        table[9], table[10] = (y * x).sum(0) / a, (y * z).sum(0) / c
        table[11], table[12] = sigmas.prod(1) / (a * c), part.alphas
        table[13] = np.sqrt(2 * np.log(np.maximum(table[12] / (_NEGLIGIBLE * self.threshold), 1)))
        return np.ascontiguousarray(table.T)


@dataclass(frozen=True)
class _Tiles:
    """The splats `rows[firsts[i] : firsts[i + 1]]` may reach the tile whose key is `keys[i]`."""

    keys: Ints
    firsts: Ints
    rows: NDArray[np.uint32]


def voxelize(
    cloud: GaussianCloud, kept: NDArray[np.bool_], grid: Grid, opacity: float
) -> tuple[Voxels, Doubles]:
    """The solid voxels, and the two corners (2, 3) of the box around the splats, in voxels."""
    shapes = cloud.limited_to_sh_degree(0).replace(extras={})
    splats = _Splats(shapes, grid, -math.log1p(-opacity))
    tiles, corners = _sort_into_tiles(splats, kept)
    _refuse_too_many_blocks(splats, tiles)
    count = len(tiles.keys)
    by_work = tiles.firsts.searchsorted(np.arange(0, len(tiles.rows), _PAIRS_AT_ONCE))
    cuts = np.union1d(np.arange(0, count, _TILES_AT_ONCE), by_work[by_work < count])
    groups = np.split(np.arange(count), cuts[1:])
    runs = Voxels.joined(thread_map(lambda group: _solid(splats, tiles, group), groups, "voxels"))
    # The tiles' runs are out of order, and those of one column may touch. Cleaning joins them.
    runs.starts.sort()
    runs.ends.sort()
    return cleaned(runs), corners


def _sort_into_tiles(splats: _Splats, kept: NDArray[np.bool_]) -> tuple[_Tiles, Doubles]:
    most = 8 * len(kept) + _SPARE_PAIRS

    def refuse_past(count: int, limit: int) -> None:
        if count > limit:
            raise splats.grid.too_fine("the splats are spread over too many voxels", 4)

    def list_pairs(block: slice) -> tuple[Ints, NDArray[np.uint32], Doubles]:
        chosen = block.start + np.flatnonzero(kept[block])
        table, limit = splats.table(chosen), 8 * len(chosen) + _SPARE_PAIRS
        tiles, rows = np.empty((2, 2 * len(chosen)), np.int64)
        refuse_past(count := list_tiles(table, limit, tiles, rows), limit)
        if count > len(tiles):
            tiles, rows = np.empty((2, count), np.int64)
            list_tiles(table, limit, tiles, rows)
        low = (table[:, :3] - table[:, 3:6]).min(0, initial=np.inf)
        high = (table[:, :3] + table[:, 3:6]).max(0, initial=-np.inf)
        return tiles[:count].copy(), chosen[rows[:count]].astype(np.uint32), np.stack([low, high])

    found, total = [], 0
    for each in thread_map(list_pairs, blocks(len(kept)), "sorting"):
        found.append(each)
        refuse_past(total := total + len(each[0]), most)
    keys = np.concatenate([each[0] for each in found], out=allocate(total, np.int64))
    rows = np.concatenate([each[1] for each in found], out=allocate(total, np.uint32))
    boxes = np.array([each[2] for each in found])[..., _XZY]
    found.clear()
    order = keys.argsort(kind="stable")
    keys = take_rows(keys, order)
    firsts = np.flatnonzero(np.append(total > 0, keys[1:] != keys[:-1]))
    tiles = _Tiles(keys[firsts], np.append(firsts, total), take_rows(rows, order))
    return tiles, np.stack([boxes[:, 0].min(0), boxes[:, 1].max(0)])


def _refuse_too_many_blocks(splats: _Splats, tiles: _Tiles) -> None:
    """Estimate from a few tiles whether the format can hold the result, before the long part."""
    count = len(tiles.keys)
    if count * (TILE // BLOCK) ** 3 <= MOST_NODES:
        return
    some = np.sort(np.random.default_rng(0).choice(count, min(count, 512), replace=False))
    solid = _solid(splats, tiles, some)
    solid = cleaned(Voxels.covered(solid.starts, solid.ends))
    mixed = solid.coarsened(BLOCK).count - solid.coarsened(BLOCK, full=True).count
    # The margin is for the estimate's error. The tree's own count decides the cases within it.
    if (estimate := mixed * count // len(some)) > 1.2 * MOST_NODES:
        raise too_many_nodes(splats.grid, estimate)


def _solid(splats: _Splats, tiles: _Tiles, chosen: NDArray[np.integer]) -> Voxels:
    """The runs of some tiles, tile by tile."""
    counts = tiles.firsts[chosen + 1] - tiles.firsts[chosen]
    ends, corners = np.cumsum(counts), TILE * tiles.keys[chosen]
    offsets = cells_of(corners)[:, _XZY]
    density, current = np.empty(TILE**3, np.float32), -1
    solid = np.zeros((len(chosen), TILE, TILE), np.uint32)
    for block in blocks(int(counts.sum())):
        pairs = np.arange(block.start, block.stop)
        owners = ends.searchsorted(pairs, "right").astype(np.int64)
        table = splats.table(tiles.rows[tiles.firsts[chosen[owners] + 1] - ends[owners] + pairs])
        table[:, :3] -= offsets[owners]
        accumulate(table, owners, current, splats.threshold, density, solid)
        current = int(owners[-1])

    tile, x, z = solid.nonzero()
    words = solid[tile, x, z].astype("<u8")
    changes = (words ^ words << 1).view(np.uint8).reshape(-1, 8)
    column, y = np.unpackbits(changes, axis=1, count=TILE + 1, bitorder="little").nonzero()
    edges = (corners[tile] + x * STEPS[0] + z * STEPS[2])[column] + y
    return Voxels(edges[0::2], edges[1::2])
