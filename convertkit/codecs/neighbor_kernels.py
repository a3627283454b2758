"""The inner loops of `neighbors`.

`values` is an (N, A, B) array with a point in each row. A table holds points as the kernels use
them, in whole numbers of `Lanes`: the coordinates, then zeros, then a 1, so that a weighted sum of
its rows ends in their weight.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import INT, inline, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    WIDTH,
    Lanes,
    bits_above,
    greater,
    least,
    lesser,
    load,
    lowest_bit,
    prefetch,
    spread,
    store,
    tagged,
    total,
    totals,
)

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

NEVER = np.float32(1e30)
_FARTHEST = np.float32(1e9)
"""Coordinates are cut off here, so that squares stay finite."""
_AHEAD = 12
"""Rows are scattered in memory, so they are fetched this many before their turn."""
_VALUES, _TABLE, _ROWS = reads("f4", 3, strided=True), reads("f4", 2), reads("i8", 1)


@inline
def scratch(rows: int, width: int) -> Floats:
    return np.empty((rows, width), np.float32)


@inline
def tag_mask(panels: int) -> int:
    """A score carries its panel's number in these bits, so that a minimum keeps track of both."""
    mask = 0
    while mask < panels - 1:
        mask = 2 * mask + 1
    return mask


@inline
def least_lane(scores: Lanes) -> Any:
    return lowest_bit(~bits_above(scores, least(scores)))


@subroutine
def _fetch(values: Floats, rows: Indices, place: int, table: Floats, slot: int) -> None:
    """Put the point `rows[place]` into a row of the table."""
    last, (_, parts, size), width = len(rows) - 1, values.shape, table.shape[1]
    store(table, (slot + 1) * width - WIDTH, 0)
    table[slot, width - 1] = 1
    for part in range(parts):
        upcoming = values[rows[min(place + _AHEAD, last)], part]
        given, at = values[rows[place], part], slot * width + part * size
        prefetch(upcoming, size - 1)
        if size >= WIDTH and values.strides[2] == 4:
            for step in range(0, size, WIDTH):
                prefetch(upcoming, step)
                start = min(step, size - WIDTH)
                store(table, at + start, lesser(greater(load(given, start), -_FARTHEST), _FARTHEST))
        else:
            prefetch(upcoming, 0)
            for index in range(size):
                table[slot, part * size + index] = min(max(given[index], -_FARTHEST), _FARTHEST)


@kernel(_VALUES, _ROWS, writes("f4", 2))
def gather(values: Floats, rows: Indices, table: Floats) -> None:
    for place in range(len(rows)):
        _fetch(values, rows, place, table, place)


@inline
def _add(table: Floats, row: int, weight: Any, sums: Floats, label: int) -> None:
    width = table.shape[1]
    for start in range(0, width, WIDTH):
        at = label * width + start
        store(sums, at, load(sums, at) + weight * load(table, row * width + start))


@kernel(_TABLE, reads("f4", 1), _ROWS, writes("f4", 2))
def accumulate(table: Floats, weights: Floats, labels: Indices, sums: Floats) -> None:
    for row, label in enumerate(labels):
        for start in range(0, table.shape[1], WIDTH):
            prefetch(sums[labels[min(row + _AHEAD, len(labels) - 1)]], start)
        _add(table, row, weights[row], sums, label)


