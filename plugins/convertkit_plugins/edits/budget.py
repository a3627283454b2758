"""Keeps a given number of splats, by how much each adds to a picture."""

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud, TemporalCloud
from convertkit.detail import greatest, most_prominent, prominence
from convertkit.model import Model
from convertkit.plugin import Context
from convertkit_plugins.edits.marks import markable
from convertkit_plugins.edits.selection import by_blocks, choose

Budget = Callable[[int], int]
"""Takes the number of splats in a scene, and gives the number to keep."""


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


def keep_most_important(splats: Model, budget: Budget, context: Context) -> Model:
    splats = markable(splats, context)
    if isinstance(splats, GaussianCloud):
        # Imported late, so that --decimate, which shares `parse`, does not load the renderer.
        from convertkit_plugins.edits.pruning import survivors

        return choose(splats, lambda cloud: survivors(cloud, budget(len(cloud))), context)

    # Rendering every frame many times would take too long, so a moving scene goes by prominence.
    if isinstance(splats, CloudSequence):
        return most_prominent(splats, budget)
    assert isinstance(splats, TemporalCloud)
    seconds_shown = np.minimum(2.5 * splats.lifetimes, splats.duration)

    def best(cloud: GaussianCloud) -> NDArray[np.bool_]:
        return greatest(by_blocks(prominence)(cloud) * seconds_shown, budget(len(cloud)))

    return choose(splats, best, context)
