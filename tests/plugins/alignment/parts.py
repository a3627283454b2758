"""Two overlapping parts of one scene, and random moves, for tests and benchmarks of alignment."""

import numpy as np

from convertkit.maths import Similarity, quaternions
from convertkit.model.cloud import transform_cloud


def size_of(cloud):
    """The diagonal of the box that leaves out 5% of the splats at each of its faces."""
    return float(np.linalg.norm(np.ptp(np.percentile(cloud.positions, [5, 95], axis=0), axis=0)))


def parts_of(cloud, rng, shared=1 / 3):
    """No splat is in both. Along a random direction, they share this much of the scene's extent.

    A third of the scene's extent is half of each part's.
    """
    along = cloud.positions @ rng.normal(size=3)
    low, high = np.percentile(along, [5, 95])
    along, is_first = (along - low) / (high - low) - 0.5, rng.random(len(cloud)) < 0.5
    return cloud[is_first & (along < shared / 2)], cloud[~is_first & (along > -shared / 2)]


def moved_at_random(cloud, rng):
    turn = quaternions.to_matrices(rng.normal(size=4))
    shift = rng.normal(size=3) * size_of(cloud)
    return transform_cloud(cloud, Similarity(turn, 2 ** rng.uniform(-1, 1), shift))


def miss(found, expected):
    """The root mean square distance between the splats of two clouds, row by row."""
    gaps = found.positions + np.subtract(found.origin, expected.origin) - expected.positions
    return float(np.sqrt((gaps**2).sum(1).mean()))
