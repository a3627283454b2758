"""Weighted vector quantisation with tens of thousands of entries, in seconds.

With only a few points to an entry, Lloyd's iterations barely move from where they start. So the
entries are built from the bottom up, by merging the clusters that cost least to merge (Ward's
rule), and Lloyd's iterations only polish them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import neighbors
from convertkit.codecs.neighbor_kernels import Floats, Indices, accumulate, merge_rows
from convertkit.codecs.neighbors import Points, Search, Space
from convertkit.runtime import allocate, blocks, map_blocks, take_rows, task, thread_map

__all__ = ["Palette", "Search", "fit_palette", "palette_seconds"]

_SEEDS_PER_ENTRY, _SEEDS_PER_ENTRY_WHEN_FAST = 3.25, 2.5
_LEAST_SEEDS = 1 << 17
_MOST_CELLS = 512
_SEARCH_DIMENSIONS = 12
_TRIES = 8
"""How many of the closest candidates are measured in all dimensions."""
_BREADTH = 512
"""How many entries, at least, each point is compared with."""
_CELL = 192
"""How many clusters, on average, are searched for a partner to merge with."""
_MOST_OVERWEIGHT = 4
_MERGES_PER_ROUND = 0.6
"""The share of clusters, cheapest first, that may merge before costs are worked out again."""
_RUN = 4096
_GPU_BATCH = 1 << 18
"""How many points a GPU is given at once."""


@dataclass(frozen=True)
class Palette:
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
    fast: bool = False,
    uneven: bool = False,
    search: Search | None = None,
) -> Palette:
    """The fewest entries, up to `most`, for a weighted mean squared distance of about `error`.

    `points` is finite (N, ...), and is read in blocks; `weights` (N,) are positive. A small set
    of points gets a wider search and more iterations, unless the palette is to be made `fast`.
    Weights that are very `uneven` need more rounds of merging, or the error is far exceeded.
    With a `search`, a GPU finds the neighbours, and the palette is another but equally good one.
    """
    rng = np.random.default_rng(0)
    count, values = len(points), _as_three_axes(points)
    weights = np.asarray(weights, np.float32)
    effort = 1 if fast else int(np.clip(250_000 // count, 1, 4))
    with task("building the palette", 3) as advance:
        space = Space.fit(values, _SEARCH_DIMENSIONS * effort**2, rng, search)
        cell_count = min(_MOST_CELLS, count // 256 + 1)
        sample = neighbors.padded(values, neighbors.pivot_sample(count, cell_count, rng))
        pivots = neighbors.fit_pivots(space.points(sample), cell_count, space)
        cells, distances = _locate(values, pivots, space)
        advance(1)
        size = max(
            _LEAST_SEEDS, int(most * (_SEEDS_PER_ENTRY_WHEN_FAST if fast else _SEEDS_PER_ENTRY))
        )
        rows, seed_weights = _importance_sample(weights, distances, size, rng)
        budget = error * float(weights.sum(dtype=np.float64))
        seeds = _gathered(values, rows, space)
        entries = _merge(seeds, seed_weights, most, budget, space, _CELL * effort, uneven, rng)
        advance(1)
        runs = neighbors.members(cells, _RUN)
        # The fewer the entries, the more Lloyd's iterations gain and the less they cost.
        iterations = int(np.clip(4 * effort * 256 // len(entries.full), min(effort, 2), 8))
        for _ in range(min(iterations, 2) if fast else iterations):
            breadth = _BREADTH * min(effort, 2)
            sums, labels = _lloyd(values, weights, entries, pivots, space, runs, breadth)
            entries = space.points(sums / sums[:, -1:])
    return Palette(entries.full[:, : values[0].size].copy(), sums[:, -1].copy(), labels)


def palette_seconds(points: Floats) -> float:
    """Roughly how long two cores take over `fit_palette`, for `Context.with_search`."""
    return 1e-6 * len(points) * (0.5 + points[:1].size / 90)


def _as_three_axes(points: Floats) -> Floats:
    """(N, 1, D) where that needs no copy, since long rows are gathered faster; else (N, A, B)."""
    points = np.asarray(points, np.float32)
    if points.ndim == 3 and not points[0].flags.c_contiguous:
        return points
    return points.reshape(len(points), 1, -1)


def _locate(values: Floats, pivots: Points, space: Space) -> tuple[NDArray[np.uint16], Floats]:
    """Each point's cell, and its squared distance from that cell's pivot."""
    cells, distances = allocate(len(values), np.uint16), allocate(len(values))

    def locate(rows: slice) -> None:
        block = space.points(neighbors.padded(values, np.arange(rows.start, rows.stop)))
        cells[rows], distances[rows] = neighbors.nearest(block, pivots, space.coarse, 1)

    if space.search:
        for rows in blocks(len(values), _GPU_BATCH):
            full = neighbors.padded_on_threads(values, np.arange(rows.start, rows.stop))
            everyone = [(len(full), np.arange(len(pivots.full)))]
            cells[rows], distances[rows] = space.search(full, pivots.full, everyone)
    else:
        map_blocks(locate, len(values), size=_RUN)
    return cells, distances


def _gathered(values: Floats, rows: Indices, space: Space) -> Points:
    points = Points(*(np.empty((len(rows), width), np.float32) for width in space.basis.shape))

    def gather(part: slice) -> None:
        points.full[part], points.heads[part] = space.points(neighbors.padded(values, rows[part]))

    map_blocks(gather, len(rows), size=4096)
    return points


def _importance_sample(
    weights: Floats, distances: Floats, size: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """A sample of rows, weighted to stand for all points. It has every heavy or unusual point."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights.copy()
    typical = np.sort(distances[::16])[len(distances) // 32]
    importance = weights * (distances + np.float32(0.1 * typical + 1e-12))
    priority = importance / (1 - rng.random(len(weights), np.float32))
    threshold = np.partition(priority, -size)[-size]
    rows = np.flatnonzero(priority >= threshold)
    return rows, weights[rows] * np.maximum(1, threshold / importance[rows])


def _merge(
    clusters: Points,
    weights: Floats,
    most: int,
    budget: float,
    space: Space,
    cell: int,
    uneven: bool,
    rng: np.random.Generator,
) -> Points:
    """Merge clusters until at most `most` are left and `budget` of weighted error is spent."""
    while (count := len(weights)) > 1 and (count > most or budget > 0):
        partners, costs = _cheapest_partners(clusters, weights, space, cell, rng)
        movers = _independent_movers(partners, costs)
        if uneven:
            movers = _without_bridges(movers, partners, weights)
        spent = np.cumsum(costs[movers], dtype=np.float64)
        wanted = max(count - most, int(spent.searchsorted(budget)))
        last = wanted < min(len(movers), count // 16 + 1)
        if not last:
            # The costliest merges wait for the next round, whose cells lie differently.
            wanted = max(1, (count - most) * 3 // 4, int(spent.searchsorted(0.75 * budget)))
        movers = movers[:wanted]
        budget -= float(costs[movers].sum(dtype=np.float64))
        count = merge_rows(*clusters, weights, movers, partners)
        clusters, weights = Points(clusters.full[:count], clusters.heads[:count]), weights[:count]
        if last:
            break
    return clusters


def _cheapest_partners(
    clusters: Points, weights: Floats, space: Space, cell: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """For each cluster, the one in its cell whose merger adds least error, and that error."""
    count, cell_count = len(weights), len(weights) // cell + 1
    sample = clusters.at(neighbors.pivot_sample(count, cell_count, rng))
    cells = neighbors.locate(clusters, neighbors.fit_pivots(sample, cell_count, space), space)
    # One that is alone in its cell waits for another round.
    partners, costs = np.roll(np.arange(count), 1), np.full(count, np.inf, np.float32)
    runs = [rows for _, rows in neighbors.members(cells, 2 * cell) if len(rows) > 1]

    def search(part: slice) -> None:
        rows, sizes = np.concatenate(runs[part]), list(map(len, runs[part]))
        found, costs[rows] = neighbors.cheapest_merges(
            clusters.at(rows), weights[rows], sizes, space.dimensions, _TRIES
        )
        partners[rows] = rows[found]

    if space.search and runs:
        rows = np.concatenate(runs)
        # The clusters go in their runs' order, so each run chooses from a stretch of them.
        stretches = np.split(np.arange(len(rows)), np.cumsum(list(map(len, runs)))[:-1])
        full, choices = take_rows(clusters.full, rows), [(len(each), each) for each in stretches]
        found, costs[rows] = space.search(full, full, choices, np.reciprocal(weights[rows]))
        partners[rows] = rows[found]
    else:
        map_blocks(search, len(runs), size=4096 // cell)
    return partners, costs


def _independent_movers(partners: Indices, costs: Floats) -> Indices:
    """The clusters that can join their partners in one round, cheapest first. No partner moves."""
    order = np.argsort(costs)[: int(_MERGES_PER_ROUND * len(costs)) + 1]
    rank = np.full(len(costs), len(costs))
    rank[order] = np.arange(len(order))
    moving = np.zeros(len(costs), bool)
    moving[order] = True
    # Of two that chose each other, the second stays.
    moving[order] &= (partners[partners[order]] != order) | (rank[order] < rank[partners[order]])
    free = order[moving[order] & ~moving[partners[order]]]
    return free if len(free) else order[:1]


def _without_bridges(movers: Indices, partners: Indices, weights: Floats) -> Indices:
    """Two heavy clusters may each be cheap to join to a light one, but not to each other.

    So only the first of the movers that far outweigh their partner goes to it in one round.
    """
    heavy = np.flatnonzero(weights[movers] > _MOST_OVERWEIGHT * weights[partners[movers]])
    _, firsts = np.unique(partners[movers[heavy]], return_index=True)
    return np.delete(movers, np.delete(heavy, firsts))


def _least(values: Floats, count: int) -> Indices:
    """Where about the `count` least values are. A cut found on a sample is far cheaper."""
    if len(values) <= count:
        return np.arange(len(values))
    cut = np.partition(values[::8], count // 8 - 1)[count // 8 - 1]
    return np.flatnonzero(values <= cut)[: 2 * count]


def _batches(runs: list[tuple[int, Indices]]) -> Iterator[list[tuple[int, Indices]]]:
    """Consecutive runs, with about as many points as a GPU is given at once."""
    start = points = 0
    for end, (_, rows) in enumerate(runs, 1):
        points += len(rows)
        if points >= _GPU_BATCH or end == len(runs):
            yield runs[start:end]
            start, points = end, 0


def _lloyd(
    values: Floats,
    weights: Floats,
    entries: Points,
    pivots: Points,
    space: Space,
    runs: list[tuple[int, Indices]],
    breadth: int,
) -> tuple[Floats, NDArray[np.uint32]]:
    """Give each point the nearest of the entries around its cell.

    Returns the weighted sum of the points of each entry that is used, and the points' labels.
    """
    homes = neighbors.locate(entries, pivots, space)
    centers = pivots.heads[:, : space.coarse]
    coarse = np.ascontiguousarray(entries.heads[:, : space.coarse].T)
    # `offsets - center @ coarse` ranks entries by how much farther they are from that centre than
    # from the centre of their own cell.
    offsets = np.einsum("dk,kd->k", coarse, centers[homes]) - (centers**2).sum(1)[homes] / 2
    residents = np.bincount(homes, minlength=len(centers))
    labels = allocate(len(values), np.uint32)

    def entries_around(cell: int) -> Indices:
        size = min(max(2 * int(residents[cell]), breadth), 4 * breadth)
        return _least(offsets - centers[cell] @ coarse, size)

    def assign(run: tuple[int, Indices]) -> tuple[Indices, Floats]:
        cell, rows = run
        around = entries_around(cell)
        block = space.points(neighbors.padded(values, rows))
        found, _ = neighbors.nearest(block, entries.at(around), space.dimensions, _TRIES)
        labels[rows] = around[found]
        return around, neighbors.weighted_sums(block.full, weights[rows], found, len(around))

    sums = np.zeros_like(entries.full)
    if space.search:
        for batch in _batches(runs):
            rows = np.concatenate([members for _, members in batch])
            full = neighbors.padded_on_threads(values, rows)
            choices = [(len(members), entries_around(cell)) for cell, members in batch]
            labels[rows] = found = space.search(full, entries.full, choices)[0]
            accumulate(full, weights[rows], found, sums)
    else:
        for around, cell_sums in thread_map(assign, runs):
            accumulate(cell_sums, np.ones(len(around), np.float32), around, sums)
    used = sums[:, -1] > 0
    np.take((np.cumsum(used) - 1).astype(np.uint32), labels, out=labels)
    return sums[used], labels
