"""A small stand-in for a scene, which can be looked at a thousand times in a second."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.maths import harmonics
from convertkit.model import GaussianCloud
from convertkit.runtime import map_blocks, packed

Floats = NDArray[np.float32]

_WITNESSES = 4096
_FAINT = 0.05
_BLOBS_PER_ROOT, _MOST_BLOBS = 24, 40_000
_LONGEST_FOCAL = 1600
_FARTHEST = 1e6
"""In radii. The squared distance to a stray witness must fit a float32."""
GOLDEN = 0.6180339887498949


@dataclass(frozen=True, kw_only=True, eq=False)
class Sketch:
    """Lengths are in units of `radius`, and positions are measured from `center`."""

    center: NDArray[np.float64]
    """(3,): the median splat, in the scene's own coordinates."""
    radius: float
    """The median distance of the splats from `center`."""
    focal: float
    """A first guess at the photos' focal length in pixels, good to a factor of two or so."""
    blobs: Floats
    """(M, 11): splats that together hide what the scene hides. Each has its position, the upper
    triangle of its covariance, its opacity, and the log width of the splats that it stands for."""
    points: Floats
    """(W, 3): the witnesses, an even sample of the splats that show."""
    widths: Floats
    """(W,): σ along each witness's middle axis."""
    harmonics: Floats
    """(W, 3, K): each witness's higher bands."""
    bearings: Floats
    """(W, 3): the direction in which the cameras looked at each witness, as far as its harmonics
    tell. The vectors are longer the clearer the sign, and zero if there are no harmonics."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, cloud: GaussianCloud) -> Sketch | None:
        """None if the scene has no extent, or no splat that shows."""
        sample = even_sample(cloud, 2 * _WITNESSES)
        sample = sample[sample.valid() & (sample.alphas > _FAINT) & (_log_widths(sample) > -80)]
        sample = even_sample(sample, _WITNESSES)
        if not len(sample):
            return None
        middle = np.median(sample.positions, 0).astype(np.float64)
        distances = np.linalg.norm(sample.positions - middle, axis=1)
        if not 0 < (radius := float(np.median(distances))) < math.inf:
            return None
        sample = sample[distances < _FARTHEST * radius]
        return cls(
            center=middle + cloud.origin,
            radius=radius,
            # Training adds splats until there are about as many as a photo has pixels, and a usual
            # lens has a focal length of about the photo's side.
            focal=min(math.sqrt(len(cloud)), _LONGEST_FOCAL),
            blobs=_blobs(cloud.limited_to_sh_degree(0), middle, radius),
            points=((sample.positions - middle) / radius).astype(np.float32),
            widths=np.exp(_log_widths(sample) - math.log(radius)),
            harmonics=packed(sample.sh_rest),
            bearings=_bearings(sample),
        )

    def inward(self, points: ArrayLike) -> NDArray[np.float64]:
        """From the scene's coordinates to the sketch's."""
        return np.asarray((np.asarray(points, np.float64) - self.center) / self.radius)

    def outward(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.asarray(points, np.float64) * self.radius + self.center)


def even_sample(cloud: GaussianCloud, count: int) -> GaussianCloud:
    """At most `count` splats. Golden-ratio steps sample evenly even if the order has a pattern."""
    if len(cloud) <= count:
        return cloud
    return cloud[np.sort((np.arange(count) * GOLDEN % 1 * len(cloud)).astype(np.int64))]


def sphere(count: int) -> NDArray[np.float64]:
    """(count, 3): unit vectors spread evenly."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    turns, across = 2 * math.pi * GOLDEN * np.arange(count), np.sqrt(1 - heights**2)
    return np.stack([across * np.cos(turns), heights, across * np.sin(turns)], 1)


def _log_widths(cloud: GaussianCloud) -> Floats:
    x, y, z = packed(cloud.log_scales).T
    return np.asarray(np.maximum(np.minimum(x, y), np.minimum(np.maximum(x, y), z)))


def _blobs(cloud: GaussianCloud, middle: NDArray[np.float64], radius: float) -> Floats:
    """Every large splat, and some of the small ones, enlarged to cover for those left out."""
    wanted = min(_BLOBS_PER_ROOT * math.sqrt(len(cloud)), _MOST_BLOBS)
    shift = middle.astype(np.float32)

    def covers(part: GaussianCloud) -> Floats:
        """How much of a picture each splat would hide, seen from the middle of the scene."""
        x, y, z = packed(part.log_scales).T
        areas = np.exp(np.maximum(np.maximum(x + y, y + z), x + z) - 2 * math.log(radius))
        offsets = (packed(part.positions) - shift) / radius
        squares = np.einsum("ni,ni->n", offsets, offsets)
        return np.asarray(np.nan_to_num(part.alphas * areas / (1 + squares)))

    known = covers(even_sample(cloud, 4 * _WITNESSES)).astype(np.float64)
    low, high = -80.0, 10.0
    for _ in range(20):  # Bisects for the cover at which a splat is certain to be kept.
        guess = (low + high) / 2
        too_many = np.minimum(known / math.exp(guess), 1).mean() * len(cloud) > wanted
        low, high = (guess, high) if too_many else (low, guess)

    @np.errstate(all="ignore")
    def choose(rows: slice) -> tuple[NDArray[np.intp], Floats]:
        chances = np.minimum(covers(cloud[rows]) / np.float32(math.exp(high)), 1)
        lots = np.random.default_rng(rows.start).random(len(chances), np.float32)
        drawn = np.flatnonzero(lots < chances)
        return drawn + rows.start, chances[drawn]

    rows, chances = map(np.concatenate, zip(*map_blocks(choose, len(cloud)), strict=True))
    chosen = cloud[rows]
    spreads = chosen.covariances[:, *np.triu_indices(3)] / (radius**2 * chances[:, None])
    columns = [(chosen.positions - middle) / radius, spreads, np.minimum(chosen.alphas, 0.99)]
    blobs = np.column_stack([*columns, np.maximum(_log_widths(chosen) - math.log(radius), -80)])
    return np.ascontiguousarray(blobs[chosen.valid() & (np.abs(blobs) < 1e12).all(1)], np.float32)


def _bearings(cloud: GaussianCloud) -> Floats:
    """Harmonics start at zero, and training moves them only where a camera looks. So a splat's
    colour varies most on the side that was photographed. This is the mean direction of that."""
    if cloud.sh_degree < 2:  # The first band alone is as strong behind as in front.
        return np.zeros((len(cloud), 3), np.float32)
    rest = packed(cloud.sh_rest).astype(np.float64)
    moments = [((rest @ each) * rest).sum((1, 2)) for each in _moment_forms(cloud.sh_degree)]
    energy = np.maximum(np.square(rest).sum((1, 2)), 1e-12)
    return np.asarray(np.stack(moments, 1) / energy[:, None], np.float32)


@cache
def _moment_forms(degree: int) -> NDArray[np.float64]:
    """(3, K, K): the integral over the sphere of x, y or z times each pair of harmonics."""
    directions = sphere(1024)
    basis = harmonics.basis(directions, degree)
    sums = np.stack([(basis.T * each) @ basis for each in directions.T])
    return np.asarray(sums * (4 * math.pi / 1024))
