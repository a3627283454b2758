"""The options that say where a scene is and which way is up. Importing this loads no numpy."""

import math

from convertkit.model.terms import USUAL_UP
from convertkit.plugin.records import Option

__all__ = ["PIVOT", "PLACEMENT_OPTIONS", "SPACE_OPTIONS", "UP"]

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


def _parse_point(text: str) -> tuple[float, ...]:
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
        "the projected system that the scene's coordinates are in, such as EPSG:32633; a scene "
        "that has a place is moved into that system",
        type=_parse_crs,
        metavar="EPSG:CODE",
        shared=True,
    ),
    Option(
        "crs-offset",
        "the easting, northing and height that were subtracted from the --crs coordinates",
        type=_parse_point,
        metavar="X,Y,Z",
        shared=True,
    ),
)
"""`--place`, `--crs` and `--crs-offset`."""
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
PIVOT = Option(
    "pivot",
    "the point that edits turn, scale and mirror about; by default zero, or the scene's own origin "
    "if it has a place or is in map coordinates",
    type=_parse_point,
    metavar="X,Y,Z",
    shared=True,
)
