"""Predicts the size and the picture error of every mix, from the few that have been tried.

Three things add to the mean squared error of the picture, nearly independently: merging splats,
dropping SH bands, and the format's quantisation. Each is predicted by itself, and they are summed.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from convertkit.maths.harmonics import REST_COUNTS
from convertkit.pipeline.budget.estimate import Doubles, Estimate

_TINY = 1e-12

# These constants and the priors below are rules of thumb from SOG on real scenes. They steer the
# first trials only.
_ERROR_AT_HALF, _MERGING_POWER = 3e-5, 2.5
"""Merging down to a share s of the splats gives an error in proportion to (−ln s) ** power."""
_REFIT_GAIN = 0.3
"""The long refit lowers ln(error) by this."""


class Thinning(NamedTuple):
    count: int  # type: ignore[assignment]
    refitted: bool = False
    """Whether the merged splats had the long refit, which takes as long as all else together."""


class Mix(NamedTuple):
    count: int  # type: ignore[assignment]
    refitted: bool
    sh_degree: int
    precision: float
    """A place on the format's quality scale, from 0 (worst) to 1 (best)."""

    @property
    def thinning(self) -> Thinning:
        return Thinning(self.count, self.refitted)


def _log_bytes_prior(at: Doubles) -> Doubles:
    """Nearly in proportion to the count, and a factor of 7 over a quality scale."""
    share, precision, sh = at.T
    return np.asarray(0.9 * share + precision * (3.3 - 1.4 * precision) + 0.35 * sh)


def _log_quantisation_prior(at: Doubles) -> Doubles:
    """About 52 dB at three quarters of a quality scale, and falling ever faster below that."""
    precision = at[:, 1]
    steeper = 35 * np.maximum(0.35 - precision, 0) ** 2
    return np.asarray(-4.4 - precision * (13.5 - 4.5 * precision) + steeper)


def _log_merging_prior(at: Doubles) -> Doubles:
    return np.asarray(math.log(_ERROR_AT_HALF) + _MERGING_POWER * at[:, 0] - _REFIT_GAIN * at[:, 1])


class Forecast:
    def __init__(self, count: int, sh_errors: Mapping[int, float]) -> None:
        """`count` is that of the whole scene, and `sh_errors` its error at each SH degree."""
        self._count, self._sh_errors = count, sh_errors
        self._log_bytes = Estimate(
            _log_bytes_prior,
            slopes=(0.1, 0.5, 0.2),
            reaches=(3, 0.6, 1),
            bend=0.2,
        )
        self._log_quantisation = Estimate(
            _log_quantisation_prior,
            slopes=(0.2, 2, 0.5),
            reaches=(4, 0.6, 1.5),
            bend=1,
        )
        self._log_merging = Estimate(
            _log_merging_prior, slopes=(0.7, 0.15), reaches=(1, 4), bend=0.3
        )
        # The three errors are not quite independent, and this learns by how much.
        self._log_overlap = Estimate(
            lambda at: np.zeros(len(at)), slopes=(0, 0, 0), reaches=(1, 0.3, 1), bend=0.1
        )

    def add_merge(self, thinning: Thinning, error: float) -> None:
        """The error of the scene when it is thinned, and nothing else."""
        self._log_merging.add(self._depths(np.array([thinning]))[0], math.log(error + _TINY))

    def add_size(self, mix: Mix, size: int) -> None:
        self._log_bytes.add(self._coordinates(np.array([mix], np.float64))[0], math.log(size))

    def add_errors(self, mix: Mix, quantisation: float, total: float) -> None:
        mixes = np.array([mix], np.float64)
        [point] = self._coordinates(mixes)
        self._log_quantisation.add(point, math.log(quantisation + _TINY))
        self._log_overlap.add(point, math.log((total + _TINY) / self._summed_errors(mixes)[0]))

    def predict(self, mixes: Sequence[Mix], hope: float = 0) -> tuple[Doubles, Doubles]:
        """The bytes and the PSNR of each.

        `hope` lowers the error of quantisation by that many standard deviations, which favours
        precisions that have not been tried.
        """
        table = np.array(mixes, np.float64)
        points = self._coordinates(table)
        errors = self._summed_errors(table, hope) * np.exp(self._log_overlap(points))
        return np.exp(self._log_bytes(points)), -10 * np.log10(errors)

    def _summed_errors(self, mixes: Doubles, hope: float = 0) -> Doubles:
        counts = mixes[:, 0]
        merging = np.where(counts < self._count, np.exp(self._log_merging(self._depths(mixes))), 0)
        sh = np.array([self._sh_errors[int(degree)] for degree in mixes[:, 2]])
        points = self._coordinates(mixes)
        quantisation = self._log_quantisation(points) - hope * self._log_quantisation.doubt(points)
        return np.asarray(merging + sh + np.exp(quantisation))

    def _coordinates(self, mixes: Doubles) -> Doubles:
        """ln of the share of splats, the precision, and the amount of SH on a scale of 0 to 1.3."""
        sh = np.sqrt(np.take(REST_COUNTS, mixes[:, 2].astype(int)) / 15)
        return np.column_stack([np.log(mixes[:, 0] / self._count), mixes[:, 3], sh])

    def _depths(self, mixes: Doubles) -> Doubles:
        """ln of how many times the scene is halved to reach each count, and 1 if it is refitted."""
        return np.column_stack([np.log(np.log2(self._count / mixes[:, 0]) + _TINY), mixes[:, 1]])
