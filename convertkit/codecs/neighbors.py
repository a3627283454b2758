"""Nearest neighbours in tens of dimensions, searched within the cells of a partition.

A search compares only the leading principal components, which hold most of the distance. Sixteen
close candidates are then measured in full. A GPU, if there is one, measures them all in full.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import neighbor_kernels as kernels
from convertkit.codecs.neighbor_kernels import Floats, Indices
from convertkit.maths.grouping import grouped
from convertkit.runtime import allocate, map_blocks
from convertkit.runtime.lanes import WIDTH

COARSE_DIMENSIONS = 9
"""The number of principal components in which cells are laid out."""

_SAMPLES_PER_CELL = 16
_BASIS_SAMPLE = 4096
_RANKED = 4096
"""About how many entries are ranked to find how far a cell's surroundings reach."""
_WIDEST = 4096
"""About the most entries that surround a cell."""


class Search(Protocol):
    """Exact nearest neighbours on another device than the CPU. `Context.with_search` gives one."""

    def __call__(
        self,
        points: Floats,
        centers: Floats,
        runs: Sequence[tuple[int, Indices]],
    ) -> tuple[Indices, Floats]:
        """For each point, the row of its nearest centre and the squared distance to it.

        `points` (n, W) and `centers` (k, W) are finite, and W is a multiple of 16. The points come
        in consecutive `runs`, each a number of points and the centres that those may choose from.
        """


class Centers(NamedTuple):
    table: Floats
    """(n, W): the coordinates, then zeros, then a 1, so that a weighted sum holds its weight."""
    heads: Floats
    """(n, H): the leading principal components. W and H are multiples of 16."""