@subroutine
def _panels(heads: Floats, offered: Indices, dimensions: int) -> Floats:
    """Centres in groups of 16, one in each lane: −2·coordinates, then the squared length."""
    panels = scratch(-(-len(offered) // WIDTH), (dimensions + 1) * WIDTH)
    for place in range(len(panels) * WIDTH):
        prefetch(heads[offered[min(place + _AHEAD, len(offered) - 1)]], 0)
        head, length = heads[offered[min(place, len(offered) - 1)]], np.float32(0)
        panel, lane = panels[place // WIDTH], place % WIDTH
        for axis in range(dimensions):
            panel[axis * WIDTH + lane] = np.float32(-2) * head[axis]
            length += head[axis] * head[axis]
        panel[dimensions * WIDTH + lane] = length
    return panels


@subroutine
def _finalists(
    points: Floats, size: int, basis: Floats, panels: Floats, heads: Floats, best: Floats
) -> None:
    """For four points, the tagged score of the centre that is nearest among each lane's.

    With four at a time, each load of the basis or of a panel feeds four multiplications.
    """
    width = basis.shape[1]
    for start in range(0, width, WIDTH):
        a = b = c = d = spread(0)
        for axis in range(size):
            column = load(basis, axis * width + start)
            a, b = a + column * points[0, axis], b + column * points[1, axis]
            c, d = c + column * points[2, axis], d + column * points[3, axis]
        store(heads, start, a)
        store(heads, width + start, b)
        store(heads, 2 * width + start, c)
        store(heads, 3 * width + start, d)
    dimensions, mask = panels.shape[1] // WIDTH - 1, tag_mask(len(panels))
    best_a = best_b = best_c = best_d = spread(np.inf)
    for panel in range(len(panels)):
        start = panel * panels.shape[1]
        a = b = c = d = load(panels, start + dimensions * WIDTH)
        for axis in range(dimensions):
            column = load(panels, start + axis * WIDTH)
            a, b = a + column * heads[0, axis], b + column * heads[1, axis]
            c, d = c + column * heads[2, axis], d + column * heads[3, axis]
        best_a = lesser(best_a, tagged(a, panel, mask))
        best_b = lesser(best_b, tagged(b, panel, mask))
        best_c = lesser(best_c, tagged(c, panel, mask))
        best_d = lesser(best_d, tagged(d, panel, mask))
    store(best, 0, best_a)
    store(best, WIDTH, best_b)
    store(best, 2 * WIDTH, best_c)
    store(best, 3 * WIDTH, best_d)


@kernel(
    *(_VALUES, _ROWS, _TABLE, INT, _TABLE, _TABLE, _ROWS, writes("u2", 1), writes("f4", 1)),
    wide=True,
)
def locate(
    values: Floats,
    rows: Indices,
    basis: Floats,
    dimensions: int,
    centers: Floats,
    center_heads: Floats,
    offered: Indices,
    found: NDArray[np.uint16],
    costs: Floats,
) -> None:
    """For each row, the centre that is nearest in the first `dimensions`, and its full distance."""
    panels, width = _panels(center_heads, offered, dimensions), centers.shape[1]
    points, heads, best = scratch(4, width), scratch(4, basis.shape[1]), scratch(4, WIDTH)
    tags, mask = best.view(np.int32), tag_mask(len(panels))
    for first in range(0, len(rows), 4):
        for slot in range(min(4, len(rows) - first)):
            _fetch(values, rows, first + slot, points, slot)
        _finalists(points, values.shape[1] * values.shape[2], basis, panels, heads, best)
        for slot in range(min(4, len(rows) - first)):
            lane = least_lane(load(best, WIDTH * slot))
            center = offered[min(WIDTH * (tags[slot, lane] & mask) + lane, len(offered) - 1)]
            squares = spread(0)
            for start in range(0, width, WIDTH):
                gap = load(points, slot * width + start) - load(centers, center * width + start)
                squares = squares + gap * gap
            found[first + slot], costs[first + slot] = center, total(squares)


@inline
def _four(table: Floats, row: int) -> tuple[Lanes, ...]:
    at = row * WIDTH
    return load(table, at), load(table, at + 16), load(table, at + 32), load(table, at + 48)


@subroutine
def _nearest_finalist(
    points: Floats, slot: int, centers: Floats, tags: NDArray[np.int32], mask: int, squares: Floats
) -> Any:
    """Measures all sixteen in full, which is quicker than the branches that would skip some."""
    width = centers.shape[1]
    for lane in range(0, WIDTH, 4):
        p, q = WIDTH * (tags[lane] & mask) + lane, WIDTH * (tags[lane + 1] & mask) + lane + 1
        r, s = (
            WIDTH * (tags[lane + 2] & mask) + lane + 2,
            WIDTH * (tags[lane + 3] & mask) + lane + 3,
        )
        a = b = c = d = spread(0)
        for start in range(0, width, WIDTH):
            own = load(points, slot * width + start)
            e, f = own - load(centers, p * width + start), own - load(centers, q * width + start)
            g, h = own - load(centers, r * width + start), own - load(centers, s * width + start)
            a, b, c, d = a + e * e, b + f * f, c + g * g, d + h * h
        store(squares, lane * WIDTH, a)
        store(squares, (lane + 1) * WIDTH, b)
        store(squares, (lane + 2) * WIDTH, c)
        store(squares, (lane + 3) * WIDTH, d)
    lane = least_lane(
        totals(_four(squares, 0) + _four(squares, 4) + _four(squares, 8) + _four(squares, 12))
    )
    return WIDTH * (tags[lane] & mask) + lane


@kernel(
    *(_VALUES, _ROWS, reads("f4", 1), _TABLE, INT, _TABLE, _TABLE, _ROWS),
    *(writes("u4", 1), writes("f4", 2)),
    wide=True,
)
def assign(
    values: Floats,
    rows: Indices,
    weights: Floats,
    basis: Floats,
    dimensions: int,
    centers: Floats,
    center_heads: Floats,
    offered: Indices,
    labels: NDArray[np.uint32],
    sums: Floats,
) -> None:
    """Label each row with the nearest `offered` centre, and add it to that one's row of `sums`."""
    panels, width = _panels(center_heads, offered, dimensions), centers.shape[1]
    near = scratch(len(panels) * WIDTH, width)
    for place in range(len(near)):
        for start in range(0, width, WIDTH):
            prefetch(centers[offered[min(place + _AHEAD, len(offered) - 1)]], start)
            center = offered[min(place, len(offered) - 1)]
            store(near, place * width + start, load(centers, center * width + start))
    points, heads, best = scratch(4, width), scratch(4, basis.shape[1]), scratch(4, WIDTH)
    tags, mask, squares = best.view(np.int32), tag_mask(len(panels)), scratch(16, WIDTH)
    for first in range(0, len(rows), 4):
        for slot in range(min(4, len(rows) - first)):
            _fetch(values, rows, first + slot, points, slot)
            upcoming = rows[min(first + slot + _AHEAD, len(rows) - 1)]
            prefetch(weights, upcoming)
            prefetch(labels, upcoming)
        _finalists(points, values.shape[1] * values.shape[2], basis, panels, heads, best)
        for slot in range(min(4, len(rows) - first)):
            place = _nearest_finalist(points, slot, near, tags[slot], mask, squares)
            place, row = min(place, len(offered) - 1), rows[first + slot]
            labels[row] = offered[place]
            _add(points, slot, weights[row], sums, place)


@kernel(_TABLE, reads("f4", 1), _TABLE, reads("f4", 1), writes("i8", 2), writes("i8", 1), wide=True)
def within(
    heads: Floats, offsets: Floats, centers: Floats, limits: Floats, found: Indices, counts: Indices
) -> None:
    """For each of 16 `centers` (D, 16), list the rows where `offset − center · head < limit`."""
    for row in range(len(heads)):
        scores = spread(offsets[row])
        for axis in range(len(centers)):
            scores = scores - load(centers, axis * WIDTH) * heads[row, axis]
        lanes = bits_above(load(limits, 0), scores)
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            if counts[lane] < found.shape[1]:
                found[lane, counts[lane]] = row
                counts[lane] += 1
