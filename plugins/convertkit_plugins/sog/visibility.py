"""How much an error in each splat would show, judged with no camera in mind.

The estimate does not depend on which side the scene is seen from, so it suits rooms as well as
objects.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.runtime import packed

Floats = NDArray[np.float32]

_FAR = 1.5
"""Splats look smaller beyond this many times the radius that holds three quarters of them."""
_PIXEL = 0.4
"""A renderer's blur, as a share of the median splat's middle axis."""
_TILT = 0.15
"""How much of its width a flat splat shows as thickness, over all views."""
_AREA_POWER = 0.3
"""Weight grows as this power of the product of the two largest variances.

A power of ½ would be the splat's area. It is lower because large splats tend to be more hidden.
"""
_LOG_SIZES = 20
_FAINTEST = 0.01


def ranked(values: NDArray[np.floating], share: float) -> Any:
    """A quantile along the last axis. numpy's own would import its masked arrays, which is slow."""
    return np.sort(values)[..., int(share * values.shape[-1])]


@dataclass(frozen=True)
class Viewing:
    """The centre, size and typical splat of a scene, which set how large each splat looks."""

    center: Floats
    radius: float
    log_size: float
    """The log scale of the median splat's middle axis, after shrinking it for its distance."""

    @classmethod
    def of(cls, sample: GaussianCloud) -> "Viewing":
        center = ranked(sample.positions.T, 0.5)
        distances = np.linalg.norm(sample.positions.astype(np.float64) - center, axis=1)
        radius = _FAR * float(ranked(distances, 0.75)) or 1.0
        middle = np.sort(sample.log_scales, 1)[:, 1] - np.log(np.hypot(1, distances / radius))
        return cls(center, radius, max(float(ranked(middle, 0.5)), -40))

    def footprints(self, cloud: GaussianCloud, sorted_scales: Floats) -> "Footprints":
        """`sorted_scales` is (3, N): the cloud's log scales, longest first."""
        offsets = np.ascontiguousarray(packed(cloud.positions).T) - self.center[:, None]
        offsets /= np.float32(self.radius)
        remoteness = 1 + np.minimum(np.einsum("an,an->n", offsets, offsets), np.float32(1e12))
        sizes = np.clip(sorted_scales - np.float32(self.log_size), -_LOG_SIZES, _LOG_SIZES / 2)
        variances = np.exp(2 * sizes) / remoteness
        blurred = variances + np.float32(_PIXEL**2)
        blurred[2] += np.float32(_TILT) * blurred[1]
        return Footprints(variances, blurred, remoteness, np.maximum(cloud.alphas, _FAINTEST))


@dataclass(frozen=True)
class Footprints:
    """Apparent sizes, in units of the median splat, and how much errors in each splat show."""

    variances: Floats
    """(3, N), along each axis."""
    blurred: Floats
    """(3, N): the variances with the renderer's blur added."""
    remoteness: Floats
    """(N,): the factor by which distance has shrunk the variances."""
    alphas: Floats

    @property
    def weights(self) -> Floats:
        """(N,): how much an error in colour shows. The other figures are multiples of it."""
        # However large, a splat covers no more than the picture.
        area = np.minimum(self.blurred[0] * self.blurred[1], np.float32(1e12))
        return np.asarray(self.alphas * area ** np.float32(_AREA_POWER))

    @property
    def per_shift(self) -> Floats:
        """(N,): the squared error from a shift, along one axis, by the median splat's size."""
        return np.asarray((1 / self.blurred).sum(0) / (6 * self.remoteness))

    @property
    def per_log_scale(self) -> Floats:
        """(3, N): the squared error from a change of 1 in each log scale."""
        return (self.variances / self.blurred) ** 2

    @property
    def per_radian(self) -> Floats:
        """(3, N): the squared error from a turn of one radian about each axis."""
        one, other = [1, 0, 0], [2, 2, 1]
        gap = self.variances[one] - self.variances[other]
        shown: Floats = gap / self.blurred[one] * (gap / self.blurred[other]) / 4
        return shown + np.float32(0.002)

    @property
    def per_alpha(self) -> Floats:
        """(N,): the squared error from a change of 1 in opacity."""
        return np.maximum(self.alphas, np.float32(0.05)) ** -2
