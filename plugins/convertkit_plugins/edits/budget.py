"""Keeps a given number of splats, by how much each adds to a picture."""

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.plugin import Context
from convertkit_plugins.edits.selection import Splats, by_blocks, choose

Budget = Callable[[int], int]
"""From the splats that there are to the splats to keep."""


def parse(text: str) -> Budget:
    match = re.fullmatch(
        r"(\d{1,15}(?:\.\d+)?)([km%]?)", re.sub(r"[_,](?=\d{3})", "", text.lower())
    )
    if match and match[2] == "%" and 0 < (share := float(match[1]) / 100) <= 1:
        return lambda count: math.ceil(share * count)
    if match and match[2] != "%":
        budget = round(float(match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2]], 6)
        if budget >= 1 and budget.is_integer():
            return lambda _count: int(budget)
    raise ValueError("expected a whole number above 0, such as 250000 or 250k, or a share, as 50%")


def importance(cloud: GaussianCloud) -> NDArray[np.float32]:
    """Opacity times a power of the mean area that the splat shows; 0 for an invalid one."""
    a, b, c = cloud.scales.astype(np.float64).T
    area = np.sqrt((a * b) ** 2 + (b * c) ** 2 + (c * a) ** 2)
    return np.where(cloud.valid(), cloud.alphas * np.sqrt(area), 0).astype(np.float32)


def keep_most_important(splats: Splats, budget: Budget, context: Context) -> Splats:
    def best(scores: NDArray[np.float32]) -> NDArray[np.bool_]:
        count = budget(len(scores))
        if count >= len(scores):
            return np.ones(len(scores), bool)
        threshold = np.partition(scores, -count)[-count]
        kept = scores > threshold
        kept[np.flatnonzero(scores == threshold)[: count - kept.sum()]] = True
        return kept

    return choose(splats, by_blocks(importance), context, over_frames=np.add, decide=best)
