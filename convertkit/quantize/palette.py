"""Weighted vector quantisation with tens of thousands of entries, in seconds.

With only a few points to an entry, Lloyd's iterations barely move from where they start. So the
entries are built from the bottom up, by merging the clusters that cost least to merge (Ward's
rule), and Lloyd's iterations only polish them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.quantize.neighbors import (
    Floats,
    Indices,
    Partition,
    label_sums,
    members,
    nearest,
    rows_of,
    squares,
)
from convertkit.runtime import allocate, task, thread_map

_SEEDS_PER_ENTRY = 3
_LEAST_SEEDS = 1 << 17
_MOST_CELLS = 512
_MERGES_PER_ROUND = 0.4
"""The share of clusters, cheapest first, that may merge before costs are worked out again."""


@dataclass(frozen=True)
class Palette:
    entries: Floats
    """(K, D); each is used."""
    weights: Floats
    """(K,): the summed weight of each entry's points."""
    labels: NDArray[np.uint32]
    """(N,): each point's entry."""


def fit_palette(points: Floats, weights: Floats, most: int, error: float = 0) -> Palette:
    """The fewest entries, up to `most`, for a weighted mean squared distance of about `error`.

    `points` is finite (N, ...), and is read in blocks; `weights` (N,) are positive.
    """
    rng = np.random.default_rng(0)
    count = len(points)
    # Small scenes can afford a wider search.
    effort = int(np.clip(400_000 // count, 1, 4))
    with task("building the palette", 3) as advance:
        partition = Partition.fit(points, min(_MOST_CELLS, count // 256 + 1), rng)
        cells, distances = partition.locate(points)
        advance(1)
        size = max(_LEAST_SEEDS, _SEEDS_PER_ENTRY * most)
        rows, seed_weights = _importance_sample(weights, distances, size, rng)
        budget = error * float(weights.sum(dtype=np.float64))
        entries = _merge(rows_of(points, rows), seed_weights, most, budget, 256 * effort, rng)
        advance(1)
        runs = members(cells, 8192)
        # The fewer the entries, the more Lloyd's iterations gain and the less they cost.
        for _ in range(int(np.clip(4 * effort * 256 // len(entries), min(effort, 2), 8))):
            palette = _lloyd(points, weights, entries, partition, runs, 512 * min(effort, 2))
            entries = palette.entries
    return palette


def _importance_sample(
    weights: Floats, distances: Floats, size: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """Rows that stand for all points, and their weights; heavy and unusual points are all in."""
    if len(weights) <= size:
        return np.arange(len(weights)), weights.copy()
    importance = weights * (distances + np.float32(0.1 * np.median(distances[::16]) + 1e-12))
    priority = importance / (1 - rng.random(len(weights), np.float32))
    threshold = np.partition(priority, -size)[-size]
    rows = np.flatnonzero(priority >= threshold)
    return rows, weights[rows] * np.maximum(1, threshold / importance[rows])


def _merge(
    means: Floats, weights: Floats, most: int, budget: float, cell: int, rng: np.random.Generator
) -> Floats:
    """Merge clusters until at most `most` are left and `budget` of weighted error is spent."""
    while len(means) > 1 and (len(means) > most or budget > 0):
        partners, costs = _cheapest_partners(means, weights, cell, rng)
        movers = _independent_movers(partners, costs)
        affordable = int(np.searchsorted(np.cumsum(costs[movers], dtype=np.float64), budget))
        wanted = max(len(means) - most, affordable)
        # Near the end, leave some merges to the next round, whose cells lie differently.
        last = wanted <= min(len(movers), len(means) // 16)
        movers = movers[: wanted if last else max(1, wanted * 3 // 4)]
        budget -= float(costs[movers].sum(dtype=np.float64))

        targets, slots = np.unique(partners[movers], return_inverse=True)
        pulls = (means[movers] - means[partners[movers]]) * weights[movers, None]
        weights[targets] += np.bincount(slots, weights[movers], len(targets))
        means[targets] += label_sums(pulls, slots, len(targets)) / weights[targets, None]
        means, weights = np.delete(means, movers, 0), np.delete(weights, movers)
        if last and affordable < len(partners) // 16 and len(partners) > 64 or len(movers) == 0:
            break
    return means


def _cheapest_partners(
    means: Floats, weights: Floats, cell: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """For each cluster, the one in its cell whose merger adds least error, and that error."""
    cells, _ = Partition.fit(means, len(means) // cell + 1, rng).locate(means)
    partners, costs = np.empty(len(means), np.intp), np.empty(len(means), np.float32)

    def search(rows: Indices) -> None:
        block, lightness = means[rows], 1 / weights[rows]
        lengths, ones = squares(block), np.ones(len(rows), np.float32)
        left = np.column_stack([block, lengths, ones])
        scores = left @ np.column_stack([-2 * block, ones, lengths]).T
        scores /= lightness[:, None] + lightness
        np.fill_diagonal(scores, np.inf)
        best = scores.argmin(1)
        partners[rows] = rows[best]
        costs[rows] = squares(block - block[best]) / (lightness + lightness[best])

    runs = [rows for _, rows in members(cells, 2 * cell)]
    lonely = np.concatenate([rows for rows in runs if len(rows) == 1] or [runs[0][:0]])
    for _ in thread_map(search, runs):
        pass
    partners[lonely] = (lonely + 1) % len(means)
    gaps = squares(means[lonely] - means[partners[lonely]])
    costs[lonely] = gaps / (1 / weights[lonely] + 1 / weights[partners[lonely]])
    return partners, costs


def _independent_movers(partners: Indices, costs: Floats) -> Indices:
    """Cheapest first, the clusters that can join their partners at once: no partner moves too."""
    order = np.argsort(costs)[: int(_MERGES_PER_ROUND * len(costs)) + 1]
    rank = np.full(len(costs), len(costs))
    rank[order] = np.arange(len(order))
    moving = np.zeros(len(costs), bool)
    moving[order] = True
    # Of two that chose each other, the second stays.
    moving[order] &= (partners[partners[order]] != order) | (rank[order] < rank[partners[order]])
    free = order[moving[order] & ~moving[partners[order]]]
    return free if len(free) else order[:1]


def _lloyd(
    points: Floats,
    weights: Floats,
    entries: Floats,
    partition: Partition,
    runs: list[tuple[int, Indices]],
    breadth: int,
) -> Palette:
    """Give each point the nearest of the entries around its cell; move entries to their means."""
    homes, _ = partition.locate(entries)
    coarse = entries @ partition.basis
    # Half of how much farther each entry is from a pivot than from its own is this plus a product.
    offsets = np.einsum("kd,kd->k", coarse, partition.pivots[homes])
    halves = squares(partition.pivots) / 2
    offsets -= halves[homes]
    residents = np.bincount(homes, minlength=len(halves))
    coarse = np.ascontiguousarray(coarse.T)
    labels = allocate(len(points), np.uint32)

    def assign(
        run: tuple[int, Indices],
    ) -> tuple[Indices, NDArray[np.float64], NDArray[np.float64]]:
        cell, rows = run
        size = min(len(entries), np.clip(2 * residents[cell], breadth, 4 * breadth))
        around = np.argpartition(offsets - partition.pivots[cell] @ coarse, size - 1)[:size]
        block, block_weights = rows_of(points, rows), weights[rows]
        found = nearest(block, entries[around])
        labels[rows] = around[found]
        block *= block_weights[:, None]
        return around, label_sums(block, found, size), np.bincount(found, block_weights, size)

    sums, totals = np.zeros(entries.shape), np.zeros(len(entries))
    for around, cell_sums, cell_totals in thread_map(assign, runs):
        sums[around] += cell_sums
        totals[around] += cell_totals
    used = totals > 0
    np.take((np.cumsum(used) - 1).astype(np.uint32), labels, out=labels)
    means = sums[used] / totals[used, None]
    return Palette(means.astype(np.float32), totals[used].astype(np.float32), labels)
