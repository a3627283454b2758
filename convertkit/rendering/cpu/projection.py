"""From splats in space to footprints on the picture.

A *footprint* is sixteen float32 values, at the places named below. At (dx, dy) from its centre, its
α is 2^(level − u² − v²), where u = a·dx + b·dy and v = d·dy. For a 2DGS disc, u and v are first
divided by 1 + e·dx + f·dy, which makes them exact under perspective. For any other splat, e is the
dy of its rightmost point and f is 1 / a.
"""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.cpu import lenses
from convertkit.rendering.cpu.lenses import axes_of, through_flat_lens, through_round_lens
from convertkit.rendering.cpu.shading import fill_basis, shade
from convertkit.rendering.cpu.table import (
    BOOST,
    LOG_SCALE,
    LOGIT,
    POSITION,
    ROTATION,
    SH_REST,
    Floats,
)
from convertkit.rendering.cpu.vectors import (
    Matrix,
    Vector,
    add,
    cross,
    dot,
    into,
    load_vector,
    out_of,
    product,
    scaled,
    spread_vector,
    store_vector,
)
from convertkit.runtime.kernels import BOOL, INT, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    Lanes,
    bits_above,
    exp2,
    greater,
    if_above,
    lesser,
    load,
    log2,
    prefetch,
    spread,
    sqrt,
    store,
    transpose,
)

X, Y, A, B, D, E, F, LEVEL, RED, GREEN, BLUE, DEPTH, LEFT, RIGHT, TOP, BOTTOM = range(16)
"""The last four bound the numbers of the columns and rows of pixels that it may reach."""

TILE_WIDTH, TILE_HEIGHT = 512, 32
FAINTEST = math.log2(1 / 255)
TO_BASE_2 = math.sqrt(0.5 / math.log(2))
"""exp(−r²/2) = 2^−(k·r)² for this k."""
LEAST_SHARPNESS = 0.000025

_LOG2_E = math.log2(math.e)
_LARGEST = 1e7
"""A σ is cut off at about this many pixels, so that its fourth power fits a float32."""


@subroutine
def exp(exponent: Lanes) -> Lanes:
    return if_above(exponent, -80, exp2(_LOG2_E * lesser(exponent, 80)), 0)


@subroutine
def offset_of(table: Floats, at: int, camera: Floats) -> Vector:
    """From the eye to the centres of the block that starts at `at`."""
    offset = add(load_vector(table, at + 16 * POSITION), spread_vector(camera, lenses.FROM_EYE))
    return add(offset, spread_vector(camera, lenses.FROM_EYE_REST))


@subroutine
def own_axes(table: Floats, at: int) -> Matrix:
    w, turn = load(table, at + 16 * ROTATION), load_vector(table, at + 16 * (ROTATION + 1))
    (x, y, z), two = turn, 2 / (w * w + dot(turn, turn))
    tx, ty, tz = two * x, two * y, two * z
    return (
        (1 - ty * y - tz * z, tx * y + tz * w, tx * z - ty * w),
        (tx * y - tz * w, 1 - tx * x - tz * z, ty * z + tx * w),
        (tx * z + ty * w, ty * z - tx * w, 1 - tx * x - ty * y),
    )


@subroutine
def sigmas(table: Floats, at: int, across: Vector, down: Vector) -> Vector:
    most = _LARGEST / sqrt(dot(across, across) + dot(down, down))
    x, y, z = load_vector(table, at + 16 * LOG_SCALE)
    return lesser(exp(x), most), lesser(exp(y), most), lesser(exp(z), most)


@subroutine
def ellipse(p: Vector, q: Vector, blur: float) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """a, b and d in units of σ, and the share of the determinant that is not owed to the blur.

    `p` and `q` are how far each of the splat's axes reaches across and down the picture.
    """
    # A sum of squares: xx·yy − xy² would cancel for a needle.
    normal, tall = cross(p, q), dot(q, q) + blur
    bare = dot(normal, normal)
    inverse, d = 1 / (bare + blur * (dot(p, p) + tall)), 1 / sqrt(tall)
    a = sqrt(tall * inverse)
    return a, 0 - a * dot(p, q) * d * d, d, bare * inverse


@subroutine
def _disc(p: Vector, q: Vector, tilt: Vector) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """a, b, d, e and f. The disc's axes are turned in its plane, so that v needs no dx."""
    area, length = p[0] * q[1] - p[1] * q[0], sqrt(q[0] * q[0] + q[1] * q[1])
    size, inverse = greater(area, 0 - area), 1 / area
    slant = (p[0] * q[0] + p[1] * q[1]) / length
    e, f = (tilt[1] * q[0] - tilt[0] * q[1]) * inverse, (tilt[0] * p[1] - tilt[1] * p[0]) * inverse
    return (  # Of a disc that is seen edge on, only the filter shows.
        if_above(size, 1e-12, length / size, 1e3),
        if_above(size, 1e-12, 0 - slant / size, 0),
        if_above(size, 1e-12, 1 / length, 1e3),
        if_above(size, 1e-12, e, 0),
        if_above(size, 1e-12, f, 0),
    )


@subroutine
def _disc_span(row: Vector, tilt: Vector, reach: Lanes) -> tuple[Lanes, Lanes]:
    """The least and greatest row·u / (1 + tilt·u) for |u| ≤ reach, or of the disc's filter."""
    ahead = 1 / (reach * reach) - tilt[0] * tilt[0] - tilt[1] * tilt[1]
    middle = 0 - (row[0] * tilt[0] + row[1] * tilt[1]) / ahead
    half = sqrt(middle * middle + (row[0] * row[0] + row[1] * row[1]) / ahead)
    half = if_above(ahead, 0, half, math.inf)  # It may reach behind the camera.
    blur = reach * math.sqrt(0.5)
    return lesser(0 - blur, middle - half), greater(blur, middle + half)


