"""Spends harmonics only on the directions from which each splat is seen.

Within a narrow cone of directions, most combinations of coefficients change nothing, and one
coefficient can make up for the error in another.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.shrinking.sight import Floats
from convertkit.maths import harmonics
from convertkit.model import GaussianCloud
from convertkit.runtime import map_blocks

Doubles: TypeAlias = NDArray[np.float64]

_AXES, _SAMPLES = 64, 600
_SPREADS = np.array([0.06, 0.13, 0.3, 0.7])
"""The widths that a cone may have, as 1 less the length of the mean of its directions."""
_SLACK = 0.04
"""Added to every width, since a splat's own axis lies a little off that of its cone."""
_FROM_ANYWHERE = 0.015
"""The share of looks that are expected to come from any direction at all."""
_DAMPING = np.array([0.03, 0.03, 0.2, 1])
"""By band. The low bands are asked to do what they can, which leaves the high ones mostly 0."""


class Cones(NamedTuple):
    """Groups of splats that are seen from much the same directions."""

    members: list[NDArray[np.intp]]
    """For each cone, the rows of its splats."""
    covariances: Doubles
    """(cones, K, K): of the higher harmonics' values, over a cone's directions.

    With the base colour set right, an error e in a channel's coefficients changes that channel by
    a mean square of eᵀ C e.
    """

    @classmethod
    def of(cls, bearings: Floats, degree: int) -> "Cones":
        axes, directions = _spiral(_AXES), _spiral(_SAMPLES)
        spreads = 1 + _SLACK - np.linalg.norm(bearings, axis=1)
        widths = np.searchsorted(np.sqrt(_SPREADS[1:] * _SPREADS[:-1]), spreads)
        nearest = map_blocks(lambda rows: (bearings[rows] @ axes.T).argmax(1), len(bearings))
        labels = np.concatenate(nearest) * len(_SPREADS) + widths
        order = np.argsort(labels, kind="stable")
        used, starts = np.unique(labels[order], return_index=True)

        # Von Mises–Fisher densities, whose concentration is about 1 / spread.
        axis, spread = axes[used // len(_SPREADS)], _SPREADS[used % len(_SPREADS)]
        shares = np.exp((axis @ directions.T - 1) / spread[:, None])
        shares *= (1 - _FROM_ANYWHERE) / shares.sum(1, keepdims=True)
        shares += _FROM_ANYWHERE / _SAMPLES
        values = harmonics.basis(directions, degree)
        centred = values - (shares @ values)[:, None]
        covariances = (centred * shares[..., None]).transpose(0, 2, 1) @ centred
        return cls(np.split(order, starts[1:]), covariances)


def folded(cloud: GaussianCloud, sh_rest: Floats, bearings: Floats) -> GaussianCloud:
    """`cloud` with other harmonics, or fewer, and base colours that keep the mean colours."""
    sh_dc, kept = np.array(cloud.sh_dc), sh_rest.shape[2]
    bands = _bands(cloud.sh_rest.shape[2])

    def fold(rows: slice) -> None:
        lengths = np.linalg.norm(bearings[rows], axis=1, keepdims=True).clip(1e-6, 1)
        # A blur over the sphere fades band l by this power of what it leaves of band 1.
        means = harmonics.basis(bearings[rows] / lengths, cloud.sh_degree)
        means *= lengths ** (bands * (bands + 1) / 2)
        lost = np.array(cloud.sh_rest[rows])
        lost[:, :, :kept] -= sh_rest[rows]
        sh_dc[rows] += np.einsum("nck,nk->nc", lost, means) / harmonics.C0

    map_blocks(fold, len(cloud))
    return cloud.replace(sh_dc=sh_dc, sh_rest=sh_rest)


def round_together(
    values: Floats, costs: Doubles, finest: float, noise: float, variance: float
) -> Floats:
    """(M, 3, K) harmonics as small multiples of `finest` times a power of 2.

    An error e in one channel costs eᵀ C e, for `costs` C of (M, K, K). Each number may add `noise`.
    `variance` is the mean square of such values. The last coefficient is rounded first, and those
    that are left make up for its error as far as they can.
    """
    size = values.shape[2]
    # Whatever shows less than the noise is not worth its bits, and is drawn toward 0.
    damped = costs + noise / (variance + 1e-12) * np.diag(_DAMPING[_bands(size) - 1])
    wanted = np.linalg.solve(damped, costs @ values.transpose(0, 2, 1))
    # With C = L Lᵀ, the cost is the sum of the squares of Lᵀ e, whose last term has only e's last.
    factors = np.linalg.cholesky(damped)
    rounded, errors = np.zeros_like(wanted), np.zeros_like(wanted)
    for k in reversed(range(size)):
        pivot = factors[:, k, k, None]
        aim = wanted[:, k] - np.einsum("mj,mjc->mc", factors[:, :, k], errors) / pivot
        step = finest * 2 ** np.rint(np.log2(math.sqrt(12 * noise) / pivot / finest)).clip(0, 7)
        # A 0 takes fewer bits than any other value, so it is given a little more than its share.
        rounded[:, k] = np.sign(aim) * np.floor(np.abs(aim) / step + 0.4) * step
        errors[:, k] = rounded[:, k] - wanted[:, k]
    return np.ascontiguousarray(rounded.transpose(0, 2, 1) + 0, np.float32)


def _bands(size: int) -> NDArray[np.intp]:
    """The band of each of so many higher harmonics."""
    return np.sqrt(np.arange(size) + 1).astype(np.intp)


def _spiral(count: int) -> Doubles:
    """(count, 3): unit vectors that are spread evenly."""
    numbers = np.arange(count) + 0.5
    z, turn = 1 - 2 * numbers / count, math.pi * (1 + math.sqrt(5)) * numbers
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]
    )
