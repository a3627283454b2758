"""How the pipeline handles a still scene."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from convertkit.errors import PluginError
from convertkit.limits import Limits
from convertkit.maths import Similarity, bounds
from convertkit.maths.warps import Warp
from convertkit.model.base import Model
from convertkit.model.behaviour import Behaviour, CloudChange, Matcher
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.deviations import tally_errors
from convertkit.model.cloud.fit import fit
from convertkit.model.cloud.merge import merge_clouds
from convertkit.model.cloud.statistics import statistics
from convertkit.model.cloud.transform import report_rounding, transform_cloud
from convertkit.model.cloud.warping import warped
from convertkit.model.overflow import check_box, check_growth
from convertkit.model.space import origin_for
from convertkit.model.tally import Tallies
from convertkit.model.terms import Capabilities, Holdings
from convertkit.report import Report


class CloudBehaviour(Behaviour[GaussianCloud]):
    noun = "one scene"

    def splat_count(self, model: GaussianCloud) -> int:
        return len(model)

    def stand_in(self, model: GaussianCloud) -> GaussianCloud:
        return model

    def warp(self, model: GaussianCloud, warp: Warp, report: Report) -> GaussianCloud:
        return warped(model, warp, origin_for(warp(self.middle(model)[None])[0]))

    def check_limits(self, model: GaussianCloud, limits: Limits) -> None:
        limits.check("splats", len(model))

    def transform(
        self, model: GaussianCloud, similarity: Similarity, report: Report
    ) -> GaussianCloud:
        if len(model):
            check_box(bounds(model.positions), model.origin, similarity)
        if len(model) and similarity.scale != 1:
            with np.errstate(over="ignore"):
                check_growth("sizes", np.exp(bounds(model.log_scales)[1].max()), similarity)
        moved = transform_cloud(model, similarity)
        report_rounding(moved, similarity, report)
        return moved

    def map_clouds(
        self, model: GaussianCloud, change: CloudChange, report: Report
    ) -> GaussianCloud:
        changed: GaussianCloud = change(model, report)
        return changed

    def merge(self, models: Sequence[Model], limits: Limits, report: Report) -> GaussianCloud:
        clouds = cast(Sequence[GaussianCloud], models)
        limits.check("splats", sum(map(len, clouds)))
        return merge_clouds(clouds, report)

    def fit(
        self, model: GaussianCloud, name: str, holds: Holdings, report: Report
    ) -> GaussianCloud:
        assert isinstance(holds, Capabilities)
        return fit(model, name, holds, report)

    def statistics(self, model: GaussianCloud) -> dict[str, Any]:
        return statistics(model)

    def tally_errors(self, written: GaussianCloud, found: GaussianCloud, match: Matcher) -> Tallies:
        order = match(written, found)
        count = len(written if order is None else order)
        if len(found) != count:
            raise PluginError(f"{count:,} splats read back as {len(found):,}")
        return tally_errors(written, found, order)
