"""Merges a cloud's splats, from the smallest up, into a tree with one splat at its root.

Spark draws a node in place of its children once the node is about a pixel wide. So splats are
merged by size and distance alone: in each round, those that fit into the same cell of a grid become
one, and the next round's cells are wider.
"""

from itertools import count

import numpy as np

from convertkit import GaussianCloud
from convertkit.maths import harmonics, morton_order, quaternions
from convertkit.runtime import allocate, map_blocks, task
from convertkit_plugins.rad.encodings import Array

_CELL_GROWTH = 1.5
_MOST_CHILDREN = 8
_GROUPS_AT_ONCE = 8192
_LOG_SCALE_RANGE = (-30, 60)
"""Leaves count as being within this, so that areas are neither zero nor infinite."""
_PAIRS = np.triu_indices(3)
_CELL_HASH = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


class Tree:
    """The nodes are numbered as they are made: first the cloud's splats, and last the root."""

    def __init__(self, cloud: GaussianCloud) -> None:
        self.cloud = cloud
        self.count = len(cloud)
        most = 2 * len(cloud)
        self.centers = allocate((most, 3))
        self.sizes = allocate(most, np.float64)
        """Twice the root mean square of a node's σ."""
        self.parents = allocate(most, np.int64)
        self._covariances = allocate((most, 6), np.float64)
        self._weights = allocate(most, np.float64)
        """Opacity × area, summed over a node's leaves."""
        self.harmonics = allocate((most, 3, 1 + harmonics.REST_COUNTS[cloud.sh_degree]))
        """The constant one, then `sh_rest`."""
        map_blocks(self._add_leaves, len(cloud))
        self._merge_in_rounds()

    def shapes(self, nodes: Array) -> tuple[Array, Array, Array]:
        """The ln σ, rotation and opacity of each node. A merged one's opacity may exceed 1."""
        log_scales, rotations = np.empty((len(nodes), 3)), np.empty((len(nodes), 4), np.float32)
        alphas, is_leaf = np.empty(len(nodes)), nodes < len(self.cloud)
        leaves, merged = self.cloud.limited_to_sh_degree(0)[nodes[is_leaf]], nodes[~is_leaf]
        log_scales[is_leaf], rotations[is_leaf] = leaves.log_scales, leaves.rotations
        alphas[is_leaf] = leaves.alphas
        matrices = np.zeros((len(merged), 3, 3))
        matrices[:, _PAIRS[0], _PAIRS[1]] = self._covariances[merged]
        variances, axes = np.linalg.eigh(matrices, "U")
        variances = np.maximum(variances, 1e-6 * variances[:, 2:])
        axes[:, :, 2] = np.cross(axes[:, :, 0], axes[:, :, 1])
        log_scales[~is_leaf] = np.log(variances) / 2
        rotations[~is_leaf] = quaternions.from_matrices(axes)
        alphas[~is_leaf] = self._weights[merged] / _areas(variances)
        return log_scales, rotations, alphas

    def _add_leaves(self, rows: slice) -> None:
        block = self.cloud[rows]
        scales = np.exp(block.log_scales.clip(*_LOG_SCALE_RANGE), dtype=np.float64)
        axes = quaternions.to_matrices(block.rotations) * scales[:, None, :]
        self.centers[rows] = block.positions
        self._covariances[rows] = (axes @ axes.transpose(0, 2, 1))[:, _PAIRS[0], _PAIRS[1]]
        self._weights[rows] = np.maximum(block.alphas, 1e-9) * _areas(scales**2)
        self.harmonics[rows, :, 0], self.harmonics[rows, :, 1:] = block.sh_dc, block.sh_rest
        self._measure(rows)

    def _measure(self, rows: slice) -> None:
        self.sizes[rows] = 2 * np.sqrt(self._covariances[rows][:, [0, 3, 5]].mean(1))

    def _merge_in_rounds(self) -> None:
        unmerged = morton_order(self.cloud.positions)
        cell = float(np.quantile(self.sizes[: self.count], 0.02))
        with task("building levels of detail", len(unmerged) - 1) as advance:
            for turn in count():
                if (before := len(unmerged)) == 1:
                    break
                # The grid is shifted each round, so that it parts different neighbours.
                unmerged = self._merge_cells(unmerged, cell, turn * 0.618 % 1)
                advance(before - len(unmerged))
                cell *= _CELL_GROWTH

    def _merge_cells(self, unmerged: Array, cell: float, shift: float) -> Array:
        """The nodes that are left without a parent. A new one takes its first child's place."""
        places = np.flatnonzero(self.sizes[unmerged] <= cell)
        keys = np.empty(len(places), np.uint64)

        def find_cells(rows: slice) -> None:
            cells = np.floor(self.centers[unmerged[places[rows]]] / np.float64(cell) + shift)
            bits = (cells + 0.5).view(np.uint64)
            mixed = (bits ^ bits >> np.uint64(32)) * _CELL_HASH
            keys[rows] = (mixed ^ mixed >> np.uint64(29)).sum(1)

        map_blocks(find_cells, len(places))
        order = keys.argsort(kind="stable")
        places, sizes = places[order], _group_sizes(keys[order])
        places, sizes = places[np.repeat(sizes > 1, sizes)], sizes[sizes > 1]
        children, starts = unmerged[places], np.append(0, sizes.cumsum())

        def add_parents(groups: slice) -> None:
            rows = slice(self.count + groups.start, self.count + groups.stop)
            self._merge(children[starts[groups.start] : starts[groups.stop]], sizes[groups], rows)

        map_blocks(add_parents, len(sizes), size=_GROUPS_AT_ONCE)
        unmerged[places] = -1
        unmerged[places[starts[:-1]]] = self.count + np.arange(len(sizes))
        self.count += len(sizes)
        return np.asarray(unmerged[unmerged >= 0])

    def _merge(self, children: Array, sizes: Array, rows: slice) -> None:
        """Make `rows` the parents of runs of `children`, with the same moments and mean colour."""
        starts, group = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        self.parents[children] = rows.start + group
        self._weights[rows] = weights = np.add.reduceat(self._weights[children], starts)
        shares = (self._weights[children] / weights[group])[:, None]
        self.centers[rows] = centers = np.add.reduceat(shares * self.centers[children], starts)
        gaps = self.centers[children] - centers[group]
        spreads = self._covariances[children] + gaps[:, _PAIRS[0]] * gaps[:, _PAIRS[1]]
        self._covariances[rows] = np.add.reduceat(shares * spreads, starts)
        shared = shares[:, None].astype(np.float32) * self.harmonics[children]
        self.harmonics[rows] = np.add.reduceat(shared, starts)
        self._measure(rows)


def _group_sizes(keys: Array) -> Array:
    """The lengths of the runs of equal keys, with long runs cut into several."""
    places, is_first = np.arange(len(keys)), np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    in_run = places - np.maximum.accumulate(places * is_first)
    return np.diff(np.flatnonzero(in_run % _MOST_CHILDREN == 0), append=len(keys))


def _areas(variances: Array) -> Array:
    """The root mean square of the area that a Gaussian shows, up to a constant factor."""
    return np.asarray(np.sqrt((variances * np.roll(variances, 1, 1)).sum(1)))
