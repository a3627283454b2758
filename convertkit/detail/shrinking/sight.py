"""What a scene's views see of each splat, and so how much an error in each of its values shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.harmonics import C0
from convertkit.model import GaussianCloud
from convertkit.rendering import Scene, View
from convertkit.runtime import packed

Floats: TypeAlias = NDArray[np.float32]

BLUR = 0.3
"""The variance that a viewer adds to every splat, in square pixels."""
_COVERAGE = 0.4
"""How bright a hole counts as, so that it is an error even where the scene is black."""
_LEAST_CONTRAST = 0.002
_TYPICAL_CONTRAST = 0.1
_TILT = 0.05
"""How much of its squared width a flat splat shows as thickness, when it is seen at a slant."""
_REORDERING = 0.5
_TINY = 1e-30


class Stiffness(NamedTuple):
    """The mean squared error that a change of 1 in one value of a splat adds to the pictures."""

    position: Floats
    """(N,): along any one axis."""
    log_scales: Floats
    """(3, N)"""
    turns: Floats
    """(3, N): for a radian about each of the splat's own axes."""
    alpha: Floats
    """(N,); likewise `sh_dc`, which is for one channel."""
    sh_dc: Floats


class Sight(NamedTuple):
    """Errors are mean squared errors of the pictures, over pixels and channels."""

    color: Floats
    """(N,), above 0: the error from a change of 1 in one channel of a splat's colour."""
    tint: Floats
    """(N,), above 0: as `color`, for an error that the splats around it partly share."""
    removal: Floats
    """(N,), above 0: the error from leaving it out."""
    pixel: Floats
    """(N,): the width of a viewer's pixel at the splat, in the scene's units."""
    bearings: Floats
    """(N, 3): the mean direction in which it is looked at. The more they differ, the shorter."""

    @classmethod
    def of(cls, scene: Scene, views: Sequence[View], unseen: float = 0.01) -> "Sight":
        """A view with less than a viewer's blur stands for one with that many more pixels.

        A splat that no view shows counts as the share `unseen` of a typical one of its size.
        """
        cloud = scene.cloud
        positions, count = np.ascontiguousarray(packed(cloud.positions).T), len(cloud)
        color, shown, removal, sharpness = np.zeros((4, count))
        bearings, nearest = np.zeros((3, count), np.float32), np.zeros(count)
        for view in views:
            weights = scene.weigh([view], coverage=_COVERAGE)
            rays = positions - (view.eye - cloud.origin).astype(np.float32)[:, None]
            squares = np.einsum("an,an->n", rays, rays, dtype=np.float64) + view.near**2 + _TINY
            density = math.prod(view.focal) * BLUR / view.blur / squares
            color += weights.color
            shown += weights.shown
            removal += weights.removal
            sharpness += weights.color * density
            bearings += rays * (weights.color / np.sqrt(squares)).astype(np.float32)
            np.maximum(nearest, density, out=nearest)

        seen = color > 0
        pixel = np.where(seen, sharpness / (color + _TINY), nearest) ** -0.5
        exposed = cloud.alphas**2 * areas(blurred_variances(cloud, pixel))
        exposed = np.minimum(exposed, 10 * np.percentile(exposed, 95))
        floor = (
            unseen * exposed * (np.median((color / (exposed + _TINY))[seen]) if seen.any() else 1)
        )
        color += floor + 1e-9
        removal += _TYPICAL_CONTRAST * floor + _LEAST_CONTRAST * color
        values = 3 * sum(math.prod(view.size) for view in views)
        tint = (color + shown * color.sum() / (shown.sum() + _TINY)) / 2
        parts = color / values, tint / values, removal / values, pixel, (bearings / color).T
        return cls(*(np.ascontiguousarray(part, np.float32) for part in parts))

    def after_merging(self, labels: NDArray[np.int32], count: int) -> "Sight":
        """A guess that needs no new look. Splat i went into `labels[i]`, or was dropped if < 0."""

        def summed(values: NDArray[np.floating]) -> Floats:
            return np.bincount(labels + 1, values, count + 1)[1:].astype(np.float32)

        color, shares = summed(self.color), self.color.astype(np.float64)
        pixel, *bearings = (
            summed(shares * each) / color for each in (self.pixel, *self.bearings.T)
        )
        return Sight(color, summed(self.tint), summed(self.removal), pixel, np.stack(bearings, 1))

    def stiffness(self, cloud: GaussianCloud) -> Stiffness:
        """For the splats that were looked at, or for these after small changes."""
        blurred = blurred_variances(cloud, self.pixel)
        own = blurred - np.float32(BLUR)
        blurred += np.float32(_TILT) * np.median(blurred, 0) * (blurred == blurred.min(0))
        one, other = [1, 0, 0], [2, 2, 1]
        gap = own[one] - own[other]
        turns = gap / blurred[one] * (gap / blurred[other]) / 4 + np.float32(0.002)
        # A move also changes the order of drawing, which shows however wide the splat is.
        sharpness = (1 / blurred).sum(0) + _REORDERING / np.median(blurred)
        return Stiffness(
            self.removal * sharpness / (6 * self.pixel.astype(np.float64) ** 2),
            self.removal * (own / blurred) ** 2 / 2,
            (self.removal * turns * (2 / 3)).astype(np.float32),
            self.removal / np.maximum(cloud.alphas, np.float32(0.05)) ** 2,
            self.color * np.float32(C0**2),
        )


def blurred_variances(cloud: GaussianCloud, pixel: NDArray[np.floating]) -> Floats:
    """(3, N): along each of a splat's axes, in square pixels, as a viewer draws it."""
    sizes = packed(cloud.log_scales).T - np.log(pixel, dtype=np.float32)
    if cloud.render_mode == "2dgs":
        sizes[2] = -np.inf
    return np.ascontiguousarray(np.exp(2 * np.minimum(sizes, 10)) + np.float32(BLUR))


def areas(variances: Floats) -> Floats:
    """(N,): in proportion to the area that each splat shows, over all directions."""
    a, b, c = variances
    return np.asarray(np.sqrt(a * b + b * c + c * a))
