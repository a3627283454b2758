"""Weighted vector quantisation with tens of thousands of entries, in seconds.

With only a few points to an entry, Lloyd's iterations barely move from where they start. So the
entries are built from the bottom up, by merging the clusters that cost least to merge (Ward's
rule), and Lloyd's iterations only polish them.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import neighbors, ward
from convertkit.codecs.neighbor_kernels import Floats, Indices, accumulate, assign
from convertkit.codecs.neighbors import Centers, Search, Space
from convertkit.runtime import NARROW_ROWS, allocate, blocks, map_blocks, task, thread_map

__all__ = ["Palette", "Search", "fit_palette", "palette_seconds"]

_SEEDS_PER_ENTRY, _SEEDS_PER_ENTRY_WHEN_FAST = 3.4, 2.5
_LEAST_SEEDS = 1 << 17
"""However few the entries, a sample may have this many seeds."""
_SURE_SEEDS = 1024
"""However high the price, a sample has about this many, so that it is never empty."""
_NEGLIGIBLE = 0.5
"""A point whose error is below this share of an entry's price need not be a seed."""
_WORTH_SAMPLING = 0.8
"""Taking a sample pays only if it has less than this share of the points."""
_SETTLED = 4
"""With no more seeds than this to an entry, Lloyd's iterations would move hardly any of them."""
_MOST_CELLS = 512
_SEARCH_DIMENSIONS = 12
_BREADTH = 512
"""How many entries, at least, each point is compared with."""
_RUN = 1 << 15
_GPU_BATCH = 1 << 18
"""How many points a GPU is given at once."""

_Run: TypeAlias = tuple[Indices, Indices]
"""Some points of one cell, and the entries that they choose from."""


class Palette(NamedTuple):
    entries: Floats
    """(K, D); each is used."""
    weights: Floats
    """(K,): the summed weight of each entry's points."""
    labels: NDArray[np.uint32]
    """(N,): each point's entry."""


