"""Nearest neighbours in tens of dimensions, searched within the cells of a partition.

A search compares only the leading principal components, which hold most of the distance. The few
closest candidates are then measured in full. A GPU, if there is one, measures them all in full.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import neighbor_kernels as kernels
from convertkit.codecs.neighbor_kernels import Floats, Indices
from convertkit.runtime import allocate, map_blocks
from convertkit.runtime.lanes import WIDTH

COARSE_DIMENSIONS = 9
"""The number of principal components in which cells are laid out."""

_SAMPLES_PER_CELL = 16
_BASIS_SAMPLE = 4096
_NO_WEIGHTS = np.empty(0, np.float32)


class Search(Protocol):
    """Exact nearest neighbours on another device than the CPU. `Context.with_search` gives one."""

    def __call__(
        self,
        points: Floats,
        centers: Floats,
        runs: Sequence[tuple[int, Indices]],
        lightness: Floats | None = None,
    ) -> tuple[Indices, Floats]:
        """For each point, the row of its nearest centre and the squared distance to it.

        `points` (n, W) and `centers` (k, W) are finite, and W is a multiple of 16. The points come
        in consecutive `runs`, each a number of points and the centres that those may choose from.
        Given `lightness` (n,), the centres are the points themselves: none chooses itself, and a
        squared distance is divided by the two points' summed lightness.
        """


class Points(NamedTuple):
    full: Floats
    """(n, W): the coordinates, then zeros, then a 1, so that a weighted sum holds its weight."""
    heads: Floats
    """(n, H): the leading principal components. W and H are multiples of 16."""

    def at(self, rows: Indices) -> "Points":
        return Points(self.full.take(rows, 0), self.heads.take(rows, 0))


def padded(values: Floats, rows: Indices) -> Floats:
    """`Points.full` for some rows of an (N, A, B) array."""
    full = _room_for(values, rows)
    kernels.gather(values, rows, full)
    return full


def padded_on_threads(values: Floats, rows: Indices) -> Floats:
    full = _room_for(values, rows)
    map_blocks(lambda part: kernels.gather(values, rows[part], full[part]), len(rows), size=4096)
    return full


def _room_for(values: Floats, rows: Indices) -> Floats:
    width = (values.shape[1] * values.shape[2] // WIDTH + 1) * WIDTH
    return np.empty((len(rows), width), np.float32)


@dataclass(frozen=True)
class Space:
    """The principal axes of a set of points."""

    basis: Floats
    """(W, H): orthonormal columns, the widest spread first, and zeros after `dimensions`."""
    dimensions: int
    search: Search | None = None
    """What searches among these points in place of the CPU."""

    @classmethod
    def fit(
        cls, values: Floats, most: int, rng: np.random.Generator, search: Search | None = None
    ) -> "Space":
        size, count = values[0].size, min(len(values), _BASIS_SAMPLE)
        sample = padded(values, rng.choice(len(values), count, replace=False))
        basis = np.zeros((sample.shape[1], -(-min(most, size) // WIDTH) * WIDTH), np.float32)
        sample = sample[:, :size]
        # Lengths are limited, so that a wild point cannot claim a direction.
        lengths = np.linalg.norm(sample, axis=1) + np.float32(1e-20)
        tame = sample * np.minimum(1, 3 * np.sort(lengths)[count // 2] / lengths)[:, None]
        axes = np.linalg.eigh(tame.T @ tame)[1][:, ::-1][:, :most]
        basis[:size, : axes.shape[1]] = axes
        return cls(basis, axes.shape[1], search)

    @property
    def coarse(self) -> int:
        return min(self.dimensions, COARSE_DIMENSIONS)

    def points(self, full: Floats) -> Points:
        return Points(full, full @ self.basis)


def nearest(points: Points, centers: Points, dimensions: int, tries: int) -> tuple[Indices, Floats]:
    """For each point, its nearest centre and the squared distance to it.

    Of the centres that are closest in the first `dimensions`, up to `tries` are measured in full.
    """
    found, costs = np.empty(len(points.full), np.intp), np.empty(len(points.full), np.float32)
    kernels.search(
        *points, *centers, _NO_WEIGHTS, np.array([len(found)]), dimensions, tries, found, costs
    )
    return found, costs


def cheapest_merges(
    clusters: Points, weights: Floats, sizes: list[int], dimensions: int, tries: int
) -> tuple[Indices, Floats]:
    """For each cluster, the other in its run whose merger adds least error, and that error.

    The clusters come in consecutive runs of these `sizes`, each at least 2.
    """
    found, costs = np.empty(len(weights), np.intp), np.empty(len(weights), np.float32)
    kernels.search(
        *clusters,
        *clusters,
        np.reciprocal(weights),
        np.array(sizes),
        dimensions,
        tries,
        found,
        costs,
    )
    return found, costs


def weighted_sums(full: Floats, weights: Floats, labels: Indices, count: int) -> Floats:
    """(count, W): for each label, the weighted sum of its points, which ends in their weight."""
    sums = np.zeros((count, full.shape[1]), np.float32)
    kernels.accumulate(full, weights, labels, sums)
    return sums


def fit_pivots(sample: Points, cells: int, space: Space) -> Points:
    """The centres of up to `cells` cells, by two of Lloyd's iterations on a shuffled sample."""
    pivots, ones = (
        sample.at(np.arange(min(cells, len(sample.full)))),
        np.ones(len(sample.full), "f4"),
    )
    for _ in range(2):
        labels = locate(sample, pivots, space)
        sums = weighted_sums(sample.full, ones, labels.astype(np.intp), cells)
        sums = sums[sums[:, -1] > 0]
        pivots = space.points(sums / sums[:, -1:])
    return pivots


def pivot_sample(count: int, cells: int, rng: np.random.Generator) -> Indices:
    """The rows on which `fit_pivots` should run."""
    return rng.choice(count, min(count, cells * _SAMPLES_PER_CELL), replace=False)


def locate(points: Points, pivots: Points, space: Space) -> NDArray[np.uint16]:
    """Each point's cell: the pivot that is nearest in the coarse dimensions."""
    if space.search:
        # What the points have beyond those dimensions adds the same to every distance.
        coarse = pivots.heads[:, :WIDTH] * (np.arange(WIDTH) < space.coarse)
        everyone = [(len(points.full), np.arange(len(coarse)))]
        return space.search(points.heads[:, :WIDTH], coarse, everyone)[0].astype(np.uint16)
    cells = allocate(len(points.full), np.uint16)

    def locate_block(rows: slice) -> None:
        block = Points(points.full[rows], points.heads[rows])
        cells[rows], _ = nearest(block, pivots, space.coarse, 1)

    map_blocks(locate_block, len(cells), size=8192)
    return cells


def members(cells: NDArray[np.uint16], most: int) -> list[tuple[int, Indices]]:
    """Each cell with its points, cut into even runs of at most `most`."""
    order, runs, start = np.argsort(cells, kind="stable"), [], 0
    for cell, size in enumerate(np.bincount(cells).tolist()):
        parts = -(-size // most)
        for part in range(parts):
            runs.append(
                (cell, order[start + size * part // parts : start + size * (part + 1) // parts])
            )
        start += size
    return runs
