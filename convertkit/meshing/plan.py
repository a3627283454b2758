"""Chooses the voxel and the pictures for a surface, from small glances at the scene."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import LimitError, UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.meshing.glances import GLANCE, area_shown, tour
from convertkit.model import GaussianCloud
from convertkit.rendering import Scene, View
from convertkit.rendering.survey import Survey
from convertkit.rendering.viewpoints import viewpoints_of
from convertkit.report import Report

BLOCK = 16
"""Voxels along each side of a block. Only the blocks that the surface passes through exist."""
MOST_STEPS = 1 << 19
"""Voxels from the middle of the scene to its edge, so that a voxel's place fits in 64 bits."""

_MOST_VIEWS, _MOST_PIXELS, _LONGEST_SIDE = 128, 30_000_000, 2048
_GLANCES = 24
_REACH = 4
"""What a view shows beyond this many times its typical depth is background, such as the sky."""
_DOUBT = 0.04
"""Training places a splat less surely the farther it is from the cameras. That does not hold for
the views that are added from all round, which stand well back merely to see the whole."""
_PIXELS_PER_VOXEL = 2
_USUAL_SQUARES = 300_000
"""By default, the surface has about this many squares of a voxel's size, at most."""
_VOXELS_PER_SQUARE = 4 * BLOCK
"""Blocks lie about four deep over a rough surface."""
_FEWEST_STEPS = 24
"""By default, the subject's radius is at least this many voxels."""
_SAMPLE = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    middle: NDArray[np.float64]
    """(3,): the zero point of the grid of voxels, in the scene's own coordinates."""
    voxel: float
    sigma: float
    """Of a typical splat, along its middle axis."""
    depth: float
    """At which the views typically show the scene."""
    views: list[View]
    reaches: list[float]
    """For each view, the depth at which the background begins."""
    doubts: list[float]
    """For each view, the share of its depth by which other views may disagree with it."""


def no_surface(why: str) -> UnsupportedError:
    return UnsupportedError(f"the scene has no surface: {why}")


def plan_for(
    cloud: GaussianCloud, scene: Scene, voxel: float | None, limits: Limits, report: Report
) -> Plan:
    """`scene` draws the cloud's depth, and `voxel` is the size that the user chose, if any."""
    survey = Survey(cloud)
    seen, radius = viewpoints_of(survey, report), survey.framing.radius
    views, depths = list(seen.views[:_MOST_VIEWS]), list(seen.depths[:_MOST_VIEWS])
    typical = float(np.median(depths))
    reaches = [_REACH * max(depth, typical) for depth in depths]
    sigma = _typical_sigma(cloud)
    pixel = float(np.median([d / max(view.focal) for view, d in zip(views, depths, strict=True)]))
    if not (area := area_shown(scene, views[:_GLANCES], reaches)):
        raise no_surface("its splats are too faint or too far apart to hide what is behind them")
    if voxel is None:
        detail = min(sigma, radius / _FEWEST_STEPS)
        voxel = max(detail, _PIXELS_PER_VOXEL * pixel, math.sqrt(area / _USUAL_SQUARES))
    else:
        _check(voxel, area, radius, limits)
    if seen.basis in ("inferred", "all-round") and survey.inside:
        views += tour(scene, survey.inside[0])
        reaches += [_REACH * max(typical, radius)] * (len(views) - len(reaches))
    zoom = _PIXELS_PER_VOXEL * pixel / voxel
    if seen.cameras:  # A texture can use all the detail that the photos had.
        zoom = max(zoom, min(1, 2 * pixel / sigma))
    zoom = min(zoom, math.sqrt(_MOST_PIXELS / sum(math.prod(view.size) for view in views)))
    sides = [round(np.clip(zoom * max(view.size), GLANCE[0], _LONGEST_SIDE)) for view in views]
    return Plan(
        middle=survey.framing.center,
        voxel=voxel,
        sigma=sigma,
        depth=typical,
        views=[view.fitted_into((side, side)) for view, side in zip(views, sides, strict=True)],
        reaches=reaches,
        doubts=[_DOUBT if view in seen.cameras else 0 for view in views],
    )


def _check(voxel: float, area: float, radius: float, limits: Limits) -> None:
    if voxel > radius:
        raise UsageError(f"--mesh-voxel {voxel:g} is larger than the scene's radius, {radius:.3g}")
    least = max(math.sqrt(area * _VOXELS_PER_SQUARE / limits.voxels), radius / MOST_STEPS)
    if voxel < least:
        raise LimitError(
            f"--mesh-voxel {voxel:g} would pass the limit of {limits.voxels:,} voxels; "
            f"give {2 * least:.2g} or more, or raise the limit with --limit voxels=N"
        )


def _typical_sigma(cloud: GaussianCloud) -> float:
    sample = cloud[:: len(cloud) // _SAMPLE + 1]
    return max(float(np.median(np.sort(sample.scales, 1)[:, 1])), 1e-30)
