"""Converts between a splat's stored shape (scales and a quaternion) and the matrices used here.

A *body* is sixteen float32 values: the centre; a 3×3 matrix, row by row, whose columns are the
splat's axes times their σ; the opacity; and red, green and blue. A *shape* starts with the centre,
and xx, xy, xz, yy, yz and zz of the covariance.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.harmonics import C0
from convertkit.rendering import View
from convertkit.runtime.kernels import BOOL, FLOAT, inline, kernel, reads, subroutine, writes
from convertkit.runtime.lanes import (
    WIDTH,
    Lanes,
    greater,
    if_above,
    lesser,
    load,
    log2,
    spread,
    sqrt,
    store,
)

Floats: TypeAlias = NDArray[np.float32]
Quaternion: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]

OPAQUE = 0.9999
_ROWS, _EACH = reads("f4", 2, strided=True), reads("f4", 1, strided=True)
_FARTHEST = np.float32(1e7)
"""Centres are cut off here, in radii, so that their fourth powers fit a float32."""
_TURNS = 12
# float32 covariances cannot tell a variance below this share of the largest from zero.
_THINNEST = 1e-8


@inline
def _set_axes(rotations: Floats, scales: Floats, i: int, out: Floats, at: int) -> None:
    w, x = np.float64(rotations[i, 0]), np.float64(rotations[i, 1])
    y, z = np.float64(rotations[i, 2]), np.float64(rotations[i, 3])
    two = 2 / (w * w + x * x + y * y + z * z)
    a, b, c = scales[i, 0], scales[i, 1], scales[i, 2]
    out[i, at] = a - a * two * (y * y + z * z)
    out[i, at + 1] = b * two * (x * y - w * z)
    out[i, at + 2] = c * two * (x * z + w * y)
    out[i, at + 3] = a * two * (x * y + w * z)
    out[i, at + 4] = b - b * two * (x * x + z * z)
    out[i, at + 5] = c * two * (y * z - w * x)
    out[i, at + 6] = a * two * (x * z - w * y)
    out[i, at + 7] = b * two * (y * z + w * x)
    out[i, at + 8] = c - c * two * (x * x + y * y)


@kernel(_ROWS, reads("f4", 2), writes("f4", 2))
def fill_axes(rotations: Floats, scales: Floats, axes: Floats) -> None:
    """Start each row with the rotation matrix of its quaternion, its columns times `scales`."""
    for i in range(len(axes)):
        _set_axes(rotations, scales, i, axes, 0)


@kernel(
    _ROWS,
    _ROWS,
    reads("f4", 2),
    _EACH,
    _ROWS,
    reads("f4", 1),
    writes("f4", 2),
)
def fill_bodies(
    positions: Floats,
    rotations: Floats,
    scales: Floats,
    alphas: Floats,
    sh_dc: Floats,
    ball: Floats,
    bodies: Floats,
) -> None:
    """Centres are measured in `ball`, which is a centre and a radius. `scales` already are."""
    zoom = np.float32(1) / ball[3]
    for i in range(len(bodies)):
        for axis in range(3):
            offset = (positions[i, axis] - ball[axis]) * zoom
            bodies[i, axis] = min(max(offset, -_FARTHEST), _FARTHEST)
            bodies[i, 13 + axis] = sh_dc[i, axis] * np.float32(C0) + np.float32(0.5)
        _set_axes(rotations, scales, i, bodies, 3)
        bodies[i, 12] = min(max(alphas[i], np.float32(0)), np.float32(100))


@subroutine
def set_covariance(bodies: Floats, i: int, shapes: Floats) -> None:
    place = 3
    for row in range(3, 12, 3):
        x, y, z = bodies[i, row], bodies[i, row + 1], bodies[i, row + 2]
        for at in range(row, 12, 3):
            shapes[i, place] = x * bodies[i, at] + y * bodies[i, at + 1] + z * bodies[i, at + 2]
            place += 1


@kernel(reads("f4", 2), writes("f4", 2))
def fill_shapes(bodies: Floats, shapes: Floats) -> None:
    for i in range(len(bodies)):
        for axis in range(3):
            shapes[i, axis] = bodies[i, axis]
        set_covariance(bodies, i, shapes)


@kernel(reads("f4", 2), reads("f4", 2), FLOAT, BOOL, writes("f4", 1), fastmath=True)
def _fill_areas(bodies: Floats, camera: Floats, blur: float, pinhole: bool, areas: Floats) -> None:
    for i in range(len(bodies)):
        xx = xy = yy = np.float32(0)
        depth, least = camera[2, 3], np.float32(blur)
        for axis in range(3):
            x, y, z = bodies[i, 3 + axis], bodies[i, 6 + axis], bodies[i, 9 + axis]
            across = camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z
            down = camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
            depth += camera[2, axis] * bodies[i, axis]
        zoom = np.float32(1) / max(depth * depth, np.float32(1e-6)) if pinhole else np.float32(1)
        # The determinant cancels for a needle, but the blur gives it a floor.
        bare = max(xx * yy - xy * xy, np.float32(0)) * zoom * zoom
        determinant = bare + least * ((xx + yy) * zoom + least)
        areas[i] = np.float32(math.tau) * bodies[i, 12] * np.sqrt(determinant)


def areas_in(view: View, bodies: Floats) -> Floats:
    """(N,): about the sum of each body's α over the pixels of a flat view, hidden or not."""
    camera = np.column_stack([view.rotation, -view.rotation @ view.eye])
    camera *= np.array([*view.focal, 1])[:, None]
    areas = np.empty(len(bodies), np.float32)
    _fill_areas(bodies, camera.astype(np.float32), view.blur, view.lens == "pinhole", areas)
    return areas


