"""The settings that tell a page where its subject is, and where the camera starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.model import up_axis
from convertkit.plugin import Options
from convertkit.rendering import Framing, inside_views
from convertkit.rendering import options as camera

_FAR_RADII = 16
"""A scene further out than this is drawn about its own centre, since a GPU has only 32 bits."""
_HOLLOW = 0.7
"""In a room, the nearest 0.25% of the splats lie on a wall, almost as far away as the nearest 2%.
Inside smoke or foliage, which surround the camera just as well, they are only half as far."""
_ROOM_FOV = 70
_ROOM_AZIMUTHS = range(-165, 181, 15)


def view_settings(scene: GaussianCloud | CloudSequence, options: Options) -> dict[str, Any]:
    """`view`, `subject` and `origin`, as types.d.ts describes them."""
    framing = Framing.of(scene)
    view = {option.name: options[option.name] for option in camera.VIEW} | {"up": up_axis(scene)}
    placed = view["target"] is not None or view["distance"] is not None
    if not placed and options["navigation"] != "orbit":
        inside = _from_inside(scene if isinstance(scene, GaussianCloud) else scene[0], framing)
        view |= {name: value for name, value in inside.items() if not options.given(name)}
    view["navigation"] = options["navigation"] or view.get("navigation", "orbit")
    view["target"] = view["target"] or framing.center.tolist()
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


def _from_inside(cloud: GaussianCloud, framing: Framing) -> dict[str, Any]:
    """The view from an open spot, if the scene is a room."""
    if not (views := inside_views(cloud, framing)):
        return {}
    spot = views[0].eye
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
