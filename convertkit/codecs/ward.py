"""Merges weighted clusters from the bottom up, those that add least error first (Ward's rule).

Only clusters of one small cell can merge, so that cells are independent pieces of work. Each round
cuts new cells, and leaves the costliest merges to the next, which may find better partners.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import neighbors
from convertkit.codecs.neighbor_kernels import Floats, Indices
from convertkit.codecs.neighbors import Space
from convertkit.codecs.ward_kernels import cut_into_cells, join, plan_merges
from convertkit.runtime import thread_map

_CELL = 80
"""The most clusters in a cell, at the least effort."""
_REGION = 1536
"""How many clusters, on average, one thread cuts into cells."""
_ROUND_SHARE = 0.75
"""The share of the merges still wanted that a round makes."""
_LAST_SHARE = 0.17
"""A round makes them all if they are no more than this share of the clusters."""


class Merged(NamedTuple):
    table: Floats
    weights: Floats
    labels: Indices
    """For each cluster that was given, the one that it went into."""


def merge(
    table: Floats,
    weights: Floats,
    most: int,
    budget: float,
    price: float,
    space: Space,
    effort: int,
    rng: np.random.Generator,
) -> Merged:
    """Merge until at most `most` clusters are left and `budget` of weighted error is spent.

    Any merge that adds less error than `price` is made as well. The table is overwritten.
    """
    weights, labels, limit = weights.copy(), np.arange(len(table)), np.inf
    while (count := len(table)) > 1 and (count > most or budget > 0 or price > 0):
        partners, costs = cheapest_merges(table, weights, limit, space, _CELL * min(effort, 3), rng)
        ranked = np.sort(costs)
        ranked = ranked[: ranked.searchsorted(np.inf)]
        spent = np.cumsum(ranked, dtype=np.float64)
        wanted = max(count - most, int(spent.searchsorted(budget)), int(ranked.searchsorted(price)))
        last = wanted < len(ranked) and wanted <= _LAST_SHARE * count / effort
        # Later rounds find cheaper merges than this one would end on, so they plan no others.
        limit = 1.01 * float(ranked[wanted]) if wanted < len(ranked) else np.inf
        if wanted := wanted if last else min(int(_ROUND_SHARE * wanted) + 1, len(ranked)):
            budget -= float(spent[wanted - 1])
            joined = np.empty(count, np.intp)
            join(table, weights, partners, _least(costs, wanted, ranked[wanted - 1]), joined)
            table, weights, labels = table[:-wanted], weights[:-wanted], joined.take(labels)
        if last:
            break
    return Merged(table, weights, labels)


def cheapest_merges(
    table: Floats, weights: Floats, limit: float, space: Space, cell: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """Which cluster of its cell each would join, and the error that adds; infinity if none."""
    count, values = len(table) // _REGION + 1, space.values(table)
    regions, _ = neighbors.locate(values, neighbors.fit_pivots(values, count, space, rng), space)
    order, ends = neighbors.members(regions, count, 4 * _REGION)
    partners, costs = np.arange(len(table)), np.full(len(table), np.inf, np.float32)
    seed = int(rng.integers(1 << 30))

    def plan(rows: Indices) -> None:
        bounds = np.empty(len(rows) + 1, np.intp)
        bounds = bounds[: cut_into_cells(table, rows, cell, seed, bounds)]
        plan_merges(table, space.size, weights, rows, bounds, limit, partners, costs)

    list(thread_map(plan, np.split(order, ends[1:-1])))
    return partners, costs


def _least(costs: Floats, count: int, highest: float) -> NDArray[np.bool_]:
    """Marks exactly the `count` least costs, given the highest of them."""
    marked = costs < highest
    marked[np.flatnonzero(costs == highest)[: count - np.count_nonzero(marked)]] = True
    return marked
