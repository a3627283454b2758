"""How the search lowers the number of splats, and the SH degree, in each kind of scene."""

from typing import Protocol

from convertkit.detail import most_prominent
from convertkit.detail.shrinking import Ladder, Studio, folded
from convertkit.errors import UnsupportedError
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model import CloudSequence, GaussianCloud, Model
from convertkit.model.cloud import without_invalid
from convertkit.model.cloud.trainer_columns import fit_trainer_columns, motion_layout
from convertkit.pipeline.budget.forecast import Thinning
from convertkit.pipeline.edits import limit_sh
from convertkit.plugin import Capabilities
from convertkit.report import Report

_NEAR = 0.75
"""A refitted scene is cut again, and briefly refitted, for down to this share of its splats."""
_STEPS_AFTER_FOLDING = 200


def mergeable(cloud: GaussianCloud, holds: Capabilities, report: Report) -> GaussianCloud:
    """Removes and reports what must not take part, so that it is not counted as merged."""
    if motion_layout(cloud.extras):
        if holds.extra_columns:
            raise UnsupportedError(
                "these splats move, and merging them to meet a target would mix different times; "
                "add --time SECONDS for one instant, use --max-splats N, or write a .splat4d"
            )
        cloud = fit_trainer_columns(cloud, holds, report)
    return without_invalid(cloud, report)


class Thinner(Protocol):
    fate: str
    """What the report says became of the other splats."""
    can_refit: bool

    def thin(self, to: Thinning) -> Model: ...

    def with_sh(self, scene: Model, degree: int, refitted: bool) -> Model: ...


class Dropping:
    """A clip's splats are not merged, since splat i must stay the same splat in every frame."""

    fate, can_refit = "left out", False

    def __init__(self, scene: Model, own_degree: int) -> None:
        self._scene, self._own_degree = scene, own_degree

    def thin(self, to: Thinning) -> Model:
        assert isinstance(self._scene, CloudSequence)
        return most_prominent(self._scene, lambda _count: to.count, Report())

    def with_sh(self, scene: Model, degree: int, refitted: bool) -> Model:
        return scene if degree >= self._own_degree else limit_sh(scene, degree, Report())


class Merging:
    """Merges a still scene's splats and refits them, for an output with SH up to `degree`."""

    fate, can_refit = "merged into their neighbours, and the rest refitted,", True

    def __init__(self, studio: Studio, degree: int) -> None:
        self.studio = studio
        self.ladder = Ladder(studio, self.with_sh(studio.cloud, degree, False))
        self._polished: list[GaussianCloud] = []

    def thin(self, to: Thinning) -> GaussianCloud:
        if not to.refitted:
            return self.ladder.rough(to.count)
        near = [each for each in self._polished if _NEAR * len(each) <= to.count <= len(each)]
        if near and len(start := min(near, key=len)) == to.count:
            return start
        if near:
            found = self.ladder.polished(start, to.count, 0.3)
        else:
            found = self.ladder.polished(self.ladder.above(to.count), to.count)
        self._polished.append(found)
        return found

    def with_sh(self, scene: Model, degree: int, refitted: bool) -> GaussianCloud:
        assert isinstance(scene, GaussianCloud)
        if degree >= scene.sh_degree:
            return scene
        kept = scene.sh_rest[:, :, : REST_COUNTS[degree]]
        sight = self.studio.look(scene)
        scene = folded(scene, kept, sight.bearings)
        return self.studio.refit(scene, sight, _STEPS_AFTER_FOLDING).cloud if refitted else scene
