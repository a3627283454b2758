"""Takes the strokes off a painted tile again, nearest first, to see what each one adds.

What is left of the picture after a stroke is what lies behind it. Each stroke gives a row of sums
over its pixels, and `add_sums` adds those up for each splat.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.cpu.blending import (
    DENSEST,
    Integers,
    brush_of,
    clear_at_first,
    color_of,
    dimmed,
    sample,
    stroke_at,
)
from convertkit.rendering.cpu.projection import TO_BASE_2
from convertkit.rendering.cpu.table import Floats
from convertkit.rendering.cpu.vectors import dot, load_vector, store_vector
from convertkit.runtime.kernels import BOOL, FLOAT, INT, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    Lanes,
    if_above,
    load,
    lowest_bit,
    prefetch,
    spread,
    store,
    total,
    totals,
)

SLOPE, BY_U, BY_UU, BY_RED, SHOWN = 0, 1, 3, 6, 9
"""Places in a row of `find_slopes`. With G the loss's slope by ln α at a pixel, it has the sums of
G, G·u, G·v, G·u², G·u·v and G·v²; the slopes by red, green and blue; and the sum of the weights."""


@kernel(
    reads("f4", 1),
    reads("i8", 1),
    reads("f4", 3),
    reads("f4", 3),
    INT,
    INT,
    BOOL,
    FLOAT,
    writes("f4", 3),
    writes("f4", 2),
    wide=True,
)
def find_weights(
    footprints: Floats,
    strokes: Integers,
    state: Floats,
    wanted: Floats,
    width: int,
    height: int,
    discs: bool,
    coverage: float,
    layers: Floats,
    sums: Floats,
) -> None:
    """Fill a row of `sums` for each stroke, in the order of `Weights`.

    `layers`, (cells, 9, 16), is scratch: the colour that is left and the transmittance so far; the
    error of the four channels; and the last transmittance.
    """
    brightness = np.float32(coverage)
    for cell in range(len(state)):
        place, last = 144 * cell, load(state, 64 * cell + 48)
        for row in range(0, 48, 16):
            channel = load(state, 64 * cell + row)
            store(layers, place + row, channel)
            store(layers, place + 64 + row, channel - load(wanted, 64 * cell + row))
        store(layers, place + 48, clear_at_first(cell, width, height))
        store(layers, place + 112, brightness * (load(wanted, 64 * cell + 48) - last))
        store(layers, place + 128, -brightness * last)

    for stroke in range(len(sums)):
        prefetch(footprints, stroke_at(strokes, min(stroke + 8, len(sums) - 1))[0])
        at, column, cells = stroke_at(strokes, stroke)
        brush, (red, green, blue) = brush_of(footprints, at, column), color_of(footprints, at)
        shown = color = removal = shift = growth = overlap = spread(0)
        while cells:
            cell = lowest_bit(cells)
            cells &= cells - 1
            place = 144 * (8 * column + cell)
            alpha, power, _, _ = sample(brush, cell, discs)
            clear, (r, g, b) = load(layers, place + 48), load_vector(layers, place)
            weight, odds = clear * alpha, alpha / (1 - alpha)
            r, g, b = r - weight * red, g - weight * green, b - weight * blue
            store_vector(layers, place, (r, g, b))
            store(layers, place + 48, dimmed(clear, weight))
            change = odds * r - weight * red, odds * g - weight * green, odds * b - weight * blue
            hole = odds * load(layers, place + 128)
            square = dot(change, change) + hole * hole
            radius = if_above(alpha, 0, (brush[5] - power) * TO_BASE_2**-2, 0)
            shown, color, removal = shown + weight, color + weight * weight, removal + square
            shift, growth = shift + square * radius, growth + square * radius * radius
            overlap = overlap + dot(change, load_vector(layers, place + 64))
            overlap = overlap + hole * load(layers, place + 112)
        store(sums, 16 * stroke, totals((shown, color, removal, shift, growth, 2 * overlap)))


@subroutine
def _channel_loss(error: Lanes, l1: float, l2: float) -> tuple[Lanes, Lanes]:
    """The loss of one channel, and its slope."""
    pull = if_above(error, 0, l1, if_above(0, error, -l1, 0)) + l2 * error
    return pull * error, pull + l2 * error


@kernel(
    reads("f4", 1),
    reads("i8", 1),
    reads("f4", 3),
    reads("f4", 3),
    INT,
    INT,
    BOOL,
    reads("f4", 1),
    writes("f4", 3),
    writes("f4", 2),
    wide=True,
)
def find_slopes(
    footprints: Floats,
    strokes: Integers,
    state: Floats,
    wanted: Floats,
    width: int,
    height: int,
    discs: bool,
    terms: Floats,
    layers: Floats,
    sums: Floats,
) -> float:
    """Fill a row of `sums` for each stroke, and give the tile's loss. `terms` is a `Loss`.

    `layers`, (cells, 5, 16), is scratch: the loss's slopes by red, green and blue; the
    transmittance so far; and what is left of the picture, as its product with those slopes.
    """
    l1, l2, backdrop, holes, spills = terms[0], terms[1], terms[2], terms[3], terms[4]
    loss = 0.0
    for cell in range(len(state)):
        last = load(state, 64 * cell + 48)
        hole = last - load(wanted, 64 * cell + 48)
        pull = if_above(hole, 0, holes, spills) * hole
        of_cell, behind = pull * hole, 2 * pull * last
        for row in range(0, 48, 16):
            channel = load(state, 64 * cell + row)
            error = channel - load(wanted, 64 * cell + row) + backdrop * hole
            of_channel, slope = _channel_loss(error, l1, l2)
            store(layers, 80 * cell + row, slope)
            of_cell, behind = of_cell + of_channel, behind + slope * (channel + backdrop * last)
        store(layers, 80 * cell + 48, clear_at_first(cell, width, height))
        store(layers, 80 * cell + 64, behind)
        loss += total(of_cell)

    for stroke in range(len(sums)):
        prefetch(footprints, stroke_at(strokes, min(stroke + 8, len(sums) - 1))[0])
        at, column, cells = stroke_at(strokes, stroke)
        brush, (red, green, blue) = brush_of(footprints, at, column), color_of(footprints, at)
        s = su = sv = suu = suv = svv = sr = sg = sb = shown = spread(0)
        while cells:
            cell = lowest_bit(cells)
            cells &= cells - 1
            place = 80 * (8 * column + cell)
            alpha, _, u, v = sample(brush, cell, discs)
            clear, (r, g, b) = load(layers, place + 48), load_vector(layers, place)
            weight = clear * alpha
            own = weight * (r * red + g * green + b * blue)
            behind = load(layers, place + 64) - own
            store(layers, place + 48, dimmed(clear, weight))
            store(layers, place + 64, behind)
            slope = if_above(DENSEST, alpha, own - behind * (alpha / (1 - alpha)), 0)
            along_u, along_v = slope * u, slope * v
            s, su, sv = s + slope, su + along_u, sv + along_v
            suu, suv, svv = suu + along_u * u, suv + along_u * v, svv + along_v * v
            sr, sg, sb, shown = sr + weight * r, sg + weight * g, sb + weight * b, shown + weight
        store(sums, 16 * stroke, totals((s, su, sv, suu, suv, svv, sr, sg, sb, shown)))
    return loss


@kernel(reads("f4", 2), reads("i8", 1), reads("u4", 1), writes("f4", 1), wide=True)
def add_sums(sums: Floats, strokes: Integers, members: NDArray[np.uint32], splats: Floats) -> None:
    """Add each stroke's row to its splat's. Both copies of a wrapped splat add to the same row."""
    for stroke in range(len(sums)):
        ahead = stroke_at(strokes, min(stroke + 16, len(sums) - 1))[0]
        prefetch(splats, 16 * np.int64(members[ahead >> 4]))
        at = 16 * np.int64(members[stroke_at(strokes, stroke)[0] >> 4])
        at -= len(splats) if at >= len(splats) else 0
        store(splats, at, load(splats, at) + load(sums, 16 * stroke))
