"""The settings that tell a page where its subject is, and where the camera starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.model import up_axis
from convertkit.plugin import Context
from convertkit.rendering import Framing, Orbit

_USUAL_WINDOW = (1600, 900)
_FAR_RADII = 16
"""A scene further out than this is drawn about its own centre, since a GPU has only 32 bits."""
_HOLLOW = 0.7
"""In a room, the nearest 0.25% of the splats lie on a wall, almost as far away as the nearest 2%.
Inside smoke or foliage, which surround the camera just as well, they are only half as far."""
_ROOM_FOV = 70
_ROOM_AZIMUTHS = range(-165, 181, 15)


def view_settings(scene: GaussianCloud | CloudSequence, context: Context) -> dict[str, Any]:
    """`view`, `subject` and `origin`, as types.d.ts describes them."""
    options = context.options
    orbit = Orbit.of(scene, _USUAL_WINDOW, options, context.report)
    framing, view = orbit.framing, {**orbit.start, "up": up_axis(scene)}
    placed = options.given("target") or options.given("distance")
    if orbit.inside and not placed and options["navigation"] != "orbit":
        inside = _from_inside(orbit.inside[0].eye, framing)
        view |= {name: value for name, value in inside.items() if not options.given(name)}
    view["navigation"] = options["navigation"] or view.get("navigation", "orbit")
    view["target"] = np.asarray(view["target"]).tolist()
    is_far = np.linalg.norm(framing.center) > _FAR_RADII * framing.radius
    return {
        "view": view,
        "subject": {
            "center": framing.center.tolist(),
            "radius": framing.radius,
            "margin": framing.margin,
            "near": framing.near,
            "outline": _rounded(framing.outline - framing.center),
        },
        "origin": framing.center.tolist() if is_far else [0, 0, 0],
    }


def _from_inside(spot: NDArray[np.float64], framing: Framing) -> dict[str, Any]:
    """The view from an open spot that the scene encloses, if it does so as a room does."""
    nearest, near = np.percentile(np.linalg.norm(framing.points - spot, axis=1), [0.25, 2])
    if nearest < _HOLLOW * near:
        return {}
    return {
        "azimuth": _deepest_azimuth(framing, spot),
        "elevation": 0,
        "fov": _ROOM_FOV,
        # The target is close ahead, so that the camera stays in the room however it is turned.
        "target": spot.tolist(),
        "distance": framing.radius / 20,
        "navigation": "walk",
    }


def _deepest_azimuth(framing: Framing, spot: NDArray[np.float64]) -> int:
    """The direction that shows the most of a room, rather than its nearest wall."""
    offsets = framing.points - spot
    distances = np.linalg.norm(offsets, axis=1)

    def shown(azimuth: int) -> float:
        forward = framing.view((1, 1), azimuth=azimuth, elevation=0, distance=1).rotation[2]
        return float(distances[offsets @ forward > distances * np.cos(np.radians(45))].sum())

    return max(_ROOM_AZIMUTHS, key=shown)


def _rounded(points: NDArray[np.float64]) -> list[list[float]]:
    return [[float(f"{value:.5g}") for value in point] for point in points]
