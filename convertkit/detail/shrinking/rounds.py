"""Lowers the number of splats in rounds: look, merge the cheapest pairs, and refit."""

import math

import numpy as np

from convertkit.detail.decimation.merging import Merged, Showing, merge_as_seen
from convertkit.detail.decimation.stage import Stage
from convertkit.detail.shrinking.sight import BLUR, Sight, areas, blurred_variances
from convertkit.detail.shrinking.studio import Studio
from convertkit.model import GaussianCloud

_KEPT_EACH_ROUND = 0.62
_ROUND_STEPS, _POLISHING_STEPS = 120, 1400
_LEAST_POLISH = 0.3
_GENTLE_ROUNDS = 1.5
"""The first rounds take mostly splats that hardly show, and so leave little to mend."""


def merged(
    cloud: GaussianCloud, sight: Sight, count: int, opacity_above_one: bool = False
) -> GaussianCloud:
    """`cloud` with `count` splats, by the merges that change least of what `sight` says shows."""
    return _merged(cloud, sight, count, opacity_above_one).cloud if len(cloud) > count else cloud


def _merged(cloud: GaussianCloud, sight: Sight, count: int, opacity_above_one: bool) -> Merged:
    stage, pixel = Stage.of(cloud, opacity_above_one), sight.pixel.astype(np.float64)
    # The error from a splat's colour grows with its area, and with the square of what shows of it.
    area = areas(blurred_variances(cloud, pixel)) * pixel**2
    visibility = np.sqrt(sight.color / (np.maximum(cloud.alphas, 0.004) ** 2 * area))
    showing = Showing(
        visibility=(visibility / np.median(visibility)).clip(1e-4, 1e4).astype(np.float32),
        contrast=sight.removal / sight.color,
        blur=(BLUR * (pixel / stage.radius) ** 2).clip(1e-12, 1e12).astype(np.float32),
    )
    return merge_as_seen(cloud, stage.bodies(cloud), count, stage, showing)


class Ladder:
    """A studio's scene with ever fewer splats. Each rung is made once, from the one above."""

    def __init__(
        self, studio: Studio, start: GaussianCloud | None = None, opacity_above_one: bool = False
    ) -> None:
        """`start` is the scene with fewer SH bands, if no result is to have them all."""
        self._studio, self._above_one = studio, opacity_above_one
        self._rungs = [studio.cloud if start is None else start]
        self.counts = [len(studio.cloud)]
        """Of each rung, from the whole scene down to one splat."""
        while self.counts[-1] > 1:
            self.counts.append(int(self.counts[-1] * _KEPT_EACH_ROUND) or 1)

    def above(self, count: int) -> GaussianCloud:
        """The lowest rung that has at least `count` splats."""
        for rung in self._missing(count):
            self._rungs.append(self._round(self._rungs[-1], rung))
        return next(each for each in reversed(self._rungs) if len(each) >= count)

    def rough(self, count: int) -> GaussianCloud:
        """The scene with `count` splats, refitted just enough to go on from."""
        above = self.above(count)
        return above if len(above) == count else self._round(above, count)

    def work(self, count: int) -> float:
        """What is left to do for a polished scene of `count` splats, in the meter's units."""
        rounds = [(rung, _ROUND_STEPS * self._need(rung)) for rung in self._missing(count)]
        rounds.append((count, _POLISHING_STEPS * max(self._need(count), _LEAST_POLISH)))
        return sum(self._studio.work(rung, steps, looks=2) for rung, steps in rounds)

    def _missing(self, count: int) -> list[int]:
        return [rung for rung in self.counts[len(self._rungs) :] if rung >= count]

    def polished(self, cloud: GaussianCloud, count: int, share: float = 1) -> GaussianCloud:
        """`cloud` merged down to `count` splats, after this share of the long refit."""
        steps = round(_POLISHING_STEPS * share * max(self._need(count), _LEAST_POLISH))
        return self._cut(cloud, count, steps, decay=0.05)

    def _round(self, cloud: GaussianCloud, count: int) -> GaussianCloud:
        return self._cut(cloud, count, round(_ROUND_STEPS * self._need(count)), decay=0.3)

    def _cut(self, cloud: GaussianCloud, count: int, steps: int, decay: float) -> GaussianCloud:
        if count >= self.counts[0] and cloud is self._studio.cloud:
            return cloud
        sight = self._studio.look(cloud)
        if len(cloud) > count:
            cloud, labels, _ = _merged(cloud, sight, count, self._above_one)
            sight = sight.after_merging(labels, count)
        return self._studio.refit(cloud, sight, steps, decay=decay).cloud

    def _need(self, count: int) -> float:
        """From 0, for a cut that needs no refit, to 1."""
        rounds = math.log(count / self.counts[0], _KEPT_EACH_ROUND)
        return min(max((rounds - _GENTLE_ROUNDS) / 2.5, 0), 1)


def shrink(studio: Studio, count: int, *, opacity_above_one: bool = False) -> GaussianCloud:
    """The studio's scene with at most `count` splats."""
    if len(studio.cloud) <= count:
        return studio.cloud
    ladder = Ladder(studio, opacity_above_one=opacity_above_one)
    with studio.meter.showing("merging and refitting", ladder.work(count)):
        return ladder.polished(ladder.above(count), count)
