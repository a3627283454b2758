"""Writes a scene with one mix of count, SH degree and precision, and measures the result."""

import math

from convertkit.comparison.metrics import Picture, decibels
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.budget.bench import Bench, Candidate, Found
from convertkit.pipeline.budget.forecast import Forecast, Mix, Thinning
from convertkit.pipeline.budget.scale import Scale
from convertkit.pipeline.budget.thinning import Thinner
from convertkit.runtime import task

_EXACT = 1e-10
_NEAR = 0.1
"""Over this much of a quality scale, one measured error predicts another well."""
_LEFT_OF_SH_ERROR = 0.5
"""About this share of the error from dropping SH bands is left after a refit."""


class Trials:
    def __init__(
        self, scene: Model, sh_degrees: list[int], scale: Scale, thinner: Thinner, bench: Bench
    ) -> None:
        """`scene` is a cloud or a sequence. `sh_degrees` are those to consider, highest last."""
        self._scale, self._bench = scale, bench
        self.count = behaviour_of(scene.kind).splat_count(scene)
        self.sh_degrees, self.thinner = sh_degrees, thinner
        self.done: dict[Mix, Found] = {}
        """The PSNR is −∞ for an output that was too large to be worth drawing."""
        self.thinned: dict[Thinning, Model] = {Thinning(self.count): scene}
        self._limited: dict[tuple[Thinning, int], Model] = {}
        self._drawn = [(scene, bench.reference.own_pictures)]
        left = _LEFT_OF_SH_ERROR if thinner.can_refit else 1
        with task("rendering the input"):
            errors = {each: self._error(Thinning(self.count), each) for each in sh_degrees}
        self._least_error = errors[sh_degrees[-1]]
        self.forecast = Forecast(self.count, {key: left * each for key, each in errors.items()})

    def thin(self, thinning: Thinning) -> None:
        """Make the scene with fewer splats, and measure what that alone costs."""
        with task(f"trying {thinning.count:,} splats"):
            self.thinned[thinning] = self.thinner.thin(thinning)
            error = self._error(thinning, self.sh_degrees[-1])
        self.forecast.add_merge(thinning, max(error - self._least_error / 2, error / 10))

    def run(self, mix: Mix, most_bytes: int | None) -> None:
        bench, flags = self._bench, " ".join(self._scale.flags(mix.precision))
        with task(f"trying {mix.count:,} splats of SH degree {mix.sh_degree} {flags}".strip()):
            scene = self._scene(mix.thinning, mix.sh_degree)
            candidate = Candidate(scene, self._scale.settings(mix.precision))
            self.forecast.add_size(mix, size := bench.size(candidate))
            self.done[mix] = Found(candidate, size, flags=flags)
            if most_bytes and size > most_bytes and self._is_near_a_measured_trial(mix):
                return
            found, before = bench.pictures_of_file(candidate), self._pictures(scene)
        total, quantisation = bench.reference.error(found), bench.reference.error(found, before)
        # Splats that came from this format may be kept exactly, which tells nothing of other mixes.
        if quantisation > _EXACT or self._scale.key is None:
            self.forecast.add_errors(mix, quantisation, total)
        self.done[mix] = Found(candidate, size, decibels(total), flags)

    def _is_near_a_measured_trial(self, mix: Mix) -> bool:
        return any(
            abs(each.precision - mix.precision) < _NEAR and 0.7 < each.count / mix.count < 1.4
            for each, found in self.done.items()
            if found.psnr > -math.inf
        )

    def _scene(self, thinning: Thinning, degree: int) -> Model:
        if (key := (thinning, degree)) not in self._limited:
            thinned = self.thinned[thinning]
            self._limited[key] = self.thinner.with_sh(thinned, degree, thinning.refitted)
        return self._limited[key]

    def _error(self, thinning: Thinning, degree: int) -> float:
        return self._bench.reference.error(self._pictures(self._scene(thinning, degree)))

    def _pictures(self, scene: Model) -> list[Picture]:
        """Of a scene before it is written. The last two are kept, since trials repeat."""
        for known, pictures in self._drawn:
            if known is scene:
                return pictures
        self._drawn[1:] = [*self._drawn[1:][-1:], (scene, self._bench.pictures(scene))]
        return self._drawn[-1][1]
