"""The similarity between pairs of points."""

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity

Floats = NDArray[np.float64]


def best_similarity(source: Floats, target: Floats, weights: Floats | None = None) -> Similarity:
    """Umeyama's least squares for points (N, 3), without a mirror."""
    shares = np.full(len(source), 1 / len(source)) if weights is None else weights / weights.sum()
    here, there = shares @ source, shares @ target
    source, target = source - here, target - there
    left, stretches, right = np.linalg.svd((target.T * shares) @ source)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    turn = (left * signs) @ right
    scale = float(stretches @ signs / (shares @ (source**2).sum(1)))
    return Similarity(turn, scale, there - scale * turn @ here)
