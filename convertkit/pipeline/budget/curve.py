"""The error that merging adds, for any count, from the few rungs of a ladder that are measured."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.detail.shrinking import Ladder
from convertkit.model import GaussianCloud

_TINY = 1e-13
_FIRST_POWER, _USUAL_POWER = 2.5, 3
"""The error goes as a power of the number of halvings: these where it has not been measured."""


class Curve:
    def __init__(self, ladder: Ladder, measure: Callable[[GaussianCloud], float]) -> None:
        """The ladder's scene has at least two splats."""
        self._ladder, self._measure, self._whole = ladder, measure, ladder.counts[0]
        self._errors: dict[int, float] = {}
        self.counts = np.unique(np.geomspace(1, self._whole, 2000).round())
        """Ascending, and close enough together to choose among."""

    def of_rung(self, count: int) -> float:
        if count not in self._errors:
            self._errors[count] = self._measure(self._ladder.rough(count)) + _TINY
        return self._errors[count]

    def measure_down_to(self, count: int) -> None:
        """Learn the errors of the lowest two rungs with at least `count` splats, or the first."""
        below_whole = self._ladder.counts[1:]
        for rung in [each for each in below_whole if each >= count][-2:] or below_whole[:1]:
            self.of_rung(rung)

    def __call__(self, counts: ArrayLike) -> NDArray[np.float64]:
        rungs = sorted(self._errors.keys() - {self._whole}, reverse=True)
        depths = np.log(np.log(self._whole / np.array(rungs)))
        errors = np.log([self._errors[rung] for rung in rungs])
        # Chance must not make merging seem free, so the power is at least 1.
        errors = np.maximum.accumulate(errors - depths) + depths
        power = (errors[-1] - errors[-2]) / (depths[-1] - depths[-2]) if rungs[1:] else _USUAL_POWER
        at = np.log(np.log(np.divide(self._whole + 0.5, counts)))
        before, after = np.minimum(at - depths[0], 0), np.maximum(at - depths[-1], 0)
        return np.asarray(
            np.exp(np.interp(at, depths, errors) + _FIRST_POWER * before + power * after)
        )

    def count_for(self, error: float) -> int:
        too_few = int(np.count_nonzero(self(self.counts) > error))
        return int(self.counts[min(too_few, len(self.counts) - 1)])
