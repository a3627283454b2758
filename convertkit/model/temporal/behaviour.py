"""How the pipeline handles a temporal cloud."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from convertkit.limits import Limits
from convertkit.maths import Similarity, bounds
from convertkit.model.base import Model
from convertkit.model.behaviour import Behaviour, CloudChange, Matcher
from convertkit.model.cloud import GaussianCloud
from convertkit.model.cloud.behaviour import CloudBehaviour
from convertkit.model.cloud.trainer_columns import turned_waves
from convertkit.model.cloud.transform import quaternion_map
from convertkit.model.overflow import check_growth
from convertkit.model.sequence.behaviour import SequenceBehaviour
from convertkit.model.tally import Tallies
from convertkit.model.temporal.data import TemporalCloud
from convertkit.model.terms import Holdings
from convertkit.report import Report

_STILL = CloudBehaviour()
_ROW = "temporal row"  # No file can have a column of this name, as it has a blank in it.
_VERIFIED_TIMES = 5


class TemporalBehaviour(Behaviour[TemporalCloud]):
    noun = "splats with their own motion"

    def splat_count(self, model: TemporalCloud) -> int:
        return len(model)

    def stand_in(self, model: TemporalCloud) -> GaussianCloud:
        return model.cloud

    def check_limits(self, model: TemporalCloud, limits: Limits) -> None:
        limits.check("splats", len(model))

    @np.errstate(all="ignore")
    def transform(
        self, model: TemporalCloud, similarity: Similarity, report: Report
    ) -> TemporalCloud:
        cloud = _STILL.transform(model.cloud, similarity, report)
        check_growth("speeds", np.abs(bounds(model.motion.reshape(-1, 3))).max(), similarity)
        region, back = model.region, Similarity(translation=np.array(cloud.origin))
        back = back.then(similarity.inverse()).then(
            Similarity(translation=-np.array(model.cloud.origin))
        )
        return model.replace(
            cloud=cloud,
            region=None if region is None else lambda points: region(back.apply(points)),
            motion=model.motion @ (similarity.scale * similarity.orthogonal.T).astype(np.float32),
            spins=None if model.spins is None else model.spins @ quaternion_map(similarity),
            waves=None if model.waves is None else turned_waves(model.waves, similarity),
        )

    def map_clouds(
        self, model: TemporalCloud, change: CloudChange, report: Report
    ) -> TemporalCloud:
        """`change` may remove or reorder splats: a column of row numbers shows what it did."""
        rows = {**model.cloud.extras, _ROW: np.arange(len(model))}
        changed = change(model.cloud.replace(extras=rows), report)
        extras = dict(changed.extras)
        kept = extras.pop(_ROW, None)
        same = kept is None or np.array_equal(kept, rows[_ROW])
        return (model if same else model[kept]).replace(cloud=changed.replace(extras=extras))

    def merge(self, models: Sequence[Model], limits: Limits, report: Report) -> Any:
        """The result is a sequence, since the others need not be temporal."""
        clips = [each.frames() if isinstance(each, TemporalCloud) else each for each in models]
        return SequenceBehaviour().merge(clips, limits, report)

    def fit(
        self, model: TemporalCloud, name: str, holds: Holdings, report: Report
    ) -> TemporalCloud:
        valid = model.cloud.valid()
        cloud = _STILL.fit(model.cloud, name, holds, report)
        return (model if len(cloud) == len(model) else model[valid]).replace(cloud=cloud)

    def statistics(self, model: TemporalCloud) -> dict[str, Any]:
        """The bounds cover the whole clip. The rest is of each splat at its centre time."""
        moving = SequenceBehaviour().statistics(model.surveyed())
        return _STILL.statistics(model.cloud) | {key: moving[key] for key in ("min", "max")}

    def tally_errors(self, written: TemporalCloud, found: TemporalCloud, match: Matcher) -> Tallies:
        """At a few times across the clip, each as a share of its length, which a file may lack."""
        return [
            tally
            for share in np.linspace(0, 1, _VERIFIED_TIMES)
            for tally in _STILL.tally_errors(
                written.at(share * written.duration), found.at(share * found.duration), match
            )
        ]
