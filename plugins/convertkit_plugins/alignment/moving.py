"""Moves a scene by a similarity that was found, and says how to do the same with flags."""

import numpy as np

from convertkit import Report
from convertkit.maths import Similarity, earth
from convertkit.model import Model, Space, middle_of, transform_far
from convertkit.model.cloud import FAR_FROM_ORIGIN

_LEVEL = np.cos(np.radians(10))
"""An up that leans farther than this from every axis is no longer any of them."""


def moved_into(space: Space, model: Model, similarity: Similarity, report: Report) -> Model:
    """`similarity` leads into `space`. What that does not record, the scene brings along."""
    own = model.space.following(similarity)
    if up := model.space.up:
        is_level = np.abs(similarity.orthogonal @ earth.axis_vector(up)).max() > _LEVEL
        own = own if is_level else own.replace(up=None)
    # A place sets the scale, so the unit from before the move would contradict it.
    unit = space.meters_per_unit or (None if space.place else own.meters_per_unit)
    place = space.place or own.place
    moved = transform_far(model, similarity, report)
    return moved.with_space(up=space.up or own.up, meters_per_unit=unit, place=place)


def as_flags(similarity: Similarity, model: Model) -> str:
    """The edits that do the same to `model`, or to another file in its coordinates."""
    middle, space = middle_of(model), model.space
    pivot = np.round(middle) if np.abs(middle).max() > FAR_FROM_ORIGIN else np.zeros(3)
    shift = similarity.apply(pivot) - pivot
    flags = [
        f"--scale {similarity.scale:.8g}",
        "--rotate " + ",".join(f"{round(each, 6) + 0.0:.9g}" for each in similarity.degrees),
        "--translate " + ",".join(_length(each) for each in shift),
    ]
    if pivot.any() or space.place or any(space.origin):
        flags.append("--pivot " + ",".join(f"{each + 0.0:.0f}" for each in pivot))
    return " ".join(flags)


def _length(value: float) -> str:
    """Map coordinates need more digits than a scan's own."""
    return f"{value:.5f}" if abs(value) > 100 else f"{round(value, 10) + 0.0:.8g}"
