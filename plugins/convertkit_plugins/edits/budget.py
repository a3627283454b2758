"""Keeps a given number of splats, by how much each adds to a picture."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud, Report, TemporalCloud
from convertkit.detail import greatest, most_prominent, prominence
from convertkit.model import Model
from convertkit.model.sequence import by_blocks
from convertkit.model.temporal import from_motion_columns
from convertkit.plugin import Context
from convertkit_plugins.edits.marks import markable
from convertkit_plugins.edits.motion import will_move
from convertkit_plugins.edits.selection import choose

Budget = Callable[[int], int]
"""Takes the number of splats in a scene, and gives the number to keep."""

_UNITS = {"": Fraction(1), "k": Fraction(1000), "m": Fraction(10**6), "%": Fraction(1, 100)}


def parse(text: str) -> Budget:
    match = re.fullmatch(
        r"(\d{1,15}(?:\.\d+)?)([km%]?)", re.sub(r"[_,](?=\d{3})", "", text.lower())
    )
    if match:
        # In floats, 7% of 100 is a little over 7, and would be rounded up to 8.
        amount = Fraction(match[1]) * _UNITS[match[2]]
        if match[2] == "%" and 0 < amount <= 1:
            return lambda count: math.ceil(amount * count)
        if match[2] != "%" and amount >= 1 and amount.denominator == 1:
            return lambda _count: int(amount)
    raise ValueError("expected a whole number above 0, such as 250000 or 250k, or a share, as 50%")


def keep_most_important(splats: Model, budget: Budget, context: Context) -> Model:
    splats = markable(splats, context)
    if isinstance(splats, GaussianCloud) and not will_move(splats, context):
        # Imported late, so that --decimate, which shares `parse`, does not load the renderer.
        from convertkit_plugins.edits.pruning import survivors

        return choose(splats, lambda cloud: survivors(cloud, budget(len(cloud)), context), context)

    # Rendering every frame many times would take too long, so a moving scene goes by prominence.
    if isinstance(splats, CloudSequence):
        return most_prominent(splats, budget, context.report)

    def best(cloud: GaussianCloud) -> NDArray[np.bool_]:
        moving = (
            splats if isinstance(splats, TemporalCloud) else from_motion_columns(cloud, Report())
        )
        seconds_shown = np.minimum(2.5 * moving.lifetimes, moving.duration)
        return greatest(by_blocks(prominence)(cloud) * seconds_shown, budget(len(cloud)))

    return choose(splats, best, context)
