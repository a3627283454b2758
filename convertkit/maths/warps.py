"""Smooth maps of points that are nearly similarities, as map projections are."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.similarity import Similarity

Points: TypeAlias = NDArray[np.float64]
Warp: TypeAlias = Callable[[Points], Points]
"""From points (N, 3) to points (N, 3)."""


def linearised(warp: Warp, point: Points) -> NDArray[np.float64]:
    """(4, 4): the affine map that agrees with `warp` around `point`."""
    centre, ahead, behind = np.split(
        warp(point + np.vstack([np.zeros(3), np.eye(3), -np.eye(3)])), [1, 4]
    )
    matrix = np.eye(4)
    matrix[:3, :3] = (ahead - behind).T / 2
    matrix[:3, 3] = centre[0] - matrix[:3, :3] @ point
    return matrix


def as_at(warp: Warp, point: Points) -> Warp:
    """`warp` as it is around `point`, for a sky too far away to go through a map projection."""
    matrix = linearised(warp, point)
    return lambda points: points @ matrix[:3, :3].T + matrix[:3, 3]


def nearest_similarity(warp: Warp, point: Points) -> Similarity:
    """The similarity that agrees with `warp` at `point`, and best agrees with it around there."""
    left, stretches, right = np.linalg.svd(linearised(warp, point)[:3, :3])
    turn = Similarity(left @ right, float(np.median(stretches)))
    return Similarity(turn.orthogonal, turn.scale, warp(point[None])[0] - turn.apply(point))


def median_of(points: NDArray[np.floating]) -> Points:
    """(C,): the median of the finite values in each column of (N, C), or 0 if there are none."""
    # np.median would import numpy.ma, which takes 10 ms.
    columns = (np.sort(column[np.isfinite(column)]) for column in points.T)
    middles = (each[(len(each) - 1) // 2 : len(each) // 2 + 1] for each in columns)
    return np.array([each.mean() if len(each) else 0.0 for each in middles], np.float64)
