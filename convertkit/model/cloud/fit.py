"""Cuts a cloud down to what a format can hold, and reports each cut."""

import numpy as np

from convertkit.errors import UnsupportedError
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.trainer_columns import fit_trainer_columns
from convertkit.model.cloud.validity import without_invalid
from convertkit.model.space_fit import fit_space
from convertkit.model.terms import Capabilities
from convertkit.report import Report


def sh_bands(lowest: int, highest: int) -> str:
    return f"SH band {lowest}" if lowest == highest else f"SH bands {lowest} to {highest}"


def fit(cloud: GaussianCloud, name: str, holds: Capabilities, report: Report) -> GaussianCloud:
    """The part of `cloud` that the format called `name` can hold."""
    if holds.max_splats is not None and len(cloud) > holds.max_splats:
        raise UnsupportedError(
            f"{name} holds at most {holds.max_splats:,} splats, and there are {len(cloud):,}; "
            f"add --max-splats {holds.max_splats}, crop the scene, or write PLY"
        )
    if cloud.sh_degree > holds.sh_degree:
        bands = sh_bands(holds.sh_degree + 1, cloud.sh_degree)
        why = f"stops at degree {holds.sh_degree}" if holds.sh_degree else "holds none"
        report.add("dropped", "sh", f"{bands} (view-dependent colour): the output {why}")
        cloud = cloud.limited_to_sh_degree(holds.sh_degree)
    cloud = fit_trainer_columns(cloud, holds, report)
    if cloud.extras and not holds.extra_columns:
        report.add("dropped", "extras", f"the extra columns {', '.join(cloud.extras)}")
        cloud = cloud.replace(extras={})
    if cloud.render_mode not in ("plain", *holds.render_modes):
        message = f"the {cloud.render_mode} render mode, which {name} cannot record"
        report.add("dropped", "render_mode", message)
        cloud = cloud.replace(render_mode="plain")
    if (space := fit_space(cloud.space, name, holds, report)) != cloud.space:
        cloud = cloud.replace(space=space)
    if cloud.comments and not holds.comments:
        # Not a loss of the scene: nearly every file has comments, and --strict must stay usable.
        report.add("info", "comments", "comments are not carried over")
        cloud = cloud.replace(comments=())
    if cloud.linear_alphas is not None and not holds.opacity_above_one:
        above = int(np.count_nonzero(cloud.linear_alphas > 1))
        report.add("clamped", "opacity", "opacities above 1", above)
        cloud = cloud.replace(linear_alphas=None)
    if not holds.invalid_splats:
        cloud = without_invalid(cloud, report)
    if len(cloud) == 0 and not holds.empty:
        raise UnsupportedError(f"there are no splats to write, and {name} has no empty form")
    return cloud
