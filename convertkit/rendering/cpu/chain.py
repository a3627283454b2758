"""The chain rule: from the slopes that `peeling` found on screen, back to the splats' own values.

The results are a table like the cloud's. Its row `BOOST` has the pixels that each splat paints.
"""

import numpy as np

from convertkit.maths.harmonics import C0
from convertkit.rendering.cpu import lenses, peeling
from convertkit.rendering.cpu.lenses import axes_of, through_flat_lens
from convertkit.rendering.cpu.projection import (
    LEAST_SHARPNESS,
    TO_BASE_2,
    ellipse,
    exp,
    offset_of,
    own_axes,
    sigmas,
)
from convertkit.rendering.cpu.shading import fill_basis, shade
from convertkit.rendering.cpu.table import (
    BOOST,
    LOG_SCALE,
    LOGIT,
    POSITION,
    ROTATION,
    SH_DC,
    SH_REST,
    Floats,
)
from convertkit.rendering.cpu.vectors import (
    Vector,
    add,
    cross,
    dot,
    into,
    load_vector,
    mix,
    out_of,
    product,
    scaled,
    store_vector,
)
from convertkit.runtime.kernels import BOOL, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    Lanes,
    bits_above,
    if_above,
    load,
    spread,
    sqrt,
    store,
    transpose,
)

LOG_ALPHA, COVARIANCE, MORE_ROWS = 0, 1, 7
"""The rows of a second table, for the derivatives that belong to no field."""

_NUDGE = 0.002
"""Radians by which the line of sight is turned, to see how a splat's colour changes with it."""


@subroutine
def _by_sight(basis: Floats, pulls: Floats, terms: int, offset: Vector) -> Vector:
    """The slope by position that comes of the line of sight. `basis` holds its harmonics."""
    step, zero = _NUDGE * sqrt(dot(offset, offset)), spread(0)
    nudge, slopes, before = (step, zero, zero), (zero, zero, zero), zero
    for term in range(terms):
        before = before + load(basis, 16 * term) * load(pulls, 16 * term)
    for _ in range(3):
        fill_basis(basis, terms, add(offset, nudge))
        after = zero
        for term in range(terms):
            after = after + load(basis, 16 * term) * load(pulls, 16 * term)
        nudge, slopes = (nudge[2], nudge[0], nudge[1]), (slopes[1], slopes[2], after - before)
    return scaled(slopes, 1 / step)


@subroutine
def _store_rotation(table: Floats, at: int, torque: Vector, out: Floats) -> None:
    """`torque` is the slope by a small turn about each of the splat's own axes."""
    w, turn = load(table, at + 16 * ROTATION), load_vector(table, at + 16 * (ROTATION + 1))
    gain = 2 / (w * w + dot(turn, turn))
    store(out, at + 16 * ROTATION, 0 - gain * dot(turn, torque))
    store_vector(out, at + 16 * (ROTATION + 1), mix(torque, gain * w, cross(turn, torque), gain))


@subroutine
def _unless_held(place: Lanes, lean: Lanes, zoom: Lanes, slope: Lanes) -> Lanes:
    """`slope` where the Jacobian follows the centre, and 0 where it is held near the picture."""
    gap = lean + place * zoom
    return if_above(gap * gap, 1e-10 * lean * lean, 0, slope)


