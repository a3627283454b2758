"""The views that `--lens` makes of a camera."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from convertkit.errors import UsageError
from convertkit.model import Place
from convertkit.plugin import Options
from convertkit.rendering.framing import Framing
from convertkit.rendering.options import VIEW
from convertkit.rendering.view import Lens, View, direction

_SIZES = {"fisheye": (2048, 2048), "equirect": (3840, 1920)}
_FISHEYE_FOV = 180
_FILL = 0.94
_CLEARANCE = 1.5
"""How far a plan's camera stands back, in radii of the subject. What is behind it is cut away."""


def picture_size(
    lens: Lens, given: tuple[int, int] | None, suggested: tuple[int, int] | None = None
) -> tuple[int, int]:
    """The size that the user gave, else the one suggested, else the lens's own."""
    width, height = given or suggested or _SIZES.get(lens, (1920, 1080))
    if lens != "equirect" or width == 2 * height:
        return width, height
    height = max(2, width // 4 * 2)
    if given:
        raise UsageError(f"a panorama is twice as wide as high; try {2 * height}x{height}")
    return 2 * height, height


def through_lens(
    view: View, lens: Lens, *, distance: float, fov: float | None, up: ArrayLike | None = None
) -> View:
    """What the camera of a pinhole view shows through another lens.

    An `ortho` view shows as much as the pinhole does at `distance`. A fisheye spans `fov` degrees
    from top to bottom, or 180. A panorama is levelled if `up` is given, as players expect.
    """
    width, height = view.size
    if lens == "pinhole":
        return view
    if lens == "ortho":
        return replace(view, lens=lens, focal=(view.focal[0] / distance, view.focal[1] / distance))
    view = replace(view, lens=lens, principal=(width / 2, height / 2))
    if lens == "fisheye":
        return replace(view, focal=(height / math.radians(fov or _FISHEYE_FOV),) * 2)
    view = replace(view, focal=(width / math.tau, height / math.pi))
    if up is None:
        return view
    down = -np.asarray(up, np.float64) / np.linalg.norm(np.asarray(up, np.float64))
    # The first is zero for a camera that looks straight up or down, and the second then is not.
    right = np.cross(down, view.rotation[2]) + 1e-6 * view.rotation[0]
    right -= down * (down @ right)
    right /= np.linalg.norm(right)
    return replace(view, rotation=np.stack([right, down, np.cross(right, down)]))


def plan_settings(
    framing: Framing,
    size: tuple[int, int],
    options: Options,
    place: Place | None,
    *,
    elevation: float = 90,
    turns: Iterable[float] = (0,),
) -> dict[str, Any]:
    """A value for each of `options.VIEW`: the user's, else one that fits an ortho view.

    A scene that has a place is seen with north at the top. The subject also fits after each of
    `turns`, in degrees of azimuth.
    """
    given = {each.name: options[each.name] for each in VIEW if options.given(each.name)}
    up = np.array(given.get("vertical") or (place.axes[2] if place else framing.up), np.float64)
    up /= np.linalg.norm(up)
    south = -np.array(place.axes[1]) if place else direction(up, 0, 0)
    azimuth = math.degrees(math.atan2(south @ direction(up, 90, 0), south @ direction(up, 0, 0)))
    target = np.array(given.get("target", framing.center), np.float64)
    distance = _CLEARANCE * framing.radius + float(np.linalg.norm(target - framing.center))
    usual = {"azimuth": azimuth, "elevation": elevation, "distance": distance, "fov": 90}
    settings = usual | given | {"target": target, "vertical": up}
    if "fov" not in given:
        axes = np.array([plan_view(settings, size, turn).rotation[:2] for turn in turns])
        reach = np.abs(axes @ (framing.outline - target).T).max((0, 2)) + framing.margin
        half = max(reach[0] * size[1] / size[0], reach[1]) / _FILL
        settings["fov"] = math.degrees(2 * math.atan(half / settings["distance"]))
    return settings


def plan_view(settings: dict[str, Any], size: tuple[int, int], turn: float = 0) -> View:
    """The ortho view for `plan_settings`, after `turn` more degrees of azimuth."""
    up, azimuth, elevation = settings["vertical"], settings["azimuth"] + turn, settings["elevation"]
    eye = settings["target"] + settings["distance"] * direction(up, azimuth, elevation)
    top, near = direction(up, azimuth, elevation + 90), 1e-6 * settings["distance"]
    return View.looking_at(
        eye, settings["target"], up=top, size=size, fov=settings["fov"], near=near, lens="ortho"
    )
