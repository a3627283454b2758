"""Moves splats by a smooth map that is not affine, as a map projection is."""

import numpy as np

from convertkit.maths.warps import Points, Warp, linearised, median_of, nearest_similarity
from convertkit.model.cloud.affine import Affine
from convertkit.model.cloud.data import GaussianCloud
from convertkit.runtime import allocate, map_blocks

# UTM scales lengths by up to 0.1% and heights not at all. Nobody sees that in a splat's shape, so
# it is not worth the slow path that stretches every splat.
_EVEN_ENOUGH = 0.005
_SAMPLE = 100_000


def warped(cloud: GaussianCloud, warp: Warp, origin: Points) -> GaussianCloud:
    """The cloud after `warp`, a function of points (N, 3), with positions relative to `origin`.

    Each centre goes through `warp` exactly. Shapes and SH are turned and scaled as at the cloud's
    middle, which accounts for grid north and the projection's scale there.
    """
    middle = median_of(cloud.positions[:: len(cloud) // _SAMPLE + 1]) + cloud.origin
    local = linearised(warp, middle)
    local[:3, 3] = 0
    shaped = Affine.of(local, _EVEN_ENOUGH).apply(cloud.replace(origin=(0, 0, 0)))
    positions = allocate(cloud.positions.shape)

    def move(rows: slice) -> None:
        points = cloud.positions[rows] + np.array(cloud.origin)
        finite = np.isfinite(points).all(1, keepdims=True)
        positions[rows] = np.where(finite, warp(np.where(finite, points, middle)) - origin, np.nan)

    map_blocks(move, len(cloud))
    space = cloud.space.seen_after(nearest_similarity(warp, middle))
    return shaped.replace(positions=positions, space=space, origin=tuple(origin))
