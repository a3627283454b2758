"""The settings that tell a page where its subject is, and where the camera starts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.model import up_axis
from convertkit.plugin import Context
from convertkit.rendering import Orbit

_USUAL_WINDOW = (1600, 900)
_FAR_RADII = 16
"""A scene further out than this is drawn about its own centre, since a GPU has only 32 bits."""


def view_settings(scene: GaussianCloud | CloudSequence, context: Context) -> dict[str, Any]:
    """`view`, `subject` and `origin`, as types.d.ts describes them."""
    options = context.options
    navigation = options["navigation"]
    orbit = Orbit.of(scene, _USUAL_WINDOW, options, context.report, enter=navigation != "orbit")
    framing, view = orbit.framing, {**orbit.start, "up": up_axis(scene)}
    view["navigation"] = navigation or ("walk" if orbit.is_inside else "orbit")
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


def _rounded(points: NDArray[np.float64]) -> list[list[float]]:
    return [[float(f"{value:.5g}") for value in point] for point in points]
