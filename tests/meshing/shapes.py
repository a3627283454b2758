"""Scenes of flat splats on known surfaces, each with the exact distance to that surface."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from convertkit import GaussianCloud

SPACING = 0.06
SIGMA = 0.75 * SPACING
"""A splat is taken to be 2 σ wide."""
_GOLDEN = 0.6180339887498949


class Shape(NamedTuple):
    cloud: GaussianCloud
    distance: Callable


def color_at(points):
    return 0.5 + 0.4 * np.sin(1.5 * points + [0, 1, 2])


def discs(points, normals, thickness=0.1):
    normals = np.where(normals[:, 2:] < 0, -normals, normals)
    x, y, z = normals.T
    return GaussianCloud.from_physical(
        positions=points,
        scales=np.broadcast_to([SIGMA, SIGMA, thickness * SIGMA], points.shape),
        rotations=np.column_stack([1 + z, -y, x, 0 * x]),
        alphas=np.full(len(points), 0.95),
        colors=color_at(points),
    )


def _ring(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), 0 * turns, np.sin(2 * np.pi * turns)])


def sphere(thickness=0.1):
    steps = np.arange(count := round(4 * np.pi / SPACING**2))
    heights = (2 * (steps + 0.5) / count - 1)[:, None]
    points = _ring(steps * _GOLDEN) * np.sqrt(1 - heights**2) + heights * [0, 1, 0]
    return Shape(discs(points, points, thickness), lambda p: abs(np.linalg.norm(p, axis=1) - 1))


def torus(tube=0.35):
    steps = np.arange(count := round(4 * np.pi**2 * tube * (1 + tube) / SPACING**2))
    ring, angles = _ring(steps * _GOLDEN), 2 * np.pi * steps[:, None] / count
    normals = ring * np.cos(angles) + np.sin(angles) * [0, 1, 0]

    def distance(p):
        return abs(np.hypot(np.hypot(p[:, 0], p[:, 2]) - 1, p[:, 1]) - tube)

    return Shape(discs(ring + tube * normals, normals), distance)


def _panels(*boxes):
    """Each is a least and a greatest corner, which are equal along one axis."""
    boxes, points, normals = np.array(boxes, float), [], []
    for low, high in boxes:
        counts = np.round((high - low) / SPACING).astype(int) + 1
        grid = np.stack(np.meshgrid(*map(np.linspace, low, high, counts)), -1).reshape(-1, 3)
        points.append(grid)
        normals.append(np.broadcast_to(low == high, grid.shape).astype(float))

    def distance(p):
        return np.min([np.linalg.norm(p - p.clip(*box), axis=1) for box in boxes], 0)

    return Shape(discs(np.vstack(points), np.vstack(normals)), distance)


def thin_wall():
    return _panels([(-1.2, -0.8, 0), (1.2, 0.8, 0)])


def room():
    """−y is up. The wall at z = 1.2 has a doorway 0.8 wide and 1.2 high."""
    x, y, z = 1.5, 0.8, 1.2
    return _panels(
        *([(-x, at, -z), (x, at, z)] for at in (-y, y)),
        *([(at, -y, -z), (at, y, z)] for at in (-x, x)),
        [(-x, -y, -z), (x, y, -z)],
        [(-x, -y, z), (-0.4, y, z)],
        [(0.4, -y, z), (x, y, z)],
        [(-0.4, -y, z), (0.4, -0.4, z)],
    )
