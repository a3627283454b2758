"""The collision voxels that a page's walker stands on and stops at."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, LimitError, Report, UnsupportedError
from convertkit.maths import Similarity, earth
from convertkit.model import Space, transform
from convertkit.plugin import Context

_ROOM_METERS = 2.6
"""The height that a room is taken to have, if its unit is unknown and cannot be the metre."""
_LIKELY_METERS = (2.2, 6.0)
_THINNEST = 0.015
"""In metres. A wide splat that is thinner could pass between the points where voxels sample it."""
_SAMPLE = 50_000


def collision_settings(
    cloud: GaussianCloud, first: dict[str, Any], context: Context
) -> dict[str, Any] | None:
    """`Collision` of types.d.ts, for a page whose settings of the first view are `first`."""
    options, view = context.options, first["view"]
    is_walking = view["navigation"] == "walk"
    if not (is_walking if options["collision"] is None else options["collision"]):
        return None
    cloud = cloud.limited_to_sh_degree(0).replace(extras={})
    if not (valid := cloud.valid()).all():
        cloud = cloud[valid]
    axes, center = _level_axes(view), np.array(view["target"], np.float64)
    unit = cloud.space.meters_per_unit
    meter = 1 / unit if unit else _likely_meter(cloud, center, axes[1], first["subject"]["radius"])
    try:
        data = context.encode(_in_voxel_frame(cloud, axes, center, meter), "voxel")
    except (UnsupportedError, LimitError) as error:
        if options["collision"]:
            raise
        context.report.add("info", "page", f"walking passes through walls: {error.message}")
        return None
    return {
        "axes": axes.tolist(),
        "center": center.tolist(),
        "meter": meter,
        "zip": base64.b64encode(data).decode(),
    }


def _level_axes(view: dict[str, Any]) -> NDArray[np.float64]:
    """(3, 3): the voxels' x, y and z in the scene, with y along the view's vertical."""
    across, _, up = earth.to_z_up(view["up"]).orthogonal
    if view["vertical"] is not None:
        leaning = np.divide(view["vertical"], np.linalg.norm(view["vertical"]))
        across, up = (across if abs(across @ leaning) < 0.9 else up), leaning
    along = np.cross(across, up)
    along /= np.linalg.norm(along)
    return np.stack([np.cross(up, along), up, along])


def _likely_meter(
    cloud: GaussianCloud, spot: NDArray[np.float64], up: NDArray[np.float64], radius: float
) -> float:
    """A metre in the scene's unit, judged by the floor and the ceiling at `spot`; else 1."""
    offsets = cloud.positions[:: len(cloud) // _SAMPLE + 1] + (cloud.origin - spot)
    heights, distances = offsets @ up, np.linalg.norm(offsets, axis=1)
    is_steep = (np.abs(heights) > 0.8 * distances) & (distances < 2 * radius)
    above, below = heights[is_steep & (heights > 0)], heights[is_steep & (heights < 0)]
    if not (len(above) and len(below)):
        return 1.0
    # The outer quartiles look past a lamp or a table.
    height = float(np.percentile(above, 75) - np.percentile(below, 25))
    return 1.0 if _LIKELY_METERS[0] <= height <= _LIKELY_METERS[1] else height / _ROOM_METERS


def _in_voxel_frame(
    cloud: GaussianCloud, axes: NDArray[np.float64], center: NDArray[np.float64], meter: float
) -> GaussianCloud:
    """Level, in metres from `center`, and with −y up, which the voxel writer turns to y."""
    change = Similarity(translation=cloud.origin - center).then(Similarity(axes, 1 / meter))
    bare = cloud.replace(space=Space(), render_mode="plain")
    level = transform(bare, change.then(Similarity.flip(-1, -1, 1)), Report())
    is_wide = level.log_scales.max(1, keepdims=True) > np.log(3 * _THINNEST)
    least = np.where(is_wide, np.float32(np.log(_THINNEST)), np.float32(-np.inf))
    return level.replace(log_scales=np.maximum(level.log_scales, least))
