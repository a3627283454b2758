"""The options that put a scene on the globe. Importing this loads no numpy."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from convertkit.errors import UsageError
from convertkit.model.terms import USUAL_UP
from convertkit.plugin.context import Context
from convertkit.plugin.records import Option

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["PLACEMENT_OPTIONS", "SPACE_OPTIONS", "UP", "rigid_placement"]

_HEIGHT_LIMIT = 100_000


def _numbers(text: str, counts: tuple[int, ...], expected: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in counts or not all(map(math.isfinite, numbers)):
        raise ValueError(f"expected {expected}")
    return numbers


def _parse_place(text: str) -> tuple[float, float, float, float]:
    expected = "LON,LAT,HEIGHT or LON,LAT,HEIGHT,HEADING, in decimal degrees and metres"
    longitude, latitude, height, heading, *_ = *_numbers(text, (3, 4), expected), 0.0
    if abs(latitude) > 90:
        raise ValueError(f"the latitude {latitude:g} is outside −90…90; longitude comes first")
    if not -180 <= longitude <= 360:
        raise ValueError(f"the longitude {longitude:g} is outside −180…360")
    if abs(height) > _HEIGHT_LIMIT:
        raise ValueError(f"the height {height:g} is not within {_HEIGHT_LIMIT:,} m of the Earth")
    return longitude, latitude, height, heading


def _parse_crs(text: str) -> str:
    """Checked here, so that a mistake is found before a large scene has been cut into tiles."""
    from convertkit.model.projection import projected_system

    projected_system(text)
    return text


def _parse_offset(text: str) -> tuple[float, ...]:
    return tuple(_numbers(text, (3,), "three numbers, X,Y,Z"))


PLACEMENT_OPTIONS = (
    Option(
        "place",
        "where on the Earth the scene's zero point lies, in WGS 84 degrees and metres above the "
        "ellipsoid; the heading turns the scene clockwise, in degrees",
        type=_parse_place,
        metavar="LON,LAT,HEIGHT[,HEADING]",
        shared=True,
    ),
    Option(
        "crs",
        "the projected system that the scene's coordinates are in, such as EPSG:32633; a placed "
        "scene is moved into that system",
        type=_parse_crs,
        metavar="EPSG:CODE",
        shared=True,
    ),
    Option(
        "crs-offset",
        "the easting, northing and height that were subtracted from the --crs coordinates",
        type=_parse_offset,
        metavar="X,Y,Z",
        shared=True,
    ),
)
"""`--place`, `--crs` and `--crs-offset`. A format that lists them lists `--up` too."""
UP = Option(
    "up",
    "the scene's axis that points up, in place of what its file records or its cameras show",
    default=USUAL_UP,
    type=lambda text: text.removeprefix("+"),
    choices=("x", "-x", "y", "-y", "z", "-z"),
    shared=True,
)
SPACE_OPTIONS = (UP, *PLACEMENT_OPTIONS)
"""The options that the core applies to `model.space`. A writer reads that record, not these."""


def rigid_placement(context: Context, origin: tuple[float, ...]) -> NDArray[np.float64]:
    """(4, 4): from a scene's positions to ECEF, by `--place` and `--up`. The report says where.

    Without `--place` the scene is put at longitude and latitude 0, with a warning, because a globe
    would hide a scene that was left at the Earth's centre.
    """
    from convertkit.maths.earth import standing_at

    options, report = context.options, context.report
    if options["crs-offset"]:
        raise UsageError("--crs-offset needs --crs, to say which system it is in")
    place = options["place"] or (0.0, 0.0, 0.0, 0.0)
    upright = f"its {options['up']} axis is taken as up (--up changes that) and its unit as a metre"
    if options["place"]:
        zero = "origin {!r}, {!r}, {!r}".format(*origin) if any(origin) else "zero point"
        where = "longitude {!r}, latitude {!r}, height {:g} m".format(*place)
        report.add("info", "placement", f"the scene's {zero} is at {where}; {upright}")
    else:
        report.add(
            "warning",
            "placement",
            "no place was given, so the scene will be at longitude 0, latitude 0, in the Atlantic; "
            f"add --place LON,LAT,HEIGHT, or --crs if its coordinates are projected; {upright}",
        )
    return standing_at(place, options["up"])