@kernel(
    reads("f4", 3),
    reads("f4", 1),
    BOOL,
    writes("f4", 3),
    writes("f4", 3),
    writes("f4", 3),
    wide=True,
)
def chain(
    table: Floats, camera: Floats, harmonics: bool, sums: Floats, out: Floats, more: Floats
) -> None:
    """Fill `out`, and `more` unless it is empty; `sums` is cleared for the next view.

    Only the row `BOOST` means anything for a splat that paints nothing, and the rows of `sh_rest`
    are filled only for `harmonics`.
    """
    basis, pulls = np.empty(24 * 16, np.float32), np.empty(24 * 16, np.float32)
    found = np.empty(16 * 16, np.float32)
    terms, eye, zero = (table.shape[1] - SH_REST) // 3, axes_of(camera), spread(0)
    pinhole, mode = camera[lenses.LENS] == lenses.PINHOLE, camera[lenses.MODE]
    for block in range(len(table)):
        at = 16 * table.shape[1] * block
        transpose(sums, 256 * block, found, 0)
        shown, slope = load(found, 16 * peeling.SHOWN), load(found, 16 * peeling.SLOPE)
        store(out, at + 16 * BOOST, shown)
        if not bits_above(shown, 0):
            continue
        for row in range(16):
            store(sums, 256 * block + 16 * row, 0)

        by_logit = slope / (1 + exp(load(table, at + 16 * LOGIT)))
        store(out, at + 16 * LOGIT, if_above(load(table, at + 16 * BOOST), 0, 0, by_logit))
        offset = offset_of(table, at, camera)
        if terms:
            fill_basis(basis, terms, offset if pinhole else eye[2])
        red, green, blue = shade(table, at, terms, basis)
        r, g, b = load_vector(found, 16 * peeling.BY_RED)
        r, g, b = if_above(red, 0, r, 0), if_above(green, 0, g, 0), if_above(blue, 0, b, 0)
        store_vector(out, at + 16 * SH_DC, scaled((r, g, b), spread(C0)))
        for term in range(terms if harmonics or pinhole else 0):
            row, value = at + 16 * (SH_REST + term), load(basis, 16 * term)
            pull = r * load(table, row) + g * load(table, row + 16 * terms)
            store(pulls, 16 * term, pull + b * load(table, row + 32 * terms))
            if harmonics:
                store(out, row, r * value)
                store(out, row + 16 * terms, g * value)
                store(out, row + 32 * terms, b * value)

        if len(more):
            store(more, 16 * (MORE_ROWS * block + LOG_ALPHA), slope)
        if mode == lenses.DISCS:
            for row in range(POSITION, LOGIT):
                store(out, at + 16 * row, 0)
            continue

        (x, y, depth), across, down = through_flat_lens(camera, into(eye, offset))
        axes, sigma = own_axes(table, at), sigmas(table, at, across, down)
        world_x, world_y = out_of(eye, across), out_of(eye, down)
        own_x, own_y = into(axes, world_x), into(axes, world_y)
        a, b, d, sharpness = ellipse(
            product(own_x, sigma), product(own_y, sigma), camera[lenses.BLUR]
        )
        # From here on the screen is measured in u and v, in which the footprint is a unit circle.
        # That keeps a needle's slopes from cancelling.
        own_u, own_v = mix(own_x, a, own_y, b), scaled(own_y, d)
        p, q = product(own_u, sigma), product(own_v, sigma)
        uu, uv, vv = scaled(load_vector(found, 16 * peeling.BY_UU), spread(TO_BASE_2**-2))
        if mode == lenses.ANTIALIASED:
            live = if_above(sharpness, LEAST_SHARPNESS, slope, 0)
            gain = if_above(sharpness, LEAST_SHARPNESS, slope / sharpness, 0)
            uu, vv = uu + gain * dot(q, q) - live, vv + gain * dot(p, p) - live
            uv = uv - gain * dot(p, q)
        by_p, by_q = mix(p, uu, q, uv), mix(p, uv, q, vv)
        by_scale = add(product(by_p, p), product(by_q, q))
        store_vector(out, at + 16 * LOG_SCALE, by_scale)
        by_u, by_v = product(by_p, sigma), product(by_q, sigma)
        _store_rotation(table, at, add(cross(by_u, own_u), cross(by_v, own_v)), out)
        if len(more):
            u, v = mix(world_x, a, world_y, b), scaled(world_y, d)
            gu, gv = mix(u, 0.5 * uu, v, 0.5 * uv), mix(u, 0.5 * uv, v, 0.5 * vv)
            row = 16 * (MORE_ROWS * block + COVARIANCE)
            store_vector(more, row, mix(gu, u[0], gv, v[0]))
            _, yy, yz = mix(gu, u[1], gv, v[1])
            store_vector(more, row + 48, (yy, yz, gu[2] * u[2] + gv[2] * v[2]))

        su = load(found, 16 * peeling.BY_U) * (1 / TO_BASE_2)
        sv = load(found, 16 * (peeling.BY_U + 1)) * (1 / TO_BASE_2)
        by_x, by_y, beyond = a * su, b * su + d * sv, depth - camera[lenses.NEAR]
        by_depth = if_above(1, beyond * camera[lenses.PER_FADE], slope / beyond, 0)
        by_sight = zero, zero, zero
        if pinhole:  # The Jacobian leans as the centre moves aside, and shrinks with its depth.
            zoom, forward = 1 / depth, into(axes, eye[2])
            lean_u, lean_v = zoom * dot(by_u, forward), zoom * dot(by_v, forward)
            by_x = by_x - _unless_held(x, across[2], zoom, a * lean_u)
            by_y = by_y - _unless_held(y, down[2], zoom, b * lean_u + d * lean_v)
            growth = by_scale[0] + by_scale[1] + by_scale[2]
            by_depth = by_depth - zoom * (growth + by_x * x + by_y * y)
            if terms:
                by_sight = _by_sight(basis, pulls, terms, offset)
        by_point = by_x * across[0], by_y * down[1], by_depth
        store_vector(out, at + 16 * POSITION, add(out_of(eye, by_point), by_sight))
