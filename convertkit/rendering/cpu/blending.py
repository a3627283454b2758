"""Blends footprints, nearest first, into one tile of the picture.

A *cell* is 4×4 pixels, so that it is one `Lanes`. A tile is eight cells tall, and its cells are
numbered down each column in turn. So any eight columns, a *window*, are 64 cells in a row, and a
set of them is one int64. A cell closes once it is opaque, and what lies behind it is skipped.

A tile's *state* is (cells, 4, 16): red, green, blue and transmittance. Its *strokes* are int64
(count, 2): a footprint's number above the first column of a window, and the cells that it paints
there. They are kept, so that later passes need not find them again.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.cpu.projection import (
    BLUE,
    BOTTOM,
    FAINTEST,
    GREEN,
    LEFT,
    LEVEL,
    RED,
    RIGHT,
    TOP,
    A,
    B,
    D,
    E,
    F,
    X,
    Y,
)
from convertkit.rendering.cpu.table import Floats
from convertkit.runtime.kernels import BOOL, INT, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    Lanes,
    bits_above,
    exp2,
    greater,
    if_above,
    lesser,
    load,
    lowest_bit,
    prefetch,
    spread,
    sqrt,
    store,
)

Integers: TypeAlias = NDArray[np.int64]
Brush: TypeAlias = tuple[Lanes, ...]
"""A footprint at the first cell of a window: u, v, a, b, d, level, dx, dy, e and f."""

DENSEST = 0.99
_OPAQUE = 0.001
# Adding this keeps the transmittance of a half-covered cell clear of slow subnormal numbers.
_GLIMMER = 1e-12
# The 2DGS trainers' low-pass filter, exp(−r²), in base 2.
_DISC_FILTER = math.log2(math.e)
_BATCH = 64
"""Strokes that are found before any is painted, so that none has to wait for the one before."""
_TOP_ROW = 0x0101_0101_0101_0101

_CELL_X, _CELL_Y = (4 * np.indices((8, 8)).reshape(2, 64)).astype(np.float32)
_LANE_Y, _LANE_X = (np.indices((4, 4)).reshape(2, 16) + 0.5).astype(np.float32)


@subroutine
def brush_of(footprints: Floats, at: Any, column: int) -> Brush:
    """For the footprint that starts at `at`, whose place is given from the tile's corner."""
    dx = load(_LANE_X, 0) + (np.float32(4 * column) - footprints[at + X])
    dy = load(_LANE_Y, 0) - footprints[at + Y]
    a, b, d = spread(footprints[at + A]), spread(footprints[at + B]), spread(footprints[at + D])
    level, e, f = footprints[at + LEVEL], footprints[at + E], footprints[at + F]
    return a * dx + b * dy, d * dy, a, b, d, spread(level), dx, dy, spread(e), spread(f)


@subroutine
def color_of(footprints: Floats, at: Any) -> tuple[Any, Any, Any]:
    return footprints[at + RED], footprints[at + GREEN], footprints[at + BLUE]


@subroutine
def sample(brush: Brush, cell: int, discs: bool) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """α, log₂ of α before its cut-offs, u and v at the pixels of one cell of the window."""
    u, v, a, b, d, level, dx, dy, e, f = brush
    across, down = _CELL_X[cell & 63], _CELL_Y[cell & 63]
    u, v = u + a * across + b * down, v + d * down
    if discs:
        dx, dy = dx + across, dy + down
        w = 1 + e * dx + f * dy
        exact = if_above(w, 0, (u * u + v * v) / (w * w), math.inf)
        power = level - lesser(_DISC_FILTER * (dx * dx + dy * dy), exact)
    else:
        power = level - u * u - v * v
    return if_above(power, FAINTEST, lesser(exp2(power), DENSEST), 0), power, u, v


@subroutine
def _touched(footprints: Floats, at: Any, column: int) -> int:
    """The cells of a window that an ellipse reaches: for a needle, far fewer than its box has."""
    b, d, peak, width = (
        footprints[at + B],
        footprints[at + D],
        footprints[at + E],
        footprints[at + F],
    )
    room = footprints[at + LEVEL] + np.float32(0.01 - FAINTEST)
    # Within each row of cells, the ellipse is widest at the height nearest to its outermost point.
    upper = load(_CELL_Y, 0) + (np.float32(0.5) - footprints[at + Y])
    high, low = lesser(greater(upper, peak), upper + 3), lesser(greater(upper, -peak), upper + 3)
    x = footprints[at + X] - np.float32(4 * column) - np.float32(0.5)
    right = x + (sqrt(room - (d * high) * (d * high)) - b * high) * width
    left = x - (sqrt(room - (d * low) * (d * low)) + b * low) * width - 3
    cells = 0
    for first in range(0, 64, 16):
        across = load(_CELL_X, first)
        cells |= (bits_above(right, across) & bits_above(across, left)) << first
    return cells


@subroutine
def _window(open_cells: NDArray[np.uint64], column: Any) -> int:
    word, shift = np.uint64(column >> 3), np.uint64(8 * (column & 7))
    later = open_cells[word + np.uint64(1)] << np.uint64(1) << (np.uint64(63) - shift)
    return np.int64(open_cells[word] >> shift | later)  # type: ignore[return-value]


