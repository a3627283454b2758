"""Answers which way is up."""

import numpy as np

from convertkit.maths import earth
from convertkit.model.base import Model
from convertkit.model.terms import USUAL_UP

_CLEAR_MAJORITY = 0.3
"""The length of the mean of unit vectors above which they are taken to agree."""


def up_axis(model: Model, cameras: Model | None = None) -> str:
    """The axis that points up, such as "z": the recorded one, else the cameras', else "-y".

    `cameras` is a capture in the model's coordinates. A model that is a capture uses its own.
    """
    for each in (model, cameras):
        if each is not None and (up := each.space.up or each.apparent_up()):
            return up
    return USUAL_UP


def up_of_photos(axes: np.ndarray) -> str | None:
    """From cameras' axes (N, 3, 3), whose columns point right, down and forward."""
    if not len(axes := axes[np.isfinite(axes).all((1, 2))]):
        return None
    _right, down, forward = axes.mean(0).T
    if np.linalg.norm(down) > _CLEAR_MAJORITY:
        return earth.nearest_axis(-down)
    # A survey from the air looks straight down, and the tops of its photos point every way.
    return earth.nearest_axis(-forward) if np.linalg.norm(forward) > 2 * _CLEAR_MAJORITY else None
