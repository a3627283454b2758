"""The inner loops of `ward`.

A cell's costs fit in a core's cache as a square table. A chain of nearest neighbours finds the
pairs, and Lance and Williams's formula gives a merged cluster's costs from those of its parts.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.neighbor_kernels import NEVER, Floats, Indices, least_lane, scratch, tag_mask
from convertkit.runtime.kernels import FLOAT, INT, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    WIDTH,
    greater,
    lesser,
    load,
    prefetch,
    spread,
    store,
    tagged,
    total,
    transpose,
)

_BARRED = np.float32(2e30)
"""Above any cost."""
_SAMPLE, _STEPS = 64, 2
_LEAST = np.float32(1e-30)
_CLEARLY_LESS = np.float32(0.999)
"""Tags blur the last bits of a cost, so a chain that followed smaller gains could run in a ring."""


@subroutine
def _along(table: Floats, row: int, frame: Floats) -> Any:
    """How far a point lies from `frame[0]` in the direction `frame[1]`."""
    width, products = table.shape[1], spread(0)
    for start in range(0, width, WIDTH):
        offset = load(table, row * width + start) - load(frame, start)
        products = products + offset * load(frame, width + start)
    return total(products)


@subroutine
def _halve(table: Floats, rows: Indices, seed: int, frame: Floats, sides: Floats) -> int:
    """Reorder the rows by their side of a plane across their spread, and count the first side."""
    width, sample = table.shape[1], rows[:: len(rows) // _SAMPLE + 1]
    for start in range(0, width, WIDTH):
        mean = spread(0)
        for row in sample:
            mean = mean + load(table, row * width + start)
        store(frame, start, mean / len(sample))
        first = load(table, rows[seed % len(rows)] * width + start)
        store(frame, width + start, first - load(frame, start))
    # From a random start, two steps of 2-means leave the plane different in every round.
    for _ in range(_STEPS):
        for place, row in enumerate(sample):
            sides[place] = 1 if _along(table, row, frame) > 0 else -1
        for start in range(0, width, WIDTH):
            pull = spread(0)
            for place, row in enumerate(sample):
                offset = load(table, row * width + start) - load(frame, start)
                pull = pull + offset * sides[place]
            store(frame, width + start, pull)
    split = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[split] = rows[split], row
        split += _along(table, row, frame) > 0
    return split if 0 < split < len(rows) else len(rows) // 2


@kernel(reads("f4", 2), writes("i8", 1), INT, INT, writes("i8", 1), wide=True)
def cut_into_cells(table: Floats, order: Indices, most: int, seed: int, bounds: Indices) -> int:
    """Arrange `order`, some rows of the table, as cells of up to `most`, and count their bounds.

    `bounds` needs room for one more than there are rows.
    """
    frame, sides = scratch(2, table.shape[1]), np.empty(_SAMPLE, np.float32)
    ends = np.empty(len(order), np.int64)
    bounds[0], ends[0], waiting, count = 0, len(order), 1, 1
    while waiting:
        start, end = bounds[count - 1], ends[waiting - 1]
        if end - start > most:
            ends[waiting] = start + _halve(table, order[start:end], seed, frame, sides)
            waiting += 1
        else:
            bounds[count], count, waiting = end, count + 1, waiting - 1
    return count


@subroutine
def _fill_costs(table: Floats, size: int, rows: Indices, weights: Floats, costs: Floats) -> None:
    count, stride = len(rows), costs.shape[1]
    panels, tile = scratch(-(-count // WIDTH), size * WIDTH), scratch(2 * WIDTH, WIDTH)
    for place in range(len(panels) * WIDTH):
        for start in range(0, size, WIDTH):
            prefetch(table[rows[min(place + 8, count - 1)]], start)
        point, panel = table[rows[min(place, count - 1)]], panels[place // WIDTH, place % WIDTH :]
        for axis in range(size):
            panel[axis * WIDTH] = point[axis]
    for one in range(len(panels)):
        for other in range(one + 1):
            for first in range(0, WIDTH, 4):
                own = panels[one, first:]
                a = b = c = d = spread(0)
                for axis in range(size):
                    column, at = load(panels, (other * size + axis) * WIDTH), axis * WIDTH
                    e, f = column - own[at], column - own[at + 1]
                    g, h = column - own[at + 2], column - own[at + 3]
                    a, b, c, d = a + e * e, b + f * f, c + g * g, d + h * h
                store(tile, first * WIDTH, a)
                store(tile, (first + 1) * WIDTH, b)
                store(tile, (first + 2) * WIDTH, c)
                store(tile, (first + 3) * WIDTH, d)
            lightness = 1 / load(weights, other * WIDTH)
            for lane in range(WIDTH):
                row = one * WIDTH + lane
                added = load(tile, lane * WIDTH) / (lightness + np.float32(1) / weights[row])
                added = lesser(NEVER, added + _LEAST)
                store(tile, lane * WIDTH, added)
                store(costs, row * stride + other * WIDTH, added)
            transpose(tile, 0, tile, WIDTH * WIDTH)
            for lane in range(WIDTH):
                at = (other * WIDTH + lane) * stride + one * WIDTH
                store(costs, at, load(tile, (WIDTH + lane) * WIDTH))
    for row in range(count):
        costs[row, row] = _BARRED


@subroutine
def _cheapest(costs: Floats, row: int, floors: Floats, best: Floats) -> Any:
    lowest, mask = spread(np.inf), tag_mask(len(floors) // WIDTH)
    for panel in range(len(floors) // WIDTH):
        allowed = greater(load(costs[row], panel * WIDTH), load(floors, panel * WIDTH))
        lowest = lesser(lowest, tagged(allowed, panel, mask))
    store(best, 0, lowest)
    lane = least_lane(lowest)
    return WIDTH * (best.view(np.int32)[lane] & mask) + lane


@subroutine
def _absorb(costs: Floats, weights: Floats, kept: int, mover: int, living: Indices) -> None:
    own, moved, between = weights[kept], weights[mover], costs[kept, mover]
    for start in range(0, len(weights), WIDTH):
        one, other, third = (
            load(costs[kept], start),
            load(costs[mover], start),
            load(weights, start),
        )
        part = 1 / (third + (own + moved))
        joint = (third + own) * part * one + (third + moved) * part * other - third * part * between
        # A merger brings nothing closer, and rounding must not, since the chain relies on that.
        store(costs[kept], start, lesser(NEVER, greater(lesser(one, other), joint)))
    weights[kept] += moved
    for row in living:
        costs[row, kept] = costs[kept, row]
    costs[kept, kept] = _BARRED


@kernel(
    *(reads("f4", 2), INT, reads("f4", 1), reads("i8", 1), reads("i8", 1), FLOAT),
    *(writes("i8", 1), writes("f4", 1)),
    wide=True,
)
def plan_merges(
    table: Floats,
    size: int,
    all_weights: Floats,
    order: Indices,
    bounds: Indices,
    limit: float,
    partners: Indices,
    added: Floats,
) -> None:
    """For each cluster that would join another at a cost up to `limit`: which, and at what cost.

    The clusters are the rows of `table`, of `size` coordinates, and each cell is the stretch of
    `order` between two `bounds`. A cluster moves with all that have joined it more cheaply.
    """
    for cell in range(len(bounds) - 1):
        rows = order[bounds[cell] : bounds[cell + 1]]
        count, panels = len(rows), -(-len(rows) // WIDTH)
        # With an odd number of cache lines to a row, a column spreads over the whole cache.
        costs, lanes = scratch(panels * WIDTH, (panels | 1) * WIDTH), scratch(3, panels * WIDTH)
        weights, floors, best = lanes[0], lanes[1], lanes[2]
        living, places, chain = np.arange(count), np.arange(count), np.empty(count, np.int64)
        for place in range(len(weights)):
            weights[place] = all_weights[rows[min(place, count - 1)]]
            floors[place] = 0 if place < count else _BARRED
        _fill_costs(table, size, rows, weights, costs)
        length = 0
        while count > 1:
            if length == 0:
                chain[0], length = living[0], 1
            last = chain[length - 1]
            nearest = _cheapest(costs, last, floors, best)
            before = chain[max(length - 2, 0)]
            if costs[last, nearest] < min(limit, _CLEARLY_LESS * costs[last, before]):
                chain[length], length = nearest, length + 1
                continue
            count, floors[last] = count - 1, _BARRED
            living[places[last]], places[living[count]] = living[count], places[last]
            if length > 1:
                partners[rows[last]], added[rows[last]] = rows[before], costs[last, before]
                _absorb(costs, weights, before, last, living[:count])
            length = max(length - 2, 0)


@kernel(writes("f4", 2), writes("f4", 1), reads("i8", 1), reads("?", 1), writes("i8", 1))
def join(
    table: Floats, weights: Floats, partners: Indices, moving: NDArray[np.bool_], labels: Indices
) -> None:
    """Merge the moving clusters into their partners, close the gaps, and say where each went."""
    width = table.shape[1]
    for row in range(len(labels)):
        goal = row
        while moving[goal]:
            goal = partners[goal]
        labels[row] = goal
    for row, goal in enumerate(labels):
        for start in range(0, width, WIDTH):
            prefetch(table[labels[min(row + 12, len(labels) - 1)]], start)
        if goal != row:
            weights[goal] += weights[row]
            share = weights[row] / weights[goal]
            for start in range(0, width, WIDTH):
                own, other = load(table[goal], start), load(table[row], start)
                store(table[goal], start, own + (other - own) * share)
    places, staying = np.empty(len(labels), np.int64), 0
    for row in range(len(labels)):
        for start in range(0, width, WIDTH):
            store(table[staying], start, load(table[row], start))
        places[row], weights[staying] = staying, weights[row]
        staying += not moving[row]
    for row in range(len(labels)):
        labels[row] = places[labels[row]]