@subroutine
def _find_open(open_pixels: Floats, open_cells: NDArray[np.uint64]) -> None:
    for word in range(len(open_pixels) // 64):
        cells = 0
        for first in range(0, 64, 16):
            cells |= bits_above(load(open_pixels, 64 * word + first), 0) << first
        open_cells[word] = cells


@subroutine
def _boxes(
    footprints: Floats, number: int, open_cells: NDArray[np.uint64], strokes: Integers, count: int
) -> int:
    """Add strokes for the open cells in a footprint's box, and give the new count of strokes."""
    at = 16 * (number & 0xFFFF_FFFF)
    top, bottom = np.int64(footprints[at + TOP]) >> 2, np.int64(footprints[at + BOTTOM]) >> 2
    column, last = np.int64(footprints[at + LEFT]) >> 2, np.int64(footprints[at + RIGHT]) >> 2
    rows = np.int64(np.uint64(((2 << bottom) - (1 << top)) & 255) * np.uint64(_TOP_ROW))
    while column <= last:
        more: Any = min(last - column, 7)
        cells = rows & ((256 << 8 * more) - 1) & _window(open_cells, column)
        strokes[np.uint64(2 * count)] = number << 32 | column
        strokes[np.uint64(2 * count + 1)] = cells
        count += cells != 0
        column += 8
    return count


@subroutine
def _paint(
    footprints: Floats,
    strokes: Integers,
    some: tuple[int, int],
    discs: bool,
    state: Floats,
    open_pixels: Floats,
) -> None:
    """Add a range of strokes to the state. `open_pixels` is 0 for a cell that is opaque."""
    for stroke in range(some[0], some[1]):
        at, column, cells = stroke_at(strokes, stroke)
        brush, (red, green, blue) = brush_of(footprints, at, column), color_of(footprints, at)
        while cells:
            cell = lowest_bit(cells)
            cells &= cells - 1
            place = 64 * (8 * column + cell)
            clear = load(state, place + 48)
            weight = clear * sample(brush, cell, discs)[0]
            store(state, place, load(state, place) + weight * red)
            store(state, place + 16, load(state, place + 16) + weight * green)
            store(state, place + 32, load(state, place + 32) + weight * blue)
            clear = dimmed(clear, weight)
            store(state, place + 48, clear)
            open_pixels[np.uint64(8 * column + cell)] = bits_above(clear, _OPAQUE)


@subroutine
def dimmed(clear: Lanes, weight: Lanes) -> Lanes:
    return clear + _GLIMMER - weight


@subroutine
def clear_at_first(cell: int, width: int, height: int) -> Lanes:
    """1 at the pixels of a cell that are in the picture. The rest count as opaque and black."""
    inside = if_above(width - 4 * (cell >> 3), load(_LANE_X, 0), 1, 0)
    return if_above(height - 4 * (cell & 7), load(_LANE_Y, 0), inside, 0)


@kernel(reads("f4", 1), reads("i8", 1), INT, INT, BOOL, writes("f4", 3), writes("i8", 1), wide=True)
def blend(
    footprints: Floats,
    keys: Integers,
    width: int,
    height: int,
    discs: bool,
    state: Floats,
    strokes: Integers,
) -> int:
    """Fill `state` and `strokes`, and give the number of strokes. `keys` are in depth order."""
    words = (len(state) + 63) // 64
    open_cells, open_pixels = np.zeros(words + 1, np.uint64), np.zeros(64 * words, np.float32)
    for cell in range(len(state)):
        for channel in range(3):
            store(state, 64 * cell + 16 * channel, 0)
        clear = clear_at_first(cell, width, height)
        store(state, 64 * cell + 48, clear)
        open_pixels[cell] = bits_above(clear, 0)

    count = rank = 0
    while rank < len(keys):
        _find_open(open_pixels, open_cells)
        first = found = count
        while rank < len(keys) and found < first + _BATCH:
            ahead = keys[np.uint64(min(rank + 16, len(keys) - 1))]
            prefetch(footprints, 16 * (ahead & 0xFFFF_FFFF))
            found = _boxes(
                footprints, keys[np.uint64(rank)] & 0xFFFF_FFFF, open_cells, strokes, found
            )
            rank += 1
        if discs:
            count = found
            _paint(footprints, strokes, (first, count), True, state, open_pixels)
            continue
        for stroke in range(first, found):
            at, column, cells = stroke_at(strokes, stroke)
            strokes[np.uint64(2 * stroke + 1)] = cells & _touched(footprints, at, column)
        for stroke in range(first, found):
            cells = strokes[np.uint64(2 * stroke + 1)]
            strokes[np.uint64(2 * count)] = strokes[np.uint64(2 * stroke)]
            strokes[np.uint64(2 * count + 1)] = cells
            count += cells != 0
        _paint(footprints, strokes, (first, count), False, state, open_pixels)
    return count


@subroutine
def stroke_at(strokes: Integers, stroke: int) -> tuple[int, int, int]:
    """Where its footprint starts, the first column of its window, and its cells."""
    head = strokes[np.uint64(2 * stroke)]
    return 16 * (head >> 32 & 0x7FFF_FFFF), head & 0xFFFF, strokes[np.uint64(2 * stroke + 1)]