def table_of(values: Floats, rows: Indices) -> Floats:
    """`Centers.table` for some rows of an (N, A, B) array."""
    width = (values.shape[1] * values.shape[2] // WIDTH + 1) * WIDTH
    table = np.empty((len(rows), width), np.float32)
    map_blocks(lambda part: kernels.gather(values, rows[part], table[part]), len(rows))
    return table


def means(sums: Floats) -> tuple[Floats, Floats]:
    """Turns a table of weighted sums into that of their means, and gives their weights too."""
    weights = sums[:, -1].copy()
    map_blocks(lambda rows: np.divide(sums[rows], weights[rows, None], out=sums[rows]), len(sums))
    return sums, weights


def weighted_sums(table: Floats, weights: Floats, labels: Indices, count: int) -> Floats:
    """(count, W): for each label, the weighted sum of its points, which ends in their weight."""
    sums = np.zeros((count, table.shape[1]), np.float32)
    kernels.accumulate(table, weights, labels, sums)
    return sums


class Space(NamedTuple):
    """The principal axes of a set of points."""

    basis: Floats
    """(W, H): orthonormal columns, the widest spread first, and zeros after `dimensions`."""
    size: int
    """The number of a point's coordinates."""
    dimensions: int

    @classmethod
    def fit(cls, values: Floats, most: int, rng: np.random.Generator) -> "Space":
        size, count = values[0].size, min(len(values), _BASIS_SAMPLE)
        sample = table_of(values, rng.choice(len(values), count, replace=False))
        basis = np.zeros((sample.shape[1], -(-min(most, size) // WIDTH) * WIDTH), np.float32)
        sample = sample[:, :size]
        # Lengths are limited, so that a wild point cannot claim a direction.
        lengths = np.linalg.norm(sample, axis=1) + np.float32(1e-20)
        tame = sample * np.minimum(1, 3 * np.sort(lengths)[count // 2] / lengths)[:, None]
        axes = np.linalg.eigh(tame.T @ tame)[1][:, ::-1][:, :most]
        basis[:size, : axes.shape[1]] = axes
        return cls(basis, size, axes.shape[1])

    @property
    def coarse(self) -> int:
        return min(self.dimensions, COARSE_DIMENSIONS)

    def centers(self, table: Floats) -> Centers:
        return Centers(table, table @ self.basis)

    def values(self, table: Floats) -> Floats:
        """A table's points as an (N, 1, B) view."""
        return table[:, None, : self.size]


def fit_pivots(values: Floats, cells: int, space: Space, rng: np.random.Generator) -> Centers:
    """The centres of up to `cells` cells, by two of Lloyd's iterations on a sample."""
    count = min(len(values), cells * _SAMPLES_PER_CELL)
    sample = table_of(values, rng.choice(len(values), count, replace=False))
    pivots = space.centers(sample[:cells])
    for _ in range(2):
        labels, _ = locate(space.values(sample), pivots, space)
        sums = weighted_sums(sample, np.ones(count, np.float32), labels.astype(np.intp), cells)
        # A lone point is no pivot, or its distance from the pivot would not show how rare it is.
        pivots = space.centers(means(sums[sums[:, -1] >= min(2, sums[:, -1].max())])[0])
    return pivots


def locate(values: Floats, pivots: Centers, space: Space) -> tuple[NDArray[np.uint16], Floats]:
    """Each point's nearest pivot in the coarse dimensions, and its full squared distance."""
    cells, distances = allocate(len(values), np.uint16), allocate(len(values))
    offered, basis = np.arange(len(pivots.table)), space.basis[:, :WIDTH].copy()

    def locate_block(rows: slice) -> None:
        numbers = np.arange(rows.start, rows.stop)
        kernels.locate(
            values, numbers, basis, space.coarse, *pivots, offered, cells[rows], distances[rows]
        )

    map_blocks(locate_block, len(cells), size=int(np.clip(len(cells) // 64, 4096, 1 << 16)))
    return cells, distances


def members(cells: NDArray[np.uint16], count: int, most: int) -> tuple[Indices, Indices]:
    """The points in the order of their cells, and the bounds of even runs of at most `most`."""
    order, bounds = grouped(cells, count)
    sizes = np.diff(bounds)
    parts = -(-sizes // most)
    cell = np.repeat(np.arange(count), parts)
    part = np.arange(len(cell)) - (parts.cumsum() - parts)[cell]
    return order, np.append(bounds[cell] + sizes[cell] * part // parts[cell], len(cells))


def surroundings(entries: Centers, pivots: Centers, space: Space, breadth: int) -> list[Indices]:
    """For each cell, about `breadth` entries in and around it; more where entries are dense."""
    count, cells = len(entries.table), len(pivots.table)
    if count <= breadth:
        return [np.arange(count)] * cells
    homes, _ = locate(space.values(entries.table), pivots, space)
    centers, heads = pivots.heads[:, : space.coarse], entries.heads[:, : space.coarse]
    # `offsets - center @ head` ranks entries by how much farther they are from that centre than
    # from the centre of their own cell.
    offsets = np.einsum("kd,kd->k", heads, centers[homes]) - (centers**2).sum(1)[homes] / 2
    sizes = np.clip(2 * np.bincount(homes, minlength=cells), breadth, _WIDEST)
    step = count // _RANKED + 1
    sample = np.ascontiguousarray(heads[::step].T)

    def around(some: slice) -> list[Indices]:
        lanes = np.minimum(np.arange(some.start, some.start + WIDTH), cells - 1)
        # A limit that is found on a sample is far cheaper than an exact one.
        ranked = np.sort(offsets[::step] - centers[lanes] @ sample)
        places = np.minimum(sizes[lanes] // step, ranked.shape[1] - 1)
        found, counts = np.empty((WIDTH, 2 * _WIDEST), np.intp), np.zeros(WIDTH, np.intp)
        limits = ranked[np.arange(WIDTH), places]
        kernels.within(entries.heads, offsets, centers[lanes].T.copy(), limits, found, counts)
        # Where all scores are equal, none is below the limit, and any entries will do.
        return [
            row[:size].copy() if size else np.arange(breadth)
            for row, size in zip(found, counts, strict=True)
        ]

    return [each for some in map_blocks(around, cells, size=WIDTH) for each in some][:cells]
