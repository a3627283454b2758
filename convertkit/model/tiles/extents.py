"""Boxes around splats. A box is float64 (2, 3): its least corner, then its greatest."""

import math
from collections.abc import Iterable
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity
from convertkit.maths.warps import Warp
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.runtime.kernels import kernel, reads, writes

Box: TypeAlias = NDArray[np.float64]

_MOST_SIGMAS = 3.0
_LARGEST = 3e38
"""Splats that float32 cannot enclose are left out, as are invalid ones."""
_ROWS = reads("f4", 2, strided=True)


def splat_bounds(cloud: GaussianCloud) -> Box:
    """(2, 3): the box around all that shows of the splats, not only their centres.

    A splat ends where its opacity falls below 1/255, and at 3σ at the latest.
    """
    box = np.array([[np.inf] * 3, [-np.inf] * 3])
    _widen(cloud.positions, cloud.log_scales, cloud.rotations, cloud.alphas, box)
    return box if np.isfinite(box).all() else enclosing([])


@kernel(_ROWS, _ROWS, _ROWS, reads("f4", 1, strided=True), writes("f8", 2))
def _widen(
    positions: Floats, log_scales: Floats, rotations: Floats, alphas: Floats, box: Box
) -> None:
    for splat in range(len(alphas)):
        # Most splats lie well inside the box so far, which their longest axis alone shows.
        longest = max(log_scales[splat, 0], log_scales[splat, 1], log_scales[splat, 2])
        room = math.inf
        for i in range(3):
            room = min(room, positions[splat, i] - box[0, i], box[1, i] - positions[splat, i])
        if room > (_MOST_SIGMAS + 0.01) * np.exp(longest):
            continue
        sigmas = min(math.sqrt(2 * math.log(max(255.0 * alphas[splat], 1.0))), _MOST_SIGMAS)
        turn = rotations[splat]
        w = float(turn[0])
        length = w * w + float(turn[1]) ** 2 + float(turn[2]) ** 2 + float(turn[3]) ** 2
        if not length > 0:
            continue
        scales = (
            math.exp(log_scales[splat, 0]),
            math.exp(log_scales[splat, 1]),
            math.exp(log_scales[splat, 2]),
        )
        for i in range(3):
            # Row i of the rotation matrix, with i, j and k in cyclic order.
            j, k = (i + 1) % 3, (i + 2) % 3
            a, b, c = float(turn[1 + i]), float(turn[1 + j]), float(turn[1 + k])
            along = (length - 2 * (b * b + c * c)) * scales[i]
            across, other = 2 * (a * b - w * c) * scales[j], 2 * (a * c + w * b) * scales[k]
            reach = sigmas * math.sqrt(along**2 + across**2 + other**2) / length
            center = positions[splat, i]
            if abs(center) + reach < _LARGEST:
                box[0, i] = min(box[0, i], center - reach)
                box[1, i] = max(box[1, i], center + reach)


def enclosing(boxes: Iterable[Box]) -> Box:
    """(2, 3): the smallest box around these boxes, or a point at the origin if there are none."""
    corners = np.concatenate(list(boxes) or [np.zeros((2, 3))])
    return np.stack([corners.min(0), corners.max(0)])


def moved_box(box: Box, similarity: Similarity) -> Box:
    return enclosing([similarity.apply(list(product(*box.T)))])


def warped_box(box: Box, warp: Warp) -> Box:
    """The ground curves between a box's corners, so the middles of its faces are taken too."""
    faces = box.mean(0) + np.vstack([np.diag(side) for side in box - box.mean(0)])
    return enclosing([warp(np.vstack([list(product(*box.T)), faces]))])
