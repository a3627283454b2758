"""Writes a scene with one mix of count, SH degree and precision, and measures the result."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from convertkit.comparison.metrics import Picture, decibels
from convertkit.comparison.reference import Reference
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import as_frames
from convertkit.pipeline.budget.forecast import Forecast, Mix, Thinning
from convertkit.pipeline.budget.scale import Scale
from convertkit.pipeline.budget.thinning import THINNERS
from convertkit.pipeline.delivery import Staged
from convertkit.pipeline.edits import limit_sh
from convertkit.pipeline.scope import Scope
from convertkit.rendering import Viewpoints
from convertkit.report import Report
from convertkit.runtime import task

Write = Callable[[Model, Scope], Staged]

_EXACT = 1e-10
_NEAR = 0.1
"""Over this much of a quality scale, one measured error predicts another well."""


@dataclass(frozen=True)
class Trial:
    mix: Mix
    size: int
    psnr: float
    """−∞ for an output that was too large to be worth drawing."""


class Trials:
    def __init__(
        self, scene: Model, sh_degrees: list[int], scale: Scale, write: Write, scope: Scope
    ) -> None:
        """`scene` is a cloud or a sequence. `sh_degrees` are those to consider, highest last."""
        self._scene, self._scale, self._write, self._scope = scene, scale, write, scope
        self.count = behaviour_of(scene.kind).splat_count(scene)
        self.thinner = THINNERS[scene.kind]
        self.sh_degrees, self._own_degree = sh_degrees, as_frames(scene, scope)[0].sh_degree
        self.done: list[Trial] = []
        self.whole = Thinning(self.count)
        self.thinned: dict[Thinning, Model] = {self.whole: scene}
        self._drawn: dict[tuple[Thinning, int], list[Picture]] = {}
        with task("rendering the input"):
            frames = as_frames(scene, scope)
            self._reference = Reference(frames, Viewpoints.of(frames, scope.report))
            sh_errors = {each: self._error(self.whole, each) for each in sh_degrees}
        self.forecast = Forecast(self.count, sh_errors)
        self._staged: tuple[Mix, Staged, Report] | None = None

    def thin(self, thinning: Thinning) -> None:
        """Make the scene with fewer splats, and measure what that alone costs."""
        with task(f"trying {thinning.count:,} splats"):
            context = self._scope.unreported().context()
            self.thinned[thinning] = self.thinner.thin(self._scene, thinning, context)
            self.forecast.add_merge(thinning, self._error(thinning, None))

    def run(self, mix: Mix, most_bytes: int | None) -> None:
        with task(f"trying {self.flags(mix)}"):
            staged, _ = self.staged(mix)
            self.forecast.add_size(mix, size := staged.facts["bytes"])
            if most_bytes and size > most_bytes and self._is_near_a_measured_trial(mix):
                self.done.append(Trial(mix, size, -math.inf))
                return
            found = self._reference.pictures(as_frames(staged.read_back(), self._scope))
            before = self._pictures(mix.thinning, mix.sh_degree)
        total, quantisation = self._reference.error(found), self._reference.error(found, before)
        # Splats that came from this format may be kept exactly, which tells nothing of other mixes.
        if quantisation > _EXACT or self._scale.key is None:
            self.forecast.add_errors(mix, quantisation, total)
        self.done.append(Trial(mix, size, decibels(total)))

    def _is_near_a_measured_trial(self, mix: Mix) -> bool:
        measured = (trial.mix for trial in self.done if trial.psnr > -math.inf)
        return any(
            abs(each.precision - mix.precision) < _NEAR and 0.7 < each.count / mix.count < 1.4
            for each in measured
        )

    def staged(self, mix: Mix) -> tuple[Staged, Report]:
        """The output for this mix, and the writer's notes. Only one is staged at a time."""
        if self._staged is None or self._staged[0] != mix:
            scope = self._scope.fixing(self._scale.settings(mix.precision)).reporting_to(Report())
            model = self.thinned[mix.thinning]
            # Bands that the format itself cannot hold are left for the writer to report.
            if mix.sh_degree < self.sh_degrees[-1]:
                model = self._with_sh(model, mix.sh_degree)
            self._staged = mix, self._write(model, scope), scope.report
        return self._staged[1:]

    def flags(self, mix: Mix) -> str:
        """The flags that give this mix without a search."""
        flags = [self.thinner.flags(mix.thinning)] * (mix.count < self.count)
        flags += [f"--sh-degree {mix.sh_degree}"] * (mix.sh_degree < self.sh_degrees[-1])
        return " ".join(flags + self._scale.flags(mix.precision)) or "the default settings"

    def _with_sh(self, model: Model, degree: int) -> Model:
        return limit_sh(model, degree, Report())

    def _error(self, thinning: Thinning, degree: int | None) -> float:
        return self._reference.error(self._pictures(thinning, degree))

    def _pictures(self, thinning: Thinning, degree: int | None) -> list[Picture]:
        """Of a thinned scene before it is written. The last few are kept, since trials repeat."""
        key = thinning, self._own_degree if degree is None else degree
        if key == (self.whole, self._own_degree):
            return self._reference.own_pictures
        if key not in self._drawn:
            self._drawn = dict(list(self._drawn.items())[-1:])
            model = self._with_sh(self.thinned[thinning], key[1])
            self._drawn[key] = self._reference.pictures(as_frames(model, self._scope))
        return self._drawn[key]
