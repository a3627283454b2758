"""Finds the mixture of cameras that best explains the harmonics of a scene's splats.

Each step of training adds to a splat's harmonics a multiple of their values in the direction of
one camera. So the coefficients are a random mix of those values, over the cameras that showed the
splat, and their covariance tells of all those directions, not only of their mean.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import harmonics
from convertkit.rendering.inference.candidates import Candidates, Vectors
from convertkit.rendering.inference.sketch import Floats, Sketch
from convertkit.runtime import map_blocks

_WITNESSES, _BLOCK = 1024, 128
_NOISE = 0.1
"""The variance that no camera explains, as a share of the variance that they do."""
_UNSHOWN = 1e-6
"""Added to every variance, so that a witness which no camera shows has one."""
_COVERAGE = 2
"""The weight of the knowledge that every witness was in some photo."""
_DOUBT = 0.06
"""A camera must explain this share more for each unit of log likelihood that its picture lacks."""
_STEPS, _HASTE, _LONGEST_STEP = 4, 3, 2


@dataclass(frozen=True, eq=False)
class Imprints:
    """A sample of the witnesses whose harmonics were trained."""

    rows: NDArray[np.intp]
    points: Floats
    coefficients: Floats
    """(W, 3, K), of length 1 for each witness, since their size says nothing of the cameras."""

    @classmethod
    def of(cls, sketch: Sketch, turn: int) -> "Imprints":
        """Each `turn` takes other witnesses, so that no camera is fitted to the quirks of a few."""
        rows = np.flatnonzero(sketch.bearings.any(1))
        stride = max(len(rows) // _WITNESSES, 1)
        rows = rows[turn % stride :: stride]
        rest = sketch.harmonics[rows].astype(np.float64)
        rest /= np.sqrt(np.square(rest).sum((1, 2), keepdims=True))
        return cls(rows, sketch.points[rows], rest.astype(np.float32))

    def shares(self, cameras: Candidates, worth: Vectors, shares: Vectors) -> Vectors:
        """(V,): how much of the training each camera did, improved from a guess. They sum to 1.

        `worth` (V,) is the log likelihood of each camera's picture, and 0 for the best.
        """
        shown = cameras.shown[:, self.rows].T
        looks = map_blocks(lambda rows: self._looks(rows, cameras, shown), len(shown), size=_BLOCK)
        # Without the root, a camera would gain by backing away to take in more.
        reach = np.sqrt(shown.sum(0) + 1)
        density = shown / reach

        def in_block(rows: slice) -> Vectors:
            return _pulls(self.coefficients[rows], looks[rows.start // _BLOCK], shares)

        for _ in range(_STEPS):
            shares = shares / shares.sum()
            up, down = np.sum(map_blocks(in_block, len(shown), size=_BLOCK), 0)
            covered = density @ shares
            up += _COVERAGE * (1 / (covered + 0.02 * covered.mean() + 1e-12)) @ density
            down += _COVERAGE * len(shown) * reach / (reach @ shares)
            ratios = (up / down / (1 - _DOUBT * worth)) ** _HASTE
            shares = shares * ratios.clip(1 / _LONGEST_STEP, _LONGEST_STEP)
        return np.asarray(shares / shares.sum())

    def _looks(self, rows: slice, cameras: Candidates, shown: NDArray[np.bool_]) -> Floats:
        """(W, V, K): the harmonics along each camera's ray to each witness that it shows."""
        witnesses, views = np.nonzero(shown[rows])
        rays = self.points[rows][witnesses] - cameras.eyes[views].astype(np.float32)
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        size = self.coefficients.shape[2]
        looks = np.zeros((*shown[rows].shape, size), np.float32)
        looks[witnesses, views] = harmonics.basis(rays, harmonics.REST_COUNTS.index(size))
        return looks


def _pulls(coefficients: Floats, looks: Floats, shares: Vectors) -> Vectors:
    """(2, V): the positive and the negative part of the log likelihood's slope by each share.

    Adam gives every coefficient steps of one size. So they are taken as Gaussian, of unknown scale,
    with the correlations of the cameras' `looks` and not their variances.
    """
    size = looks.shape[2]
    one = np.eye(size, dtype=np.float32)
    moments = (looks * shares[:, None].astype(np.float32)).mT @ looks + _UNSHOWN * one
    scales = np.einsum("wkk->wk", moments) ** -0.5
    scales = scales[:, :, None] * scales[:, None]
    correlations = moments * scales
    expected = np.linalg.inv(correlations + _NOISE * one)
    whitened = coefficients @ expected
    found = whitened.mT @ whitened * (size / (whitened * coefficients).sum((1, 2)))[:, None, None]
    # A camera also adds to the variances that divide the moments, which pulls the other way.
    forms = (
        (first + (second * correlations).sum(2)[:, :, None] * one) * scales
        for first, second in ((found, expected), (expected, found))
    )
    return np.array([np.einsum("wvk,wvk->v", looks @ form, looks) for form in forms], np.float64)
