"""Converts between a splat's stored shape (scales and a quaternion) and the matrices used here.

A *body* is sixteen float32 values: the centre; a 3×3 matrix, row by row, whose columns are the
splat's axes times their σ; the opacity; and red, green and blue.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering import View
from convertkit.runtime import map_blocks
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

Floats: TypeAlias = NDArray[np.float32]
Quaternion: TypeAlias = tuple[float, float, float, float]

_MOST_TURNS = 18
# float32 covariances cannot tell a variance below this share of the largest from zero.
_THINNEST = 1e-8


@kernel(reads("f4", 2, strided=True), reads("f4", 2), writes("f4", 2, strided=True))
def fill_axes(rotations: Floats, scales: Floats, axes: Floats) -> None:
    """Fill (N, 9) with the rotation matrix of each quaternion, its columns times `scales`."""
    for i in range(len(axes)):
        w, x = np.float64(rotations[i, 0]), np.float64(rotations[i, 1])
        y, z = np.float64(rotations[i, 2]), np.float64(rotations[i, 3])
        two = 2 / (w * w + x * x + y * y + z * z)
        a, b, c = scales[i, 0], scales[i, 1], scales[i, 2]
        axes[i, 0] = a - a * two * (y * y + z * z)
        axes[i, 1] = b * two * (x * y - w * z)
        axes[i, 2] = c * two * (x * z + w * y)
        axes[i, 3] = a * two * (x * y + w * z)
        axes[i, 4] = b - b * two * (x * x + z * z)
        axes[i, 5] = c * two * (y * z - w * x)
        axes[i, 6] = a * two * (x * z - w * y)
        axes[i, 7] = b * two * (y * z + w * x)
        axes[i, 8] = c - c * two * (x * x + y * y)


@kernel(reads("f4", 2), writes("f4", 2, strided=True))
def fill_covariances(bodies: Floats, covariances: Floats) -> None:
    """Fill (N, 6) with xx, xy, xz, yy, yz and zz."""
    for i in range(len(bodies)):
        place = 0
        for row in range(3, 12, 3):
            for other in range(row, 12, 3):
                covariances[i, place] = (
                    bodies[i, row] * bodies[i, other]
                    + bodies[i, row + 1] * bodies[i, other + 1]
                    + bodies[i, row + 2] * bodies[i, other + 2]
                )
                place += 1


@kernel(reads("f4", 2), reads("f4", 2), FLOAT, writes("f4", 1), fastmath=True)
def _fill_areas(bodies: Floats, camera: Floats, blur: float, areas: Floats) -> None:
    for i in range(len(bodies)):
        xx = yy = np.float32(blur)
        xy, fade = np.float32(0), camera[2, 3]
        for axis in range(3):
            x, y, z = bodies[i, 3 + axis], bodies[i, 6 + axis], bodies[i, 9 + axis]
            across = camera[0, 0] * x + camera[0, 1] * y + camera[0, 2] * z
            down = camera[1, 0] * x + camera[1, 1] * y + camera[1, 2] * z
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
            fade += camera[2, axis] * bodies[i, axis]
        # The determinant cancels for a needle, but the blur gives it a floor.
        determinant = max(xx * yy - xy * xy, np.float32(blur) * (xx + yy - np.float32(blur)))
        opacity = bodies[i, 12] * min(max(fade, np.float32(0)), np.float32(1))
        areas[i] = np.float32(math.tau) * opacity * np.sqrt(determinant)


def areas_in(view: View, bodies: Floats) -> Floats:
    """(N,): the sum of each body's α over the pixels of an ortho view that fades, hidden or not."""
    camera = np.column_stack([view.rotation, -view.rotation @ view.eye - [0, 0, view.near]])
    camera *= np.array([*view.focal, 1 / view.fade])[:, None]
    areas = np.empty(len(bodies), np.float32)
    _fill_areas(bodies, camera.astype(np.float32), view.blur, areas)
    return areas


@inline
def _cycled(w: float, x: float, y: float, z: float) -> Quaternion:
    """The same three axes, renamed so that y, z, x become x, y, z; twice as long."""
    return w - x - y - z, w + x + y - z, w - x + y + z, w + x - y + z


@kernel(reads("f4", 2, strided=True), writes("f4", 2), writes("f4", 2))
def _diagonalize(covariances: Floats, scales: Floats, rotations: Floats) -> None:
    """Jacobi's method: turn about z until xy is 0, rename the axes, and repeat."""
    for i in range(len(covariances)):
        xx, xy = np.float64(covariances[i, 0]), np.float64(covariances[i, 1])
        xz, yy = np.float64(covariances[i, 2]), np.float64(covariances[i, 3])
        yz, zz = np.float64(covariances[i, 4]), np.float64(covariances[i, 5])
        w, x, y, z = 1.0, 0.0, 0.0, 0.0
        trace = abs(xx + yy + zz)
        for _ in range(_MOST_TURNS):
            if abs(xy) + abs(xz) + abs(yz) <= 1e-6 * trace:
                break
            if xy != 0:
                gap = xx - yy
                tan = 2 * xy / (gap + math.copysign(math.sqrt(gap * gap + 4 * xy * xy), gap))
                secant = math.sqrt(1 + tan * tan)
                half = tan / (1 + secant)
                xx, xy, yy = xx + tan * xy, np.float64(0), yy - tan * xy
                xz, yz = (xz + tan * yz) / secant, (yz - tan * xz) / secant
                w, x, y, z = w - z * half, x + y * half, y - x * half, z + w * half
            xx, xy, xz, yy, yz, zz = yy, yz, xy, zz, xz, xx
            w, x, y, z = _cycled(w, x, y, z)
        for _ in range(2):
            if zz > min(xx, yy):
                xx, yy, zz = yy, zz, xx
                w, x, y, z = _cycled(w, x, y, z)
        least = max(_THINNEST * trace, 1e-30)
        scales[i, 0], scales[i, 1] = math.sqrt(max(xx, least)), math.sqrt(max(yy, least))
        scales[i, 2] = math.sqrt(max(zz, least))
        unit = math.copysign(1 / math.sqrt(w * w + x * x + y * y + z * z), w)
        rotations[i, 0], rotations[i, 1] = w * unit, x * unit
        rotations[i, 2], rotations[i, 3] = y * unit, z * unit


def scales_and_rotations(covariances: Floats) -> tuple[Floats, Floats]:
    """σ (N, 3), the smallest last, and unit quaternions (N, 4) for covariances (N, 6)."""
    scales = np.empty((len(covariances), 3), np.float32)
    rotations = np.empty((len(covariances), 4), np.float32)
    map_blocks(
        lambda rows: _diagonalize(covariances[rows], scales[rows], rotations[rows]), len(scales)
    )
    return scales, rotations
