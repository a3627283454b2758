"""Ranks splats by how much of a picture each could fill, without rendering."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.model import CloudSequence, GaussianCloud
from convertkit.model.sequence import by_blocks, over_frames
from convertkit.report import Report


def prominence(cloud: GaussianCloud) -> NDArray[np.float32]:
    """α² times the area that a splat shows, were nothing in its way; 0 for an invalid one."""
    a, b, c = cloud.scales.astype(np.float64).T
    area = np.sqrt((a * b) ** 2 + (b * c) ** 2 + (c * a) ** 2)
    return np.where(cloud.valid(), np.fmin(cloud.alphas**2 * area, 1e30), 0).astype(np.float32)


def greatest(scores: NDArray[np.floating[Any]], count: int) -> NDArray[np.bool_]:
    """A mask of the `count` highest scores; of equals, the first."""
    if count >= len(scores):
        return np.ones(len(scores), bool)
    threshold = np.partition(scores, -count)[-count]
    kept = scores > threshold
    kept[np.flatnonzero(scores == threshold)[: count - kept.sum()]] = True
    return np.asarray(kept)


def most_prominent(
    clip: CloudSequence, budget: Callable[[int], int], report: Report
) -> CloudSequence:
    """The clip with its most prominent splats. `budget` gives the number to keep of so many.

    Where splat i is the same splat in every frame, every frame keeps the same ones.
    """

    def best(scores: NDArray[np.float32]) -> NDArray[np.bool_]:
        return greatest(scores, budget(len(scores)))

    measure = by_blocks(prominence)
    if (total := over_frames(clip, measure, np.add, report)) is None:
        return clip.map(lambda frame: frame[best(measure(frame))])
    kept = best(total)
    return clip.map(lambda frame: frame[kept])
