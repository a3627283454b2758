"""Places on the WGS 84 ellipsoid, and the Earth-centred, Earth-fixed (ECEF) frame, in float64."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.maths.similarity import Similarity

__all__ = [
    "UP_AXES",
    "axis_vector",
    "east_north_up",
    "geodetic",
    "nearest_axis",
    "standing_at",
    "to_z_up",
]

_RADIUS = 6_378_137.0
_FLATTENING = 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)

# Degrees about x, y and z. A trainer's scene (−y up) keeps x, and its forward axis z becomes y.
_TO_Z_UP = {
    "-y": (-90, 0, 0),
    "y": (90, 0, 0),
    "z": (0, 0, 0),
    "-z": (180, 0, 0),
    "x": (0, -90, 0),
    "-x": (0, 90, 0),
}
UP_AXES = tuple(_TO_Z_UP)
"""The names of the axes that can be a scene's up."""


def to_z_up(up: str) -> Similarity:
    """The exact quarter or half turn that takes the axis `up`, such as "-y", to +z."""
    return Similarity.from_degrees(*_TO_Z_UP[up])


def axis_vector(axis: str) -> NDArray[np.float64]:
    """(3,): the unit vector along an axis such as "-y"."""
    return np.array(to_z_up(axis).orthogonal[2] + 0.0)


def nearest_axis(direction: ArrayLike) -> str:
    """The name of the axis, such as "-y", that is nearest to a direction (3,)."""
    vector = np.asarray(direction, np.float64)
    index = int(np.abs(vector).argmax())
    return "-" * bool(vector[index] < 0) + "xyz"[index]


def east_north_up(longitude: float, latitude: float, height: float) -> NDArray[np.float64]:
    """(4, 4): from metres east, north and up of a place to ECEF. Angles are in degrees."""
    sin_lon, cos_lon = math.sin(math.radians(longitude)), math.cos(math.radians(longitude))
    sin_lat, cos_lat = math.sin(math.radians(latitude)), math.cos(math.radians(latitude))
    east = np.array([-sin_lon, cos_lon, 0])
    up = np.array([cos_lat * cos_lon, cos_lat * sin_lon, sin_lat])
    normal = _normal_length(sin_lat)
    position = (normal + height) * up - [0, 0, _ECCENTRICITY_SQUARED * normal * sin_lat]
    return np.vstack([np.column_stack([east, np.cross(up, east), up, position]), [0, 0, 0, 1]])


def standing_at(place: tuple[float, float, float, float], up: str) -> NDArray[np.float64]:
    """(4, 4): from a scene's frame to ECEF, for a longitude, latitude, height and heading.

    The heading turns the scene clockwise as seen from above, in degrees.
    """
    turn = np.eye(4)
    turn[:3, :3] = to_z_up(up).then(Similarity.from_degrees(0, 0, -place[3])).orthogonal
    return east_north_up(*place[:3]) @ turn


def geodetic(point: ArrayLike) -> tuple[float, float, float]:
    """The longitude and latitude in degrees, and the height in metres, of an ECEF point."""
    x, y, z = map(float, np.asarray(point))
    from_axis = math.hypot(x, y)
    latitude = math.atan2(z, from_axis * (1 - _ECCENTRICITY_SQUARED))
    for _ in range(5):  # Near the surface, each round gains more than two digits.
        sin = math.sin(latitude)
        latitude = math.atan2(z + _ECCENTRICITY_SQUARED * _normal_length(sin) * sin, from_axis)
    sin, cos = math.sin(latitude), math.cos(latitude)
    height = from_axis * cos + z * sin - _RADIUS**2 / _normal_length(sin)
    return math.degrees(math.atan2(y, x)), math.degrees(latitude), height


def _normal_length(sin_latitude: float) -> float:
    """The distance along the ellipsoid's normal from its surface to the polar axis."""
    return _RADIUS / math.sqrt(1 - _ECCENTRICITY_SQUARED * sin_latitude**2)
