"""The point that a scene is turned and scaled about."""

import numpy as np
from numpy.typing import NDArray

from convertkit.model.base import Model
from convertkit.model.kinds import middle_of
from convertkit.report import Report

_MAP_COORDINATES = 100_000
"""A scene this far from zero is taken to be in the coordinates of a map, such as UTM."""


def pivot_of(model: Model, report: Report) -> NDArray[np.float64]:
    """(3,): the scene's own origin, or zero. A turn about a map's zero would fling it away."""
    space = model.space
    if space.place and space.place.site:
        pivot = np.array(space.place.anchor)
    elif any(space.origin):
        pivot = np.array(space.origin)
    else:
        middle = np.round(middle_of(model))
        pivot = middle if np.abs(middle).max() > _MAP_COORDINATES else np.zeros(3)
    if pivot.any():
        message = (
            "the scene is turned and scaled about its own origin, as by --pivot {!r},{!r},{!r}"
        )
        report.add("info", "pivot", message.format(*pivot.tolist()))
    return pivot
