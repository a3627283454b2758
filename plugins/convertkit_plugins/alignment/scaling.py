"""`--scale-to`: true scale from one known length."""

import math
from typing import NamedTuple

from convertkit.maths import Similarity
from convertkit.model import Model, Space, pivot_of, transform
from convertkit.plugin import Context


class Length(NamedTuple):
    units: float
    meters: float


def parse(text: str) -> Length:
    try:
        points, length = text.split("=")
        a, b = ([float(each) for each in point.split(",")] for point in points.split(":"))
        meters = float(length.strip().removesuffix("m"))
        if not (len(a) == len(b) == 3 and all(map(math.isfinite, [*a, *b, meters]))):
            raise ValueError
    except ValueError:
        raise ValueError("expected two points and metres, as in 0,0,0:1,2,0=3.5") from None
    if meters <= 0:
        raise ValueError("the length must be above 0")
    if not 1e-12 < math.dist(a, b) / meters < 1e12:
        raise ValueError("the two points must be apart" if a == b else "that scale is too extreme")
    return Length(math.dist(a, b), meters)


def scale_to(model: Model, length: Length, context: Context) -> Model:
    unit = _unit_after(model.space)
    factor = length.meters / unit / length.units
    pivot = context.options["pivot"] or pivot_of(model, context.report)
    result = "now a metre" if unit == 1 else f"{unit:.10g} m, as its place needs"
    context.report.add(
        "info", "scale-to", f"scaled as by --scale {factor:.8g}; the unit is {result}"
    )
    scaled = transform(model, Similarity(scale=factor).about(pivot), context.report)
    return scaled.with_space(meters_per_unit=unit)


def _unit_after(space: Space) -> float:
    """A metre, unless a place on the Earth ties the coordinates to another unit, such as feet."""
    if not (place := space.place):
        return 1.0
    if place.site:
        return place.to_frame.scale
    return space.meters_per_unit or place.to_frame.scale