@subroutine
def _level(table: Floats, at: int, camera: Floats, depth: Lanes) -> Lanes:
    """log₂ of the opacity; far below `FAINTEST` for a splat that is too near."""
    fade = lesser((depth - camera[lenses.NEAR]) * camera[lenses.PER_FADE], 1)
    boost = load(table, at + 16 * BOOST)
    opacity = if_above(boost, 0, fade, fade / (1 + exp(0 - load(table, at + 16 * LOGIT))))
    return if_above(opacity, 1e-30, log2(opacity) + boost, -100)


@subroutine
def _enlist(
    members: NDArray[np.uint16], block: int, first: Lanes, last: Lanes, side: int, shows: int
) -> None:
    for place in range(len(members)):
        reached = bits_above(side * (place + 1), first) & ~bits_above(side * place, last)
        members[place, block] = reached & shows


@kernel(
    reads("f4", 3),
    reads("f4", 1),
    BOOL,
    INT,
    writes("f4", 3),
    writes("u2", 2),
    writes("u2", 2),
    wide=True,
)
def project(
    table: Floats,
    camera: Floats,
    wrapped: bool,
    first: int,
    footprints: Floats,
    in_rows: NDArray[np.uint16],
    in_columns: NDArray[np.uint16],
) -> None:
    """Fill the footprints from the block `first` on, and say which tiles they reach.

    `in_rows` and `in_columns` have a bit for each splat, and start as zeros. If `wrapped`, these
    are the second copies that an equirect view needs.
    """
    basis, out = np.empty(24 * 16, np.float32), np.empty(16 * 16, np.float32)
    terms, eye = (table.shape[1] - SH_REST) // 3, axes_of(camera)
    lens, mode, blur = camera[lenses.LENS], camera[lenses.MODE], camera[lenses.BLUR]
    for block in range(len(table)):
        at, slot = 16 * table.shape[1] * block, first + block
        for row in range(SH_REST):
            prefetch(table, at + 16 * (2 * table.shape[1] + row))
        offset = offset_of(table, at, camera)
        if lens < lenses.FISHEYE:
            (x, y, depth), across, down = through_flat_lens(camera, into(eye, offset))
        else:
            (x, y, depth), across, down = through_round_lens(camera, into(eye, offset))
        if wrapped:
            x = x + if_above(x, 0, -math.tau, math.tau) * camera[lenses.FX]
        x, y = x + camera[lenses.CX], y + camera[lenses.CY]
        level = _level(table, at, camera, depth)
        if not bits_above(level, FAINTEST):
            continue

        for row in range(SH_REST, table.shape[1]):
            prefetch(table, at + 16 * (table.shape[1] + row))
        axes, sigma = own_axes(table, at), sigmas(table, at, across, down)
        p = product(into(axes, out_of(eye, across)), sigma)
        q = product(into(axes, out_of(eye, down)), sigma)
        if mode == lenses.DISCS:
            zoom = 1 / depth if lens == lenses.PINHOLE else spread(0)
            tilt = scaled(product(into(axes, eye[2]), sigma), zoom)
            reach = sqrt(level - FAINTEST) * (1 / TO_BASE_2)
            a, b, d, e, f = _disc(p, q, tilt)
            left, right = _disc_span(p, tilt, reach)
            top, bottom = _disc_span(q, tilt, reach)
        else:
            a, b, d, sharpness = ellipse(p, q, blur)
            if mode == lenses.ANTIALIASED:
                level = level + 0.5 * log2(greater(sharpness, LEAST_SHARPNESS))
            reach = sqrt(level - FAINTEST) * (1 / TO_BASE_2)
            wide = sqrt(dot(p, p) + blur)
            e, f = reach * dot(p, q) / wide, (1 / TO_BASE_2) / a
            right, bottom = reach * wide, reach / d
            left, top = 0 - right, 0 - bottom

        # Adding nearly a whole pixel makes the later rounding down give the first that is reached.
        left, top = greater(x + left + 0.499, 0), greater(y + top + 0.499, 0)
        right = lesser(x + right - 0.499, camera[lenses.WIDTH] - 0.5)
        bottom = lesser(y + bottom - 0.499, camera[lenses.HEIGHT] - 0.5)
        shows = bits_above(level, FAINTEST) & bits_above(a, 0)
        # This leaves out what is not a number, or so far away that its square would overflow.
        shows &= bits_above(1e36, a + d + b * b + x * x + y * y + depth * depth)
        shows &= bits_above(camera[lenses.WIDTH], left) & bits_above(right, 0)
        shows &= bits_above(camera[lenses.HEIGHT], top) & bits_above(bottom, 0)
        if not shows:
            continue
        _enlist(in_rows, slot, top, bottom, TILE_HEIGHT, shows)
        _enlist(in_columns, slot, left, right, TILE_WIDTH, shows)

        if terms:
            fill_basis(basis, terms, eye[2] if lens == lenses.ORTHO else offset)
        red, green, blue = shade(table, at, terms, basis)
        store_vector(out, 16 * X, (x, y, a * TO_BASE_2))
        store_vector(out, 16 * B, (b * TO_BASE_2, d * TO_BASE_2, e))
        store_vector(out, 16 * F, (f, level, _clamped(red)))
        store_vector(out, 16 * GREEN, (_clamped(green), _clamped(blue), depth))
        store_vector(out, 16 * LEFT, (left, right, top))
        store(out, 16 * BOTTOM, bottom)
        transpose(out, 0, footprints, 256 * slot)


@subroutine
def _clamped(channel: Lanes) -> Lanes:
    """The upper limit keeps squared errors finite."""
    return lesser(greater(spread(0), channel), 1e6)
