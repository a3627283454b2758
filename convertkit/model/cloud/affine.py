"""Applies any affine transform to splats, as the scene graphs of glTF and USD require."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from convertkit.frozen import frozen
from convertkit.maths import Similarity, quaternions
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.transform import transform_cloud

# Matrices in files have about float32's precision, so the scale factors of what is meant as a
# pure rotation can differ by this much.
_EVEN = 2e-6


@frozen()
class Affine:
    """An affine map, split into an uneven stretch followed by a similarity.

    Both change the splats' positions and shapes, but only the similarity turns their SH.
    """

    stretch: NDArray[np.float64] | None
    """(3, 3), symmetric; None if the map keeps shapes."""
    similarity: Similarity

    @classmethod
    def of(cls, matrix: NDArray[np.float64], tolerance: float = _EVEN) -> Self:
        """From a (4, 4) matrix. Scale factors within `tolerance` of each other count as equal."""
        try:
            return cls(None, Similarity.from_matrix(matrix, tolerance))
        except ValueError:
            left, factors, right = np.linalg.svd(matrix[:3, :3])
            return cls(right.T * factors @ right, Similarity(left @ right, 1.0, matrix[:3, 3]))

    def apply(self, cloud: GaussianCloud) -> GaussianCloud:
        """The transformed cloud."""
        if self.stretch is not None:
            cloud = _stretched(cloud, self.stretch)
        return transform_cloud(cloud, self.similarity)


def _stretched(cloud: GaussianCloud, stretch: NDArray[np.float64]) -> GaussianCloud:
    """A stretched Gaussian is again a Gaussian; an SVD of its stretched axes gives the new ones."""
    axes = stretch @ (quaternions.to_matrices(cloud.rotations) * cloud.scales[:, None, :])
    sound = np.asarray(np.isfinite(axes).all((1, 2)) & cloud.rotations.any(1))
    directions, scales, _ = np.linalg.svd(np.where(sound[:, None, None], axes, 0))
    directions *= np.sign(np.linalg.det(directions))[:, None, None]
    # A flat axis comes out of the decomposition as a tiny rounding error; make it flat again.
    scales[scales < scales[:, :1] * 1e-14] = 0
    return cloud.replace(
        positions=cloud.positions @ stretch,
        origin=tuple(cloud.origin @ stretch),
        rotations=quaternions.from_matrices(directions),
        log_scales=np.where(sound[:, None], np.log(scales), np.nan),
    )
