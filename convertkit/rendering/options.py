"""The settings that everything that shows a scene has in common. Importing this loads no numpy."""

import math
import re
from contextlib import suppress
from typing import TypeAlias

from convertkit.plugin import Capabilities, Option
from convertkit.plugin.placement import UP

__all__ = [
    "AZIMUTH",
    "BLACK",
    "CAMERA_PATH",
    "CLEAR",
    "DISTANCE",
    "ELEVATION",
    "FOV",
    "LENS",
    "LONGEST_SIDE",
    "PICTURE_QUALITY",
    "SHOWN",
    "TARGET",
    "UP",
    "VERTICAL",
    "VIEW",
    "Color",
    "parse_color",
    "parse_point",
    "parse_positive",
    "parse_size",
]

Vector: TypeAlias = tuple[float, float, float]
Color: TypeAlias = tuple[float, float, float, float]
"""Red, green, blue and opacity, each in 0…1."""

AXES: dict[str, Vector] = {
    "x": (1, 0, 0),
    "-x": (-1, 0, 0),
    "y": (0, 1, 0),
    "-y": (0, -1, 0),
    "z": (0, 0, 1),
    "-z": (0, 0, -1),
}
BLACK: Color = (0, 0, 0, 1)
CLEAR: Color = (0, 0, 0, 0)
LONGEST_SIDE = 16_383
"""Pixels: as many as WebP can hold."""
PICTURE_QUALITY = 90
SHOWN = Capabilities(
    sh_degree=4,
    render_modes=("plain", "antialiased", "2dgs"),
    extra_columns=True,
    origin=True,
    axes=True,
    place=True,
    credit=True,
    comments=True,
    opacity_above_one=True,
    frame_times=True,
)
"""For a format that is a picture of the scene: nobody expects it to keep columns or comments."""

_NAMED_SIZES = {
    "480p": (854, 480),
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "1440p": (2560, 1440),
    "4k": (3840, 2160),
    "8k": (7680, 4320),
}


def parse_size(text: str) -> tuple[int, int]:
    """Width and height, from "1280x720" or a name such as "720p"."""
    if text.lower() in _NAMED_SIZES:
        return _NAMED_SIZES[text.lower()]
    if not (match := re.fullmatch(r"([0-9]+)[xX×,]([0-9]+)", text)):
        raise ValueError(f"expected WIDTHxHEIGHT, or one of {', '.join(_NAMED_SIZES)}")
    width, height = map(int, match.groups())
    if min(width, height) < 1 or max(width, height) > LONGEST_SIDE:
        raise ValueError(f"each side must be 1 to {LONGEST_SIDE:,} pixels")
    return width, height


def parse_point(text: str) -> Vector:
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise ValueError("expected three numbers, X,Y,Z") from None
    if not math.isfinite(x + y + z):
        raise ValueError("expected finite numbers")
    return x, y, z


def _parse_direction(text: str) -> Vector:
    if not 1e-9 < math.hypot(*(direction := parse_point(text))) < 1e9:
        raise ValueError("expected a direction, such as 0,-1,0.2")
    return direction


def parse_positive(text: str) -> float:
    with suppress(ValueError):
        if (value := float(text)) > 0:
            return value
    raise ValueError("expected a number above 0")


def parse_color(text: str) -> Color:
    """From a CSS colour, or "transparent"."""
    from PIL import ImageColor

    if text.lower() == "transparent":
        return CLEAR
    try:
        red, green, blue, *opacity = (min(level / 255, 1) for level in ImageColor.getrgb(text))
    except ValueError:
        raise ValueError("expected a CSS colour, such as white or '#202830'") from None
    return red, green, blue, opacity[0] if opacity else 1


AZIMUTH = Option(
    "azimuth",
    "where the camera stands, in degrees round the up axis from the front",
    type=float,
    default=0,
    shared=True,
)
ELEVATION = Option(
    "elevation",
    "where the camera stands, in degrees above the horizon",
    type=float,
    default=20,
    minimum=-90,
    maximum=90,
    shared=True,
)
DISTANCE = Option(
    "distance",
    "from the camera to the point that it looks at, in scene units "
    "(default: as in the capture, or so that an object just fits)",
    type=parse_positive,
    metavar="X",
    shared=True,
)
TARGET = Option(
    "target",
    "the point that the camera looks at (default: the middle of the subject)",
    type=parse_point,
    metavar="X,Y,Z",
    shared_as="look-at",
)
FOV = Option(
    "fov",
    "the vertical field of view, in degrees",
    type=float,
    default=50,
    minimum=1,
    maximum=160,
    shared=True,
)
VERTICAL = Option(
    "vertical",
    "the direction that is up in the picture (default: the up axis, or for a capture that leans, "
    "its true vertical)",
    type=_parse_direction,
    metavar="X,Y,Z",
    shared=True,
)
VIEW = (AZIMUTH, ELEVATION, DISTANCE, TARGET, FOV, VERTICAL)
"""The options that place a camera on an orbit, spelt the same for stills, pages and video."""
CAMERA_PATH = Option(
    "camera-path",
    "move the camera along this path: nerfstudio's camera_path.json, SuperSplat's project or "
    "viewer settings, a track of splat-transform, or a capture",
    metavar="FILE",
    shared=True,
)
LENS = Option(
    "lens",
    "ortho for plans, equirect for panoramas (default: pinhole, or that of the camera path)",
    choices=("pinhole", "ortho", "fisheye", "equirect"),
    shared=True,
)
