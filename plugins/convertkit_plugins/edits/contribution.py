"""How much a picture would change without each splat."""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.render.rasterizer import project_cloud
from convertkit.render.view import View
from convertkit.runtime.kernels import BOOL, kernel, reads, writes

Floats = NDArray[np.float32]

_FAINTEST = math.log2(1 / 255)
_OPAQUE = 1e-3
# Stands for the unknown backdrop, so that a hole counts even where the scene is black.
_COVERAGE = 0.5


@kernel(
    reads("f4", 2),
    reads("i8", 1),
    reads("u2", 2),
    BOOL,
    writes("f4", 3),
    writes("f4", 2),
    writes("f4", 1),
    fastmath=True,
)
def _sweep(
    footprints: Floats,
    keys: NDArray[np.int64],
    boxes: NDArray[np.uint16],
    scoring: bool,
    picture: Floats,
    clear: Floats,
    costs: Floats,
) -> None:
    """Blend front to back into `picture`; or, `scoring`, peel the same layers off it again."""
    for rank in range(len(keys)):
        i = keys[rank] & 0xFFFF_FFFF
        x, y, a, b, _, d, _, _, level, red, green, blue = footprints[i]
        cost = 0.0
        for row in range(boxes[rank, 2], boxes[rank, 3] + 1):
            dy = row + 0.5 - y
            for column in range(boxes[rank, 0], boxes[rank, 1] + 1):
                if clear[row, column] < _OPAQUE:
                    continue
                power = level - (a * (column + 0.5 - x) + b * dy) ** 2 - (d * dy) ** 2
                if power < _FAINTEST:
                    continue
                alpha = min(0.99, 2.0**power)
                weight = clear[row, column] * alpha
                clear[row, column] -= weight
                for channel, value in enumerate((red, green, blue, np.float32(_COVERAGE))):
                    if scoring:
                        picture[row, column, channel] -= weight * value
                        uncovered = picture[row, column, channel] * alpha / (1 - alpha)
                        cost += (uncovered - weight * value) ** 2
                    else:
                        picture[row, column, channel] += weight * value
        costs[i] += cost


def removal_costs(cloud: GaussianCloud, view: View) -> Floats:
    """(N,): the squared error, summed over pixels, of leaving out each splat by itself."""
    projected = project_cloud(cloud.replace(render_mode="plain"), view)
    picture = np.zeros((*view.size[::-1], 4), np.float32)
    costs = np.zeros(len(cloud), np.float32)
    for scoring in (False, True):
        _sweep(*projected, scoring, picture, np.ones(picture.shape[:2], np.float32), costs)
    return costs
