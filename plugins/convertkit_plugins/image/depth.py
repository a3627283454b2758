"""Depth maps: floats in scene units, or 16-bit steps as RGB-D cameras write them."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image

from convertkit import Report
from convertkit.rendering import Framing, Picture, View

_MOST_STEPS = 65_535
_LEAST_COVERAGE = 0.5
"""A pixel that shows more of the background than of the scene has no depth."""


def depth_step(
    views: Iterable[View], framing: Framing, meters_per_unit: float | None, report: Report
) -> float:
    """The scene units in one step of a PNG. It is the same for all views.

    It is a millimetre, or a thousandth of an unknown unit, times ten until the subject fits.
    """
    step: float = 0.001 / (meters_per_unit or 1)
    farthest = max(float(np.linalg.norm(view.eye - framing.center)) for view in views)
    step *= 10.0 ** max(0, math.ceil(math.log10((farthest + framing.radius) / step / _MOST_STEPS)))
    report.add("info", "depth", f"a pixel's value times {step:.9g} is its depth in scene units")
    report.details.setdefault("image", {})["depth_step"] = step
    return step


def depth_map(
    picture: Picture, step: float | None, report: Report
) -> tuple[Image.Image, dict[str, str]]:
    """The map, in floats if there is no `step`, and the text for its file. 0 means no depth."""
    assert picture.depth is not None
    depth = np.where(picture.coverage >= _LEAST_COVERAGE, picture.depth, np.float32(0))
    if step is None:
        return Image.fromarray(depth), {}
    steps = np.rint(depth / step)
    too_deep = steps > _MOST_STEPS
    message = "pixels too deep for 16 bits were given no depth; a TIFF holds any depth"
    report.add("warning", "depth", message, int(too_deep.sum()))
    steps[too_deep] = 0
    return Image.fromarray(steps.astype(np.uint16)), {"depth_step": f"{step:.9g}"}
