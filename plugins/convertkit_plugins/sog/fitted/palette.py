"""A palette that spends entries and labels only on harmonics that show."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.palette import fit_palette
from convertkit.detail.shrinking import Cones
from convertkit.runtime import blocks, thread_map
from convertkit_plugins.sog.fitted.tiers import Doubles, price_of_a_bit
from convertkit_plugins.sog.visibility import Floats

_FIRST_ERROR = 12
"""The first palette's error for each splat, in units of the noise that one stored number adds."""
_ROUNDS = 4
_BITS_A_COEFFICIENT = 2.4
_DAMPING = 0.2
"""How strongly what hardly shows in an entry is drawn toward 0."""
_MOST_DROPPED = 0.35
"""Of the entries, in one round. Two that can stand in for each other must not both go."""
_BLOCK, _COMMON = 512, 1536
"""Each block of splats chooses among its own entries and this many of the most used."""


class Palette(NamedTuple):
    entries: Floats
    """(P, 3, K)"""
    labels: NDArray[np.intp]
    costs: Doubles
    """(P, K, K): an error e in one channel of an entry adds eᵀ C e to the pictures' error."""


def choose_palette(
    sh_rest: Floats, weights: Floats, cones: Cones, noise: float, most: int
) -> Palette:
    """At most `most` entries. `weights` (N,) are the errors from a change of 1 in one channel.

    This is entropy-constrained vector quantisation: a splat takes the entry for which its error
    and the price of the label's bits are least, and an entry that does not pay for itself goes.
    """
    fitter = _Fitter(sh_rest, weights, cones, noise)
    labels = fitter.first_labels(most)
    for done in range(_ROUNDS):
        palette = fitter.palette_of(labels)
        labels, fallbacks, gains = fitter.choices(palette)
        if done < _ROUNDS - 1:
            worth = np.bincount(labels, gains, len(palette.entries))
            price = price_of_a_bit(noise) * _BITS_A_COEFFICIENT * sh_rest[0].size
            idle = worth < min(price, np.quantile(worth, _MOST_DROPPED))
            labels = np.where(idle[labels] & ~idle[fallbacks], fallbacks, labels)
    return fitter.palette_of(labels)


class _Fitter:
    def __init__(self, sh_rest: Floats, weights: Floats, cones: Cones, noise: float) -> None:
        self._values, self._cones = sh_rest, cones
        # In units of the noise, so that float32 holds the costs.
        self._weights, self._noise = (weights / noise).astype(np.float32), noise
        self._pulls = np.empty(sh_rest.shape, np.float32)
        self._cone_of = np.empty(len(sh_rest), np.intp)
        for cone, (rows, covariance) in enumerate(zip(*cones, strict=True)):
            self._pulls[rows] = sh_rest[rows] @ covariance * self._weights[rows, None, None]
            self._cone_of[rows] = cone
        variance = float(np.mean(np.square(sh_rest))) + 1e-12
        self._damping = _DAMPING * np.eye(sh_rest.shape[2]) / variance

    def first_labels(self, most: int) -> NDArray[np.intp]:
        """From one measure of distance for all the splats: the mean of their cones'."""
        weights = self._weights / self._weights.mean()
        shares = np.bincount(self._cone_of, weights) / len(weights)
        root = np.linalg.cholesky(np.tensordot(shares, self._cones.covariances, 1))
        error = _FIRST_ERROR / float(self._weights.mean())
        points = self._values @ root.astype(np.float32)
        return fit_palette(points, weights, most, error, fast=True, uneven=True).labels.astype(
            np.intp
        )

    def palette_of(self, labels: NDArray[np.intp]) -> Palette:
        """The best entries for the labels that are used."""
        used, labels = np.unique(labels, return_inverse=True)
        count, cones = len(used), len(self._cones.members)
        shares = np.bincount(labels * cones + self._cone_of, self._weights, count * cones)
        costs = np.tensordot(shares.reshape(count, cones), self._cones.covariances, 1)
        order = np.argsort(labels, kind="stable")
        pulls = np.add.reduceat(self._pulls[order], labels[order].searchsorted(np.arange(count)))
        entries = np.linalg.solve(costs + self._damping, pulls.transpose(0, 2, 1))
        return Palette(entries.transpose(0, 2, 1).astype(np.float32), labels, costs * self._noise)

    def choices(self, palette: Palette) -> tuple[NDArray[np.intp], NDArray[np.intp], Doubles]:
        """Each splat's best entry, its second best, and how much better the first is."""
        uses = np.bincount(palette.labels)
        prices = (price_of_a_bit(1) * -np.log2(uses)).astype(np.float32)
        common = np.sort(np.argsort(-uses, kind="stable")[:_COMMON])
        best, second = np.empty((2, len(palette.labels)), np.intp)
        gains = np.empty(len(best))

        flat, covariances = palette.entries.reshape(len(uses), -1), self._cones.covariances
        squares = (palette.entries.transpose(0, 2, 1) @ palette.entries).reshape(len(uses), -1)
        energies = covariances.reshape(len(covariances), -1).astype(np.float32) @ squares.T
        # Each cost is one product, of a splat's pulls, weight and 1 with these terms of an entry.
        all_terms = np.column_stack([-2 * flat, energies[0], prices])

        def choose(part: tuple[NDArray[np.intp], int]) -> None:
            rows, cone = part
            offered, places = common, np.arange(len(rows))
            if len(uses) > _COMMON:
                offered = np.union1d(common, palette.labels[rows])
            terms = all_terms[offered]
            terms[:, -2] = energies[cone, offered]
            splats = (
                self._pulls[rows].reshape(len(rows), -1),
                self._weights[rows],
                np.ones(len(rows)),
            )
            costs = np.column_stack(splats).astype(np.float32) @ terms.T
            first = costs.argmin(1)
            least, costs[places, first] = costs[places, first], np.inf
            other = costs.argmin(1)
            best[rows], second[rows] = offered[first], offered[other]
            gains[rows] = np.minimum(costs[places, other] - least, 1e30) * self._noise

        parts = [
            (rows[some], cone)
            for cone, rows in enumerate(self._cones.members)
            for some in blocks(len(rows), _BLOCK)
        ]
        list(thread_map(choose, parts))
        return best, second, gains
