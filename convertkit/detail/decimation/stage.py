"""The coordinates in which a cloud is decimated: its subject fills a sphere of radius 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.shapes import OPAQUE, Floats, fill_bodies, store_shapes
from convertkit.model.cloud import GaussianCloud
from convertkit.runtime import packed

_SAMPLE = 2000
_LARGEST = 1e5
"""Sizes are cut off here, in radii, so that their fourth powers fit a float32."""
_SHAPE_FIELDS = ("positions", "log_scales", "rotations", "opacity_logits")
# The greatest opacity that SOG version 3 holds.
_BEYOND_OPAQUE = 1.5625


@dataclass(frozen=True)
class Stage:
    center: Floats
    radius: np.float32
    flat: bool
    """Whether the splats are 2DGS discs, whose third scale means nothing."""
    most_opacity: float

    @classmethod
    def of(cls, cloud: GaussianCloud, opacity_above_one: bool) -> Self:
        sample = cloud[:: len(cloud) // _SAMPLE + 1]
        points = sample.positions.astype(np.float64)
        center = _middle(points)
        distances = np.sort(np.linalg.norm(points - center, axis=1))
        # A sky may hold more than a tenth of the splats, so the median limits the radius too.
        radius = min(distances[len(points) * 9 // 10], 2.5 * distances[len(points) // 2])
        radius = radius or distances[-1]
        radius = np.clip(max(radius, _middle(sample.scales.max(1))), 1e-20, 1e30)
        most_opacity = _BEYOND_OPAQUE if opacity_above_one else OPAQUE
        flat = cloud.render_mode == "2dgs"
        return cls(center.astype(np.float32), np.float32(radius), flat, most_opacity)

    def scales(self, cloud: GaussianCloud) -> Floats:
        """(N, 3): σ in the stage's units."""
        scales = np.minimum(np.exp(packed(cloud.log_scales)) / self.radius, _LARGEST)
        if self.flat:
            scales[:, 2] = 0
        return np.asarray(scales)

    def bodies(self, cloud: GaussianCloud) -> Floats:
        """(N, 16), as `shapes` describes them."""
        bodies = np.empty((len(cloud), 16), np.float32)
        shapes = cloud.positions, cloud.rotations, self.scales(cloud)
        fill_bodies(*shapes, cloud.alphas, cloud.sh_dc, self._ball, bodies)
        return bodies

    def staged(
        self, cloud: GaussianCloud, bodies: Floats, rows: NDArray[np.intp] | slice = slice(None)
    ) -> GaussianCloud:
        """Some rows of a cloud, whose `bodies` these are, as plain splats in the stage's units."""
        part = cloud.replace(extras={})[rows]
        return GaussianCloud(
            positions=bodies[rows, :3],
            log_scales=np.log(self.scales(part)),
            rotations=part.rotations,
            opacity_logits=part.opacity_logits,
            sh_dc=part.sh_dc,
            sh_rest=part.sh_rest,
        ).replace(linear_alphas=part.linear_alphas)

    def reshaped(
        self,
        cloud: GaussianCloud,
        rows: NDArray[np.intp],
        changed: NDArray[np.intp],
        shapes: Floats,
        alphas: Floats,
    ) -> dict[str, Any]:
        """All fields but the colours, for some `rows` of a cloud.

        `shapes`, in the stage's units, and `alphas` have an entry for each of those rows. They are
        taken at the places `changed`; the other splats keep their bits.
        """
        a, b, c, d = fields = [packed(getattr(cloud, name)).take(rows, 0) for name in _SHAPE_FIELDS]
        store_shapes(changed, shapes, alphas, self._ball, a, b, c, d)
        found = dict(zip(_SHAPE_FIELDS, fields, strict=True))
        if self.most_opacity > 1:
            linear = cloud.alphas[rows]
            linear[changed] = alphas[changed]
            if (linear > 1).any():
                found["linear_alphas"] = linear
        return found

    @cached_property
    def _ball(self) -> Floats:
        return np.append(self.center, self.radius)


def _middle(values: NDArray[Any]) -> Any:
    """The upper median of the rows. `np.median` imports `numpy.ma`, which slows a small job."""
    return np.sort(values, 0)[len(values) // 2]


def spacing(count: int) -> float:
    """The scale of the detail that `count` splats give the subject, and so of a fitting pixel.

    A small scene is still seen on a screen of some hundred pixels, so it counts as a larger one.
    """
    return float(max(count, 20_000) ** -0.5)


def remoteness(bodies: Floats) -> Floats:
    """(N,): 1 in and near the subject. Beyond, the factor by which distance shrinks a splat."""
    centers = bodies[:, :3]
    return np.asarray(np.maximum(np.sqrt(np.einsum("ni,ni->n", centers, centers)) / 2, 1))
