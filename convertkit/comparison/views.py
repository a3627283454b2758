"""The views from which two scenes are compared."""

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.render.framing import Framing
from convertkit.render.rasterizer import render_rgba
from convertkit.render.view import View, direction

SIZE = (512, 512)

# Off the axes, along which a grid of quantised positions would line up.
_AZIMUTHS = (20, 80, 140, 200, 260, 320)
_OUTSIDE_ELEVATIONS = (10, 35) * 3
_INSIDE_ELEVATIONS = (10, -20) * 3
_INSIDE_FOV = 75
_GLANCE = (32, 32)
_ENCLOSED = 0.8
_CLEARANCE = 0.15


def outside_views(framing: Framing) -> list[View]:
    return [
        framing.view(SIZE, azimuth=azimuth, elevation=elevation)
        for azimuth, elevation in zip(_AZIMUTHS, _OUTSIDE_ELEVATIONS, strict=True)
    ]


def inside_views(cloud: GaussianCloud, framing: Framing) -> list[View]:
    """Outward from an open spot, if the scene surrounds one as a room does; else none."""
    eye, clearance = _most_open_spot(framing)
    if clearance < _CLEARANCE * framing.radius:
        return []
    views = [
        View.looking_at(
            eye,
            eye + direction(framing.up, azimuth, elevation),
            up=framing.up,
            size=SIZE,
            fov=_INSIDE_FOV,
            near=framing.near,
        )
        for azimuth, elevation in zip(_AZIMUTHS, _INSIDE_ELEVATIONS, strict=True)
    ]
    glances = [render_rgba(cloud, view.fitted_into(_GLANCE), (0, 0, 0, 0)) for view in views]
    return views if np.mean(np.array(glances)[..., 3]) > 255 * _ENCLOSED else []


def _most_open_spot(framing: Framing) -> tuple[NDArray[np.float64], float]:
    """The point of a grid in the middle of the scene that is farthest from all but stray splats."""
    offsets = framing.points - framing.center
    half = np.percentile(np.abs(offsets), 95, 0)
    spots = np.stack(np.meshgrid(*[(0, -0.4, 0.4)] * 3), -1).reshape(-1, 3) * half
    distances = np.linalg.norm(offsets - spots[:, None], axis=2)
    clearances = np.percentile(distances, 1, 1)
    best = int(clearances.argmax())
    return framing.center + spots[best], float(clearances[best])
