"""Sorts splats into tiers, each of which has its own steps and its own stretch of the file."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import map_blocks

Doubles = NDArray[np.float64]

_MOST_TIERS, _SPLATS_PER_TIER = 8, 1000
"""A tier has its own codes in every image, which a few splats would not pay for."""
_SAMPLE, _ROUNDS = 1 << 14, 12


class Tiers(NamedTuple):
    labels: NDArray[np.uint8]
    """(N,): each splat's tier, the finest first."""
    steps: Doubles
    """(tiers, values)"""


def choose_tiers(wanted: Doubles, powers_of_two: slice) -> Tiers:
    """`wanted` is (N, values): the step at which each value adds just the error that it may.

    A step r times as wide adds r² times that error and saves log₂ r bits, so a splat goes to the
    tier where the sum of r² − ln r² is least. Lloyd's iterations find the tiers.
    """
    demands = wanted**-2
    sample = demands[:: len(demands) // _SAMPLE + 1]
    count = min(len(demands) // _SPLATS_PER_TIER + 2, _MOST_TIERS)
    # Evenly spaced in demand at first, so that a few splats that show greatly get their own tier.
    levels = np.log(sample).sum(1)
    labels = np.digitize(levels, np.linspace(levels.min(), levels.max(), count + 1)[1:-1])
    for _ in range(_ROUNDS):
        used, sizes = np.unique(labels, return_counts=True)
        steps = np.array([sample[labels == tier].mean(0) for tier in used]) ** -0.5
        steps[:, powers_of_two] = 2 ** np.rint(np.log2(steps[:, powers_of_two]))
        # The rarer a tier, the farther apart its splats lie, and the more their positions take.
        fixed = -2 * (np.log(steps).sum(1) + np.log(sizes))
        labels = (sample @ steps.T**2 + fixed).argmin(1)
    order = np.argsort(np.log(steps).sum(1))
    squares, fixed = steps[order].T ** 2, fixed[order]
    parts = map_blocks(lambda rows: (demands[rows] @ squares + fixed).argmin(1), len(demands))
    return Tiers(np.concatenate(parts).astype(np.uint8), steps[order])


def price_of_a_bit(noise: float) -> float:
    """Halving a step takes one more bit, and this is the error that such a bit is worth."""
    return 2 * math.log(2) * noise
