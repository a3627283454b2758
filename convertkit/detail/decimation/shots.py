"""Views of a subject from all round, in parallel projection, since nobody knows which way is up."""

import numpy as np

from convertkit.detail.decimation.shapes import Floats
from convertkit.maths import quaternions
from convertkit.rendering import View

# Steps of the R2 sequence, any run of which covers a square, and so a sphere, evenly.
_R2_STEPS = np.array([0.7548776662, 0.5698402910])
_CUT_EVERY = 4
_CUT_SOFTNESS = 0.2
"""The depth over which splats fade in behind a cut."""
_ZOOM = 0.3
"""The size of a pixel varies from view to view, by up to this in its logarithm."""
_MARGIN, _REACH = 0.1, 2


def shots_of(bodies: Floats, count: int, pixel: float, blur: float, seed: int) -> list[View]:
    """`count` views with pixels of about the size `pixel`, in the stage's units.

    One in four starts inside the subject, so that a room or a street is seen from within too.
    """
    rng = np.random.default_rng(seed)
    points = bodies[:: len(bodies) // 1000 + 1, :3].astype(np.float64)
    heights, turns = (np.arange(count) * _R2_STEPS[:, None] + 0.3) % 1
    z, angle = 1 - 2 * heights, 2 * np.pi * turns
    forward = np.stack([np.cos(angle), np.sin(angle)], 1) * np.sqrt(1 - z * z)[:, None]
    forward = np.column_stack([forward, z]) @ quaternions.to_matrices(rng.normal(size=4))
    right = np.cross(forward, rng.normal(size=(count, 3)))
    right /= np.linalg.norm(right, axis=1, keepdims=True)

    views = []
    for number, rotation in enumerate(np.stack([right, np.cross(forward, right), forward], 1)):
        seen = np.sort(rotation @ points.T)
        strays = len(points) // 500
        low = np.maximum(seen[:, strays], -_REACH) - _MARGIN
        high = np.minimum(seen[:, -1 - strays], _REACH) + _MARGIN
        cut = seen[2, int(len(points) * rng.uniform(0.2, 0.7))] - _CUT_SOFTNESS / 2
        low[2] = cut if number % _CUT_EVERY == 1 else -2 * _REACH
        side = pixel * np.exp(rng.uniform(-_ZOOM, _ZOOM))
        width, height = (4 * max(1, int(each / side / 4) + 1) for each in (high - low)[:2])
        views.append(
            View(
                rotation=rotation,
                eye=low @ rotation,
                size=(width, height),
                focal=(1 / side, 1 / side),
                principal=(0.5, 0.5),
                near=0,
                lens="ortho",
                blur=blur,
                fade=_CUT_SOFTNESS,
            )
        )
    return views
