"""How much an error in each splat would show, judged with no camera in mind.

Nothing here knows inside from outside, so it holds for a room as it does for an object.
"""

from dataclasses import dataclass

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
"""Of the product of two variances. Below ½, as large splats lie deeper and are more hidden."""
_LOG_SIZES = 20
_FAINTEST = 0.01


@dataclass(frozen=True)
class Viewing:
    """The scale of a scene, as a viewer who walks about in it meets it."""

    center: Floats
    radius: float
    log_size: float
    """Of the median splat's middle axis, as it looks."""

    @classmethod
    def of(cls, sample: GaussianCloud) -> "Viewing":
        center = np.median(sample.positions, 0)
        distances = np.linalg.norm(sample.positions.astype(np.float64) - center, axis=1)
        radius = _FAR * float(np.percentile(distances, 75)) or 1.0
        middle = np.sort(sample.log_scales, 1)[:, 1] - np.log(np.hypot(1, distances / radius))
        return cls(center, radius, max(float(np.median(middle)), -40))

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
    """Splats as they look, in units of the median splat."""

    variances: Floats
    """(3, N), along each axis."""
    blurred: Floats
    """(3, N): the same once drawn."""
    remoteness: Floats
    """(N,): by how much distance has divided the variances."""
    alphas: Floats

    @property
    def weights(self) -> Floats:
        """(N,): how much an error in colour shows. The rest are relative to this."""
        # However large, a splat covers no more than the picture.
        area = np.minimum(self.blurred[0] * self.blurred[1], np.float32(1e12))
        return np.asarray(self.alphas * area ** np.float32(_AREA_POWER))

    @property
    def per_shift(self) -> Floats:
        """(N,): for a shift of the median splat's size along one axis, squared."""
        return np.asarray((1 / self.blurred).sum(0) / (6 * self.remoteness))

    @property
    def per_log_scale(self) -> Floats:
        """(3, N)."""
        return (self.variances / self.blurred) ** 2

    @property
    def per_radian(self) -> Floats:
        """(3, N): for a turn about each axis."""
        one, other = [1, 0, 0], [2, 2, 1]
        gap = self.variances[one] - self.variances[other]
        shown: Floats = gap / self.blurred[one] * (gap / self.blurred[other]) / 4
        return shown + np.float32(0.002)

    @property
    def per_alpha(self) -> Floats:
        """(N,)."""
        return np.maximum(self.alphas, np.float32(0.05)) ** -2
