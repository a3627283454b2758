"""A scene with the redundancy of a trained one, and cameras for it."""

import numpy as np

from convertkit import GaussianCloud
from convertkit.model.stations import Poses, Stations


def painted_wall(count, sh_degree=2, seed=0):
    """A wavy, opaque square 2 wide that faces −z. Its colour and sheen vary smoothly."""
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-1, 1, (2, count))
    waves = np.stack([np.sin(5 * x + 2 * y), np.cos(7 * x * y), np.sin(9 * y)], 1)
    size = (sh_degree + 1) ** 2 - 1
    sheen = waves @ rng.normal(0, 0.05, (3, 3 * size)) + rng.normal(0, 0.02, (count, 3 * size))
    return GaussianCloud.from_physical(
        positions=np.stack([x, y, 0.1 * np.sin(3 * x)], 1),
        scales=np.exp(rng.normal(0, 0.3, (count, 3))) * np.array([2, 2, 0.3]) / np.sqrt(count),
        rotations=rng.normal(0, 0.15, (count, 4)) + np.array([1, 0, 0, 0]),
        alphas=rng.uniform(0.3, 0.95, count),
        colors=0.5 + 0.3 * waves + rng.normal(0, 0.03, (count, 3)),
        sh_rest=sheen.reshape(count, 3, size),
    )


def seen_from(cloud, eyes):
    """With cameras at `eyes` that look along +z, and see 0.5 to each side at a depth of 1."""
    count = len(eyes)
    poses = Poses(
        name="cameras",
        rotations=np.tile(np.eye(3), (count, 1, 1)),
        eyes=np.array(eyes, np.float64),
        lenses=np.tile([96.0, 96, 96, 96, 48, 48], (count, 1)),
    )
    return cloud.with_space(seen_from=Stations.given(poses))
