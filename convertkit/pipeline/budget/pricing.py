"""The search for a format that has a rounder, which can spend each bit where it shows most.

It shares the bytes between the number of splats and the rounder's noise. It plans by *sketches*:
outputs that are rounded without any refit, which are quick and nearly of the final size.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from convertkit.comparison.metrics import decibels
from convertkit.detail import greatest
from convertkit.detail.shrinking import Studio
from convertkit.model import GaussianCloud
from convertkit.pipeline.budget.bench import Bench, Candidate, Found
from convertkit.pipeline.budget.curve import Curve
from convertkit.pipeline.budget.forecast import Thinning
from convertkit.pipeline.budget.thinning import Merging
from convertkit.pipeline.goal import Goal

Rounder = Callable[[GaussianCloud, float, Studio], GaussianCloud]

# These are rules of thumb, from SOG on real scenes. Measurements correct them as the search goes.
_NOISE_PER_ERROR = 0.005
"""The noise of one number for each splat, as a share of the error from merging."""
_USUAL_BYTES, _LEAST_BYTES = 11, 6
"""For a splat. Below the second, no format holds a scene as it is."""
_SIZE_POWER, _ERROR_POWER = -0.17, 0.65
"""The bytes, and the error that rounding adds, go as these powers of the noise."""
_ROUNDING_SHARE = 0.35
"""The error that rounding adds, as a share of that from merging."""
_LEFT_BY_POLISHING, _GROWTH_BY_POLISHING = 0.72, 1.06
"""The long refit multiplies the error by the first. It adds detail, and so bytes, by the second."""
_LEFT_BY_MENDING = 0.55
"""The share of a sketch's rounding error that is left when the rounder refits. It mends mostly the
error of the SH, so a scene that has none is taken to keep it all."""
_ROUNDING_STEPS = 500
_SKETCH_FILL, _LEAST_FILL, _MOST_FILL = 0.988, 0.975, 1.08
"""Shares of the budget. Up to the last, an output is made to fit by leaving splats out."""
_SPARE_DECIBELS, _MOST_SPARE_DECIBELS = 0.15, 0.5
_MOST_SKETCHES, _MOST_TRIES = 4, 5
_TINY = 1e-13


class Pricing:
    def __init__(
        self,
        goal: Goal,
        thinner: Merging,
        rounder: Rounder,
        finest: Mapping[str, float],
        bench: Bench,
    ) -> None:
        """`finest` are the options at which the writer keeps the values that it is given."""
        self._goal, self._thinner, self._rounder = goal, thinner, rounder
        self._finest, self._bench = finest, bench
        self._studio, self._ladder = thinner.studio, thinner.ladder
        self._whole = len(self._studio.cloud)
        self._curve = Curve(self._ladder, bench.error)
        self._overhead = 0
        """The bytes that do not depend on the splats, such as those of a page's viewer."""

    def search(self) -> Found | None:
        """None if the goal seems to be out of reach."""
        size, psnr = self._goal.size, self._goal.psnr
        if size and size >= _LEAST_BYTES * self._whole:
            as_it_is = Candidate(self._ladder.rough(self._whole), self._finest)
            if self._bench.size(as_it_is) <= size:
                return self._measured(as_it_is)
        one = self._ladder.rough(self._whole)[:1].with_space(seen_from=None)
        least = Candidate(one, self._finest)
        self._overhead = self._bench.size(least) - 1
        if self._whole == 1 or (size and size <= self._overhead):
            return self._measured(least)
        guess = (size - self._overhead) // _USUAL_BYTES if size else self._whole // 6
        guess = min(guess + 1, self._whole)
        with self._studio.meter.showing("shrinking", self._work(guess)):
            if size:
                return self._fill(size, *self._plan(guess))
            allowed = 10 ** (-(psnr or 0) / 10)
            return self._reach(allowed, *self._plan(self._first_count(allowed)))

    def _first_count(self, allowed: float) -> int:
        """Go down the ladder until merging takes about its share of the `allowed` error."""
        for rung in self._ladder.counts[1:]:
            self._curve.measure_down_to(rung)
            count = self._curve.count_for(allowed / (1 + _ROUNDING_SHARE) / _LEFT_BY_POLISHING)
            self._studio.meter.expect(self._work(count))
            if count > 0.7 * rung:
                break
        return count

    def _plan(self, count: int) -> tuple[int, float]:
        """The best count and noise, from sketches on the rungs near them. `count` is a guess."""
        counts, noise = self._curve.counts, 0.0
        for _ in range(_MOST_SKETCHES):
            cloud = self._ladder.above(count)
            self._curve.measure_down_to(len(cloud))
            tried = noise or _NOISE_PER_ERROR * float(self._curve(0.8 * count)) / count
            sketch = self._measured(self._sketch(cloud, tried))
            added = 10 ** (-sketch.psnr / 10) - self._curve.of_rung(len(cloud))
            added = max(added, tried * len(cloud)) * (_LEFT_BY_MENDING if cloud.sh_degree else 1)
            sizes = (
                counts * max(sketch.size - self._overhead, 1) / len(cloud) * _GROWTH_BY_POLISHING
            )
            merging = _LEFT_BY_POLISHING * self._curve(counts)
            # For each count, the multiple of the sketch's noise, in all, that just meets the goal.
            if self._goal.size:
                factors = ((self._goal.size - self._overhead) / sizes) ** (1 / _SIZE_POWER)
                costs = merging + added * factors**_ERROR_POWER
            else:
                spare = np.maximum(10 ** (-(self._goal.psnr or 0) / 10) - merging, _TINY)
                factors = (spare / added) ** (1 / _ERROR_POWER)
                costs = np.where(spare > _TINY, sizes * factors**_SIZE_POWER, 1e30 / counts)
            best = int(costs.argmin())
            count, factor = int(counts[best]), min(max(float(factors[best]), 0.02), 50)
            noise = tried * len(cloud) * factor / count
            self._studio.meter.expect(self._work(count))
            if 0.5 < count / len(cloud) < 1.25 and 0.3 < factor < 3.3:
                break
        return count, noise

    def _fill(self, budget: int, count: int, noise: float) -> Found | None:
        cloud, room = self._thinner.thin(Thinning(count, True)), budget - self._overhead
        aim = _SKETCH_FILL * room
        sizes_by_noise: dict[float, float] = {}
        for _ in range(_MOST_TRIES):
            sizes_by_noise[noise] = size = self._net_size(self._sketch(cloud, noise))
            noise = _next_noise(sizes_by_noise, aim, _SIZE_POWER)
            if abs(size / aim - 1) < 0.04:
                break
        # The size can jump, as when a palette ceases to pay, so each try narrows a bracket.
        too_fine, too_coarse, tries = 0.0, math.inf, []
        for _ in range(2 * _MOST_TRIES):
            size = self._net_size(rounded := self._rounded(cloud, noise))
            tries.append((size > _MOST_FILL * room, abs(size - room), rounded))
            if size > _MOST_FILL * room:
                too_fine = noise
            elif size + self._overhead < _LEAST_FILL * budget:
                too_coarse = noise
            else:
                break
            noise = _next_noise({noise: size}, room, _SIZE_POWER)
            if too_fine and too_coarse < math.inf:
                noise = math.sqrt(too_fine * too_coarse)
            elif len(tries) == _MOST_TRIES:
                break
        rounded = min(tries, key=lambda each: each[:2])[2]
        return self._trimmed(rounded, room)

    def _trimmed(self, rounded: Candidate, room: int) -> Found | None:
        """Without as few of its least useful splats as it takes to fit."""
        cloud = rounded.scene
        assert isinstance(cloud, GaussianCloud)
        count = len(cloud)
        for tries in range(1, 2 * _MOST_TRIES):
            if (size := self._net_size(rounded)) <= room:
                return self._measured(rounded)
            count -= math.ceil(1.2 * tries * count * (1 - room / size))
            if count < len(cloud) / 2:
                break
            kept = greatest(self._studio.look(cloud).removal, count)
            rounded = Candidate(cloud[kept], self._finest)
        return None

    def _reach(self, allowed: float, count: int, noise: float) -> Found | None:
        """`allowed` is the mean squared error."""
        for _ in range(3):
            cloud = self._thinner.thin(Thinning(count, True))
            merging, rough = self._bench.error(cloud), float(self._curve(count))
            if merging < 0.9 * allowed or count == self._whole:
                break
            count = self._curve.count_for(rough * allowed / (1 + _ROUNDING_SHARE) / merging)
        if merging >= allowed:
            return None
        aim = max(allowed / 10 ** (_SPARE_DECIBELS / 10) - merging, (allowed - merging) / 2)
        added_by_noise: dict[float, float] = {}
        met: list[Found] = []
        for _ in range(_MOST_TRIES):
            found = self._measured(self._rounded(cloud, noise))
            if (spare := self._goal.margin(found.size, found.psnr)) >= 0:
                met.append(found)
                if spare <= _MOST_SPARE_DECIBELS:
                    break
            added = max(10 ** (-found.psnr / 10) - merging, aim / 20)
            if not met and added > 0.9 * min(added_by_noise.values(), default=math.inf) > 2 * aim:
                break  # The format's own precision is reached.
            added_by_noise[noise] = added
            noise = _next_noise(added_by_noise, aim, _ERROR_POWER)
        return min(met, key=lambda each: each.size, default=None)

    def _work(self, count: int) -> float:
        return self._ladder.work(count) + self._studio.work(count, _ROUNDING_STEPS, looks=4)

    def _rounded(self, cloud: GaussianCloud, noise: float) -> Candidate:
        return Candidate(self._rounder(cloud, noise, self._studio), self._finest)

    def _sketch(self, cloud: GaussianCloud, noise: float) -> Candidate:
        with self._studio.sketching():
            return self._rounded(cloud, noise)

    def _net_size(self, candidate: Candidate) -> int:
        return max(self._bench.size(candidate) - self._overhead, 1)

    def _measured(self, candidate: Candidate) -> Found:
        error = self._bench.reference.error(self._bench.pictures_of_file(candidate))
        return Found(candidate, self._bench.size(candidate), decibels(error))


def _next_noise(results: Mapping[float, float], aim: float, power: float) -> float:
    """Where a result that goes as about this power of the noise will be `aim`."""
    (noise, result), *others = sorted(results.items(), key=lambda it: abs(math.log(it[1] / aim)))
    if others and others[0][0] != noise:
        seen = math.log(others[0][1] / result) / math.log(others[0][0] / noise)
        power *= min(max(seen / power, 0.4), 2.5)
    return float(noise * min(max((aim / result) ** (1 / power), 1 / 30), 30))