@subroutine
def _cycled(turn: Quaternion) -> Quaternion:
    """The same three axes, renamed so that y, z, x become x, y, z."""
    w, x, y, z = 0.5 * turn[0], 0.5 * turn[1], 0.5 * turn[2], 0.5 * turn[3]
    return w - x - y - z, w + x + y - z, w - x + y + z, w + x - y + z


@subroutine
def _diagonalize(rows: Floats) -> None:
    """From six rows of covariances to three of ln σ, the smallest last, and four of quaternions.

    This is Jacobi's method: turn about z until xy is 0, rename the axes, and repeat.
    """
    trace = load(rows, 0) + load(rows, 48) + load(rows, 80)
    trace = greater(greater(trace, 0 - trace), 1e-30)
    unit = 1 / trace
    xx, xy, xz = unit * load(rows, 0), unit * load(rows, 16), unit * load(rows, 32)
    yy, yz, zz = unit * load(rows, 48), unit * load(rows, 64), unit * load(rows, 80)
    w, x, y, z = spread(1), spread(0), spread(0), spread(0)
    for _ in range(_TURNS):
        # What is small enough counts as 0, since subnormal numbers are slow.
        xy, gap = if_above(greater(xy, 0 - xy), 1e-8, xy, 0), xx - yy
        root = sqrt(gap * gap + 4 * xy * xy) + 1e-18
        tan = 2 * xy / (gap + if_above(0, gap, 0 - root, root))
        secant = sqrt(1 + tan * tan)
        half, cos = tan / (1 + secant), 1 / secant
        xx, yy, zz = yy - tan * xy, zz, xx + tan * xy
        xy, xz, yz = (yz - tan * xz) * cos, spread(0), (xz + tan * yz) * cos
        w, x, y, z = _cycled((w - z * half, x + y * half, y - x * half, z + w * half))
    for _ in range(2):
        least, (a, b, c, d) = lesser(xx, yy), _cycled((w, x, y, z))
        w, x = if_above(zz, least, a, w), if_above(zz, least, b, x)
        y, z = if_above(zz, least, c, y), if_above(zz, least, d, z)
        xx, yy, zz = (
            if_above(zz, least, yy, xx),
            if_above(zz, least, zz, yy),
            if_above(zz, least, xx, zz),
        )
    unit = if_above(0, w, -1, 1) / sqrt(w * w + x * x + y * y + z * z)
    for row, variance in enumerate((xx, yy, zz)):
        square = greater(greater(variance, _THINNEST) * trace, 1e-30)
        store(rows, WIDTH * row, log2(square) * (math.log(2) / 2))
    for row, part in enumerate((w, x, y, z)):
        store(rows, WIDTH * (3 + row), part * unit)


@kernel(
    reads("i8", 1),
    reads("f4", 2),
    _EACH,
    reads("f4", 1),
    *[writes("f4", 2)] * 3,
    writes("f4", 1),
    wide=True,
)
def store_shapes(
    chosen: NDArray[np.int64],
    shapes: Floats,
    alphas: Floats,
    ball: Floats,
    positions: Floats,
    log_scales: Floats,
    rotations: Floats,
    logits: Floats,
) -> None:
    """Set some rows of a cloud's fields from the same rows of shapes, as measured in `ball`."""
    rows, log_radius = np.zeros((8, WIDTH), np.float32), np.log(ball[3])
    for first in range(0, len(chosen), WIDTH):
        some = chosen[first : first + WIDTH]
        for lane, row in enumerate(some):
            rows[7, lane] = alphas[np.uint64(row)]
            for value in range(6):
                rows[value, lane] = shapes[np.uint64(row), 3 + value]
        _diagonalize(rows)
        alpha = lesser(greater(load(rows, 7 * WIDTH), 1e-6), OPAQUE)
        store(rows, 7 * WIDTH, log2(alpha / (1 - alpha)) * math.log(2))
        for lane, row in enumerate(some):
            i = np.uint64(row)
            for axis in range(3):
                positions[i, axis] = shapes[i, axis] * ball[3] + ball[axis]
                log_scales[i, axis] = rows[axis, lane] + log_radius
            for part in range(4):
                rotations[i, part] = rows[3 + part, lane]
            logits[i] = rows[7, lane]
