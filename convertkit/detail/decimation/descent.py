"""One step of gradient descent (Adam) on the bodies that a view showed.

A renderer's own refit has one rate for each field, and needs hundreds of steps. Decimation can
afford a few dozen. So steps here are taken along each splat's own axes and in units of its own
size, and one rate suits a needle, a disc and a ball.
That *frame* is a 3×3 matrix like a body's axes.
"""

import numpy as np

from convertkit.detail.decimation.shapes import Floats
from convertkit.maths.harmonics import C0
from convertkit.runtime.kernels import FLOAT, kernel, reads, writes
from convertkit.runtime.lanes import load, sqrt, store

STATE = 48
"""Values kept for each splat: its frame, its count of steps, and from 16 on Adam's two moments."""
SLOPES = ("positions", "covariances", "log_alphas", "sh_dc")
"""The derivatives that `descend` takes."""

_ONE, _FAINTEST, _PER_DC = np.float32(1), np.float32(0.01), np.float32(1 / C0)
_MOMENTUM, _MEMORY = np.float32(0.4), np.float32(0.97)
# A slope below this share of a splat's area is noise. Adam would follow it at full speed.
_NOISE = np.float32(0.002)


@kernel(
    reads("f4", 1),
    reads("f4", 1),
    reads("f4", 2),
    reads("f4", 2),
    reads("f4", 1),
    reads("f4", 2),
    reads("f4", 1),
    FLOAT,
    writes("f4", 2),
    writes("f4", 2),
    fastmath={"contract", "arcp", "nsz"},
)
def descend(
    shown: Floats,
    areas: Floats,
    by_position: Floats,
    by_covariance: Floats,
    by_log_alpha: Floats,
    by_dc: Floats,
    rates: Floats,
    most_opacity: float,
    state: Floats,
    bodies: Floats,
) -> None:
    """`rates` is laid out like a body."""
    step, g = np.empty(16, np.float32), by_covariance
    for i in range(len(bodies)):
        if not shown[i] > 1e-3:
            continue
        for k in range(3):
            x, y, z = state[i, k], state[i, 3 + k], state[i, 6 + k]
            step[k] = x * by_position[i, 0] + y * by_position[i, 1] + z * by_position[i, 2]
            pull_x = x * g[i, 0] + y * g[i, 1] + z * g[i, 2]
            pull_y = x * g[i, 1] + y * g[i, 3] + z * g[i, 4]
            pull_z = x * g[i, 2] + y * g[i, 4] + z * g[i, 5]
            for axis in range(3):
                pull = pull_x * bodies[i, 3 + axis] + pull_y * bodies[i, 6 + axis]
                step[3 + 3 * k + axis] = np.float32(2) * (pull + pull_z * bodies[i, 9 + axis])
            step[13 + k] = _PER_DC * by_dc[i, k]
        step[12] = by_log_alpha[i]

        at, slope = STATE * i, load(step, 0)
        steps = state[i, 9] = state[i, 9] * _MEMORY + _ONE
        mean = load(state, at + 16) * _MOMENTUM + slope * (_ONE - _MOMENTUM)
        squares = load(state, at + 32) * _MEMORY + slope * slope
        store(state, at + 16, mean)
        store(state, at + 32, squares)
        store(step, 0, load(rates, 0) * mean / (sqrt(squares / steps) + _NOISE * areas[i]))

        for row in range(3):
            x, y, z = state[i, 3 * row], state[i, 3 * row + 1], state[i, 3 * row + 2]
            bodies[i, row] -= x * step[0] + y * step[1] + z * step[2]
            for axis in range(3):
                change = x * step[3 + axis] + y * step[6 + axis] + z * step[9 + axis]
                bodies[i, 3 + 3 * row + axis] -= change
            bodies[i, 13 + row] -= step[13 + row]
        opacity = bodies[i, 12] * (_ONE - step[12])
        bodies[i, 12] = min(max(opacity, _FAINTEST), np.float32(most_opacity))
