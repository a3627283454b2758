"""Coloured points, spread evenly over a surface."""

import numpy as np

from convertkit.limits import Limits
from convertkit.model.cameras import Points
from convertkit.model.surface import Surface

_PLASTIC_STEPS = (0.7548776662, 0.5698402910)
"""Steps by these fill a square as evenly as any can."""


def sample_points(surface: Surface, limits: Limits) -> Points:
    """About one point to each square of the surface's `grain`, or else one to each triangle."""
    ends = np.cumsum(np.linalg.norm(surface.area_vectors(), axis=1))
    count = max(1, round(ends[-1] / surface.grain**2)) if surface.grain else len(surface)
    limits.check("splats", count)
    steps = np.arange(count) + 0.5
    triangles = np.searchsorted(ends, steps * (ends[-1] / count))
    square = steps[:, None] * _PLASTIC_STEPS % 1
    half = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    shares = np.column_stack([half, 1 - half.sum(1)]).astype(np.float32)
    return Points(
        positions=surface.points_at(triangles, shares) + np.array(surface.space.origin),
        colors=surface.colors_at(triangles, shares),
    )