def fit_palette(
    points: Floats,
    weights: Floats,
    most: int,
    error: float = 0,
    *,
    price: float = 0,
    fast: bool = False,
    uneven: bool = False,
    search: Search | None = None,
) -> Palette:
    """The fewest entries, up to `most`, for a weighted mean squared distance of about `error`.

    `points` is finite (N, ...), and is read in blocks; `weights` (N,) are positive. A small set
    of points gets a wider search and more iterations, unless the palette is to be made `fast`.
    An entry that saves less than `price` of weighted squared distance is left out in any case.
    Weights that are very `uneven` get a wider search for clusters to merge.
    With a `search`, a GPU finds the neighbours, and the palette is another but equally good one.
    """
    rng = np.random.default_rng(0)
    count, values = len(points), _as_three_axes(points)
    weights = np.ascontiguousarray(weights, np.float32)
    effort = 1 if fast else int(np.clip(250_000 // count, 1, 4))
    size = int(most * (_SEEDS_PER_ENTRY_WHEN_FAST if fast else _SEEDS_PER_ENTRY))
    size, budget = max(size, _LEAST_SEEDS), error * float(weights.sum(dtype=np.float64))
    with task("building the palette", 3) as advance:
        space = Space.fit(values, _SEARCH_DIMENSIONS * effort**2, rng)
        negligible = _NEGLIGIBLE * price
        is_sampled = count > size or _share_above(values, weights, negligible) < _WORTH_SAMPLING
        cells = _Cells.of(values, space, rng) if is_sampled else None
        rows, shares = np.arange(0 if cells else count), weights
        if cells:
            rows, shares = _seeds(weights, cells.distances, size, negligible)
        advance(1)
        seeds = neighbors.table_of(values, rows)
        table, totals, homes = ward.merge(
            seeds, shares, most, budget, price, space, max(effort, 1 + uneven), rng
        )
        advance(1)
        settled = len(rows) <= _SETTLED * len(table)
        if settled and not cells:
            return Palette(table[:, : space.size].copy(), totals.copy(), homes.astype(np.uint32))
        cells, labels = cells or _Cells.of(values, space, rng), allocate(count, np.uint32)
        members = cells.members(without=rows if settled else rows[:0])
        # The fewer the entries, the more Lloyd's iterations gain and the less they cost.
        iterations = int(np.clip(4 * effort * 256 // len(table), min(effort, 2), 2 if fast else 8))
        for _ in range(1 if settled else iterations):
            entries, breadth = space.centers(table), _BREADTH * min(effort, 2)
            around = neighbors.surroundings(entries, cells.pivots, space, breadth)
            runs = [(points, around[cell]) for cell, points in members]
            sums = _label(values, weights, entries, runs, space, search, labels)
            if settled:
                labels[rows] = homes
                _add_seeds(values, weights, rows, homes, sums)
            table, totals = neighbors.means(_without_unused(sums, labels))
    return Palette(table[:, : space.size].copy(), totals, labels)


def palette_seconds(points: Floats) -> float:
    """Roughly how long two cores take over the part of `fit_palette` that a GPU can do."""
    return 2e-9 * points.size


def _as_three_axes(points: Floats) -> Floats:
    """(N, 1, D) where that needs no copy, since long rows are gathered faster; else (N, A, B)."""
    points = np.asarray(points, np.float32)
    if points.ndim == 3 and not points[0].flags.c_contiguous:
        return points
    return points.reshape(len(points), 1, -1)


class _Cells(NamedTuple):
    pivots: Centers
    homes: NDArray[np.uint16]
    distances: Floats
    """Each point's, squared, from the pivot of its cell."""

    @classmethod
    def of(cls, values: Floats, space: Space, rng: np.random.Generator) -> "_Cells":
        pivots = neighbors.fit_pivots(values, min(_MOST_CELLS, len(values) // 768 + 1), space, rng)
        return cls(pivots, *neighbors.locate(values, pivots, space))

    def members(self, without: Indices) -> list[tuple[int, Indices]]:
        """Each is a cell, and some of its points. The rows `without` leave their cells."""
        self.homes[without] = count = len(self.pivots.table)
        order, bounds = neighbors.members(self.homes, count + 1, _RUN)
        cells = self.homes[order[bounds[:-1]]].tolist()
        runs = zip(cells, pairwise(bounds.tolist()), strict=True)
        return [(cell, order[start:end]) for cell, (start, end) in runs if cell < count]


def _share_above(values: Floats, weights: Floats, least: float) -> float:
    """At most about this share of the points is in a sample of `_seeds` that has this `least`."""
    step = len(values) // 1024 + 1
    importance = weights[::step] * np.square(values[::step], dtype=np.float64).sum((1, 2))
    share = float(np.minimum(importance / least, 1).mean()) if least else 1
    return max(share, 8 * _SURE_SEEDS / len(values))


def _seeds(weights: Floats, distances: Floats, size: int, least: float) -> tuple[Indices, Floats]:
    """Up to about `size` rows, weighted to stand for all, with every heavy or unusual point.

    A point whose weighted distance is below `least` is only there by chance, whatever the size.
    """
    step = len(weights) // (1 << 16) + 1
    floor = np.float32(0.1 * np.sort(distances[::step])[len(distances) // step // 2] + 1e-12)

    def rated(rows: slice) -> tuple[Floats, Floats]:
        importance = weights[rows] * (distances[rows] + floor)
        luck = np.random.default_rng(rows.start).random(len(importance), np.float32)
        return importance, np.asarray(importance / (1 - luck), np.float32)

    def chosen(rows: slice) -> tuple[Indices, Floats]:
        importance, priority = rated(rows)
        found = np.flatnonzero(priority >= threshold)
        return found + rows.start, weights[rows][found] * np.fmax(1, threshold / importance[found])

    ranked = np.sort(rated(slice(0, None, step))[1])
    threshold = max(ranked[-size // step :][0], min(least, ranked[-_SURE_SEEDS:][0]))
    rows, row_weights = zip(*map_blocks(chosen, len(weights), size=NARROW_ROWS), strict=True)
    return np.concatenate(rows), np.concatenate(row_weights)


def _label(
    values: Floats,
    weights: Floats,
    entries: Centers,
    runs: list[_Run],
    space: Space,
    search: Search | None,
    labels: NDArray[np.uint32],
) -> Floats:
    """Label each point of the runs with its nearest entry, and give the entries' weighted sums."""
    sums = np.zeros(entries.table.shape, np.float32)

    def label(run: _Run) -> tuple[Indices, Floats]:
        rows, offered = run
        own = np.zeros((len(offered), len(space.basis)), np.float32)
        assign(values, rows, weights, space.basis, space.dimensions, *entries, offered, labels, own)
        return offered, own

    if search:
        for batch in _batches(runs):
            rows = np.concatenate([members for members, _ in batch])
            table = neighbors.table_of(values, rows)
            choices = [(len(members), offered) for members, offered in batch]
            labels[rows] = found = search(table, entries.table, choices)[0]
            accumulate(table, weights[rows], found, sums)
    else:
        for offered, own in thread_map(label, runs):
            accumulate(own, np.ones(len(offered), np.float32), offered, sums)
    return sums


def _add_seeds(
    values: Floats, weights: Floats, rows: Indices, homes: Indices, sums: Floats
) -> None:
    """With their own weights, not those for which they stood in the sample."""
    for part in blocks(len(rows)):
        accumulate(neighbors.table_of(values, rows[part]), weights[rows[part]], homes[part], sums)


def _batches(runs: list[_Run]) -> Iterator[list[_Run]]:
    """Consecutive runs, with about as many points as a GPU is given at once."""
    start = points = 0
    for end, (rows, _) in enumerate(runs, 1):
        points += len(rows)
        if points >= _GPU_BATCH or end == len(runs):
            yield runs[start:end]
            start, points = end, 0


def _without_unused(sums: Floats, labels: NDArray[np.uint32]) -> Floats:
    """Drops the entries that have no points, and renumbers the labels to match."""
    if (used := sums[:, -1] > 0).all():
        return sums
    numbers = (np.cumsum(used) - 1).astype(np.uint32)

    def renumber(rows: slice) -> None:
        labels[rows] = numbers.take(labels[rows])

    map_blocks(renumber, len(labels), size=NARROW_ROWS)
    return sums[used]
