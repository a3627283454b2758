"""A value for each splat, found in bounded memory, for a cloud or over the frames of a clip."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.model.cloud import GaussianCloud
from convertkit.model.sequence.data import CloudSequence
from convertkit.model.sequence.tracking import is_untracked
from convertkit.report import Report
from convertkit.runtime import map_blocks, thread_map

Measure: TypeAlias = Callable[[GaussianCloud], NDArray[Any]]


def by_blocks(measure: Measure) -> Measure:
    """The same measure of each splat by itself, in bounded memory and on all threads."""

    def whole(cloud: GaussianCloud) -> NDArray[Any]:
        parts = map_blocks(lambda rows: measure(cloud[rows]), len(cloud))
        return np.concatenate(parts) if parts else measure(cloud)

    return whole


def over_frames(
    clip: CloudSequence, measure: Measure, combine: np.ufunc, report: Report
) -> NDArray[Any] | None:
    """The frames' measures combined, or None unless splat i is the same splat in every frame."""
    if is_untracked(clip):
        return None
    total = None
    for values in thread_map(lambda i: measure(clip[i]), range(len(clip)), "measuring frames"):
        if total is not None and len(total) != len(values):
            message = "the frames differ in their number of splats, so each is edited by itself"
            report.add("warning", "frames", message)
            return None
        total = values if total is None else combine(total, values)
    return total
