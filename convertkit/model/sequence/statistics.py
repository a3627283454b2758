"""The figures of `info --stats` for a clip."""

from typing import Any

import numpy as np

from convertkit.maths import bounds
from convertkit.model.cloud import GaussianCloud, merge_clouds
from convertkit.model.cloud.statistics import statistics
from convertkit.model.sequence.data import CloudSequence
from convertkit.report import Report
from convertkit.runtime import thread_map

_SAMPLE = 200_000


def clip_statistics(clip: CloudSequence) -> dict[str, Any]:
    """The bounds and the invalid splats of all frames, and percentiles of a sample of each."""
    share = _SAMPLE // len(clip) + 1

    def measure(index: int) -> tuple[GaussianCloud, int, list[Any]]:
        frame = clip[index].replace(extras={})
        is_somewhere = np.isfinite(frame.positions).all(1).any()
        corners = np.add(bounds(frame.positions), frame.origin).tolist() if is_somewhere else []
        # Indices make a copy, whereas a slice would keep the whole frame in memory.
        rows = np.arange(0, len(frame), len(frame) // share + 1)
        sample = frame.limited_to_sh_degree(0).replace(render_mode="plain")[rows]
        return sample, len(frame) - int(frame.valid().sum()), corners

    measures = thread_map(measure, range(len(clip)), "measuring frames")
    samples, invalid, boxes = zip(*measures, strict=True)
    stats = statistics(merge_clouds(samples, Report())) | {"invalid": sum(invalid)}
    if corners := [corner for box in boxes for corner in box]:
        stats |= {"min": np.min(corners, 0).tolist(), "max": np.max(corners, 0).tolist()}
    return stats
