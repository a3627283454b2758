"""Chooses how to decimate a whole scene: from where it is seen, or else from all round."""

from collections.abc import Callable

from convertkit.detail.decimation import Effort, decimate, decimation_seconds
from convertkit.detail.shrinking import Studio, merged, shrink
from convertkit.model.cloud import GaussianCloud
from convertkit.model.cloud.trainer_columns import motion_layout
from convertkit.rendering import Renderer, Viewpoints
from convertkit.report import Report

_STUDIO_EFFORTS = {"weigh": 0, "refit": 0.25}
_MOST_AT_ONCE = 2_000_000
"""Splats. A studio works on the whole scene at once, where `decimate` bounds memory by pieces."""


def reduced(
    cloud: GaussianCloud,
    count: int,
    effort: Effort,
    opacity_above_one: bool,
    renderer_for: Callable[[float], Renderer],
    report: Report,
) -> GaussianCloud:
    """As `decimate`, for valid splats. `renderer_for` is `Context.renderer`."""
    pace = _STUDIO_EFFORTS.get(effort)
    if (
        pace is not None
        and 0 < count < len(cloud) <= _MOST_AT_ONCE
        and not motion_layout(cloud.extras)
    ):
        viewpoints = Viewpoints.of(cloud, report)
        if viewpoints.basis != "all-round":
            studio = Studio(cloud, viewpoints, renderer_for(Studio.seconds(len(cloud), pace)), pace)
            if effort == "weigh":
                return merged(cloud, studio.look(cloud), count, opacity_above_one)
            return shrink(studio, count, opacity_above_one=opacity_above_one)
    renderer = renderer_for(decimation_seconds(len(cloud), count, effort))
    return decimate(
        cloud, count, opacity_above_one=opacity_above_one, effort=effort, renderer=renderer
    )
