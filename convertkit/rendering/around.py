"""Views of a scene from all round it, and outward from inside a room."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.harmonics import C0
from convertkit.model import GaussianCloud
from convertkit.rendering.framing import Framing
from convertkit.rendering.options import CLEAR
from convertkit.rendering.rasterizer import CPU
from convertkit.rendering.renderer import Scene
from convertkit.rendering.view import View, direction
from convertkit.runtime import allocate, map_blocks

SIZE = (512, 512)

# No view looks along an axis. There, quantised positions line up and change the order in depth,
# which would make a format look worse than it does from anywhere else.
_AZIMUTHS = (20, 80, 140, 200, 260, 320)
_OUTSIDE_ELEVATIONS = (10, 35) * 3
_INSIDE_ELEVATIONS = (10, -20) * 3
_INSIDE_FOV = 75
_GLANCE = (128, 128)
_ENCLOSED = 0.8
_CLEARANCE = 0.1
_WIDTH_RANGE = 16
_COARSER, _FINER = math.log(2), math.log(1.15)
_SLICE, _IN_FLOOR = 0.02, 0.08
_HOLLOW = 0.7
"""In a room, the nearest 0.25% of the splats lie on a wall, almost as far away as the nearest 2%.
Inside smoke or foliage, which surround the camera just as well, they are only half as far."""
_ROOM_FOV = 70


def outside_views(framing: Framing, turn: float = 0) -> list[View]:
    """Six views of the whole subject, from about the height at which people look at it.

    `turn` is added to their azimuths, in degrees.
    """
    return [
        framing.view(SIZE, azimuth=azimuth + turn, elevation=elevation)
        for azimuth, elevation in zip(_AZIMUTHS, _OUTSIDE_ELEVATIONS, strict=True)
    ]


def sphere_views(framing: Framing, count: int) -> list[View]:
    """Views of the whole subject from every side. The first few are spread evenly too."""
    # Steps by the inverse powers of the plastic number fill a square as evenly as any can.
    turns, heights = ((0.3 + np.arange(count) * step) % 1 for step in (0.7548776662, 0.5698402910))
    return [
        framing.view(SIZE, azimuth=360 * turn, elevation=math.degrees(math.asin(2 * height - 1)))
        for turn, height in zip(turns, heights, strict=True)
    ]


def inside_views(cloud: GaussianCloud, framing: Framing) -> list[View]:
    """Six views outward from an open spot, if the scene encloses one as a room does; else none."""
    views = outward_views(framing)
    return views if views and is_room(cloud, framing, views) else []


def outward_views(framing: Framing) -> list[View]:
    """Six views outward from an open spot in the middle of the scene, if there is one."""
    eye, clearance = _most_open_spot(framing)
    if clearance <= _CLEARANCE * framing.radius:
        return []
    return [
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


def is_room(cloud: GaussianCloud, framing: Framing, outward: list[View]) -> bool:
    painted = CPU.load(_painted_by_width(cloud, framing.radius / 100))
    cover, inner_width = _glance(painted, outward)
    if cover < _ENCLOSED:
        return False
    # A solid object is hollow too. But training puts the fine splats on the side that was
    # photographed, so from within an object one sees only coarse ones.
    _, outer_width = _glance(painted, outside_views(framing))
    coarser = inner_width - outer_width
    # A shell that was made from a mesh is alike on both sides, and is a room only with a floor.
    return coarser < -_FINER or (coarser < _COARSER and _has_floor(framing))


def _has_floor(framing: Framing) -> bool:
    """Whether many of the splats lie in a thin slice at either end of one of the scene's axes."""
    low, high = np.percentile(framing.points, (1, 99), 0)
    gaps = np.abs(framing.points - np.array([low, high])[:, None])
    return bool((gaps < _SLICE * (high - low)).mean(1).max() > _IN_FLOOR)


def room_view(framing: Framing, spot: NDArray[np.float64]) -> dict[str, Any] | None:
    """A first view from an open `spot`, by the names of `options.VIEW`; None in smoke or leaves."""
    offsets = framing.points - spot
    distances = np.linalg.norm(offsets, axis=1)
    nearest, near = np.percentile(distances, [0.25, 2])
    if nearest < _HOLLOW * near:
        return None

    def shown(azimuth: int) -> float:
        ahead = offsets @ -direction(framing.up, azimuth, 0) > distances * math.cos(math.pi / 4)
        return float(distances[ahead].sum())

    return {
        "azimuth": max(range(-165, 181, 15), key=shown),  # down the room, not at its nearest wall
        "elevation": 0,
        "fov": _ROOM_FOV,
        # The target is close ahead, so that the camera stays in the room however it is turned.
        "target": spot,
        "distance": framing.radius / 20,
    }


def _painted_by_width(cloud: GaussianCloud, typical: float) -> GaussianCloud:
    """The cloud in greys that encode each splat's width, so a picture shows how wide they are."""
    levels = allocate(len(cloud))

    def paint(rows: slice) -> None:
        widths = np.sort(cloud.log_scales[rows], 1)[:, 1] - math.log(typical)
        levels[rows] = np.clip(widths / _WIDTH_RANGE, -0.5, 0.5) / C0

    map_blocks(paint, len(cloud))
    greys = np.broadcast_to(levels[:, None], (len(cloud), 3))
    return cloud.limited_to_sh_degree(0).replace(sh_dc=greys)


def _glance(painted: Scene, views: list[View]) -> tuple[float, float]:
    """The share of the pictures that is covered, and the median log width of what covers it."""
    pixels = np.array([*painted.frames((each.fitted_into(_GLANCE) for each in views), CLEAR)])
    greys = pixels[..., 0][pixels[..., 3] > 127]
    width = float(np.median(greys)) / 255 * _WIDTH_RANGE if greys.size else math.inf
    return greys.size / pixels[..., 0].size, width


def _most_open_spot(framing: Framing) -> tuple[NDArray[np.float64], float]:
    """The point of a grid in the middle of the scene that is farthest from all but stray splats."""
    offsets = framing.points - framing.center
    half = np.percentile(np.abs(offsets), 95, 0)
    spots = np.stack(np.meshgrid(*[(0, -0.4, 0.4)] * 3), -1).reshape(-1, 3) * half
    distances = np.linalg.norm(offsets - spots[:, None], axis=2)
    clearances = np.percentile(distances, 1, 1)
    best = int(clearances.argmax())
    return framing.center + spots[best], float(clearances[best])
