"""Where a lens puts a point, and how that place moves with the point.

A *camera* is a view as float32 values, at the places named below.
"""

import math

import numpy as np

from convertkit.model import GaussianCloud
from convertkit.rendering.cpu.table import Floats
from convertkit.rendering.cpu.vectors import Matrix, Vector, dot, spread_vector
from convertkit.rendering.view import LENSES, View
from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import Lanes, greater, if_above, lesser, spread, sqrt

FROM_EYE, FROM_EYE_REST = 9, 12
"""After the rotation comes minus the eye, as two parts, since one float32 may be too coarse."""
FX, FY, CX, CY, WIDTH, HEIGHT, NEAR, BLUR, PER_FADE, WIDEST, LENS, MODE = range(15, 27)
PINHOLE, ORTHO, FISHEYE, EQUIRECT = range(4)
PLAIN, ANTIALIASED, DISCS = range(3)

_MODES = ("plain", "antialiased", "2dgs")
_MARGIN = np.float32(0.15)


def camera_of(view: View, cloud: GaussianCloud) -> Floats:
    from_eye = np.subtract(cloud.origin, view.eye)
    coarse = from_eye.astype(np.float32)
    pose = [*np.ravel(view.rotation), *coarse, *(from_eye - coarse)]
    lens = [*view.focal, *view.principal, *view.size, view.near, view.blur]
    lens += [1 / max(view.fade, 1e-36), view.widest_angle, LENSES.index(view.lens)]
    return np.array([*pose, *lens, _MODES.index(cloud.render_mode)], np.float32)


@subroutine
def axes_of(camera: Floats) -> Matrix:
    return spread_vector(camera, 0), spread_vector(camera, 3), spread_vector(camera, 6)


@subroutine
def _atan2(y: Lanes, x: Lanes) -> Lanes:
    tall, wide = greater(y, 0 - y), greater(x, 0 - x)
    slope = lesser(tall, wide) / greater(greater(tall, wide), 1e-30)
    # Halving the angle twice leaves it so small that four terms of the series are exact.
    slope = slope / (1 + sqrt(1 + slope * slope))
    slope = slope / (1 + sqrt(1 + slope * slope))
    square = slope * slope
    angle = slope * (4 - square * (4 / 3 - square * (4 / 5 - square * (4 / 7))))
    angle = if_above(tall, wide, math.pi / 2 - angle, angle)
    angle = if_above(0, x, math.pi - angle, angle)
    return if_above(0, y, 0 - angle, angle)


@subroutine
def _held(offset: Lanes, middle: float, side: float) -> Lanes:
    return lesser(greater(offset, -middle - _MARGIN * side), side + _MARGIN * side - middle)


@subroutine
def through_flat_lens(camera: Floats, point: Vector) -> tuple[Vector, Vector, Vector]:
    """The place (x and y from the principal point, and depth), and the two rows of the Jacobian."""
    fx, fy, zero = spread(camera[FX]), spread(camera[FY]), spread(0)
    if camera[LENS] == ORTHO:
        return (fx * point[0], fy * point[1], point[2]), (fx, zero, zero), (zero, fy, zero)
    zoom = 1 / point[2]
    x, y = fx * zoom * point[0], fy * zoom * point[1]
    lean_x, lean_y = x, y
    if camera[MODE] != DISCS:
        lean_x, lean_y = _held(x, camera[CX], camera[WIDTH]), _held(y, camera[CY], camera[HEIGHT])
    across, down = (fx * zoom, zero, zero - lean_x * zoom), (zero, fy * zoom, zero - lean_y * zoom)
    return (x, y, point[2]), across, down


@subroutine
def through_round_lens(camera: Floats, point: Vector) -> tuple[Vector, Vector, Vector]:
    """As `through_flat_lens`. What a fisheye leaves out is given the depth −∞."""
    (x, y, z), fx, fy = point, camera[FX], camera[FY]
    distance = sqrt(dot(point, point))
    near = 1 / (distance * distance)
    if camera[LENS] == FISHEYE:
        rho = greater(sqrt(x * x + y * y), 1e-4 * distance)
        angle = _atan2(rho, z)
        gain = angle / rho
        bend = (z * near - gain) / (rho * rho)
        return (
            (fx * gain * x, fy * gain * y, if_above(angle, camera[WIDEST], -math.inf, distance)),
            (fx * (gain + bend * x * x), fx * bend * x * y, -fx * x * near),
            (fy * bend * x * y, fy * (gain + bend * y * y), -fy * y * near),
        )
    rho = greater(sqrt(x * x + z * z), 1e-4 * distance)
    turn, lift = fx / (rho * rho), -fy * y * near / rho
    return (
        (fx * _atan2(x, z), fy * _atan2(y, rho), distance),
        (turn * z, spread(0), 0 - turn * x),
        (lift * x, fy * rho * near, lift * z),
    )
