"""Synthetic scenes that are cheap to draw in software."""

import numpy as np

from convertkit import CloudSequence, GaussianCloud
from tests.support.clouds import random_cloud

SMALL = random_cloud(200, 0)
MIDDLE = (31.5, 0, 31.5)
"""Of `site()`."""
ROOM_SIZE = np.array([6.0, 2.6, 4.0])


def room(spacing=0.25):
    """Four walls, a floor and a ceiling, of flat splats in a chequered pattern. Up is −y."""
    positions, scales, colors = [], [], []
    for face in range(6):
        axis, side = divmod(face, 2)
        ticks = [np.arange(0, length + spacing / 2, spacing) for length in ROOM_SIZE]
        ticks[axis] = [side * ROOM_SIZE[axis]]
        points = np.stack(np.meshgrid(*ticks), -1).reshape(-1, 3)
        shade = 0.5 + 0.4 * (np.floor(points + 0.01).sum(1, keepdims=True) % 2)
        positions.append(points)
        scales.append(
            np.tile(spacing * np.where(np.arange(3) == axis, 0.05, 0.55), (len(points), 1))
        )
        colors.append(shade * [0.4 + 0.6 * (face + 1 >> bit & 1) for bit in range(3)])
    return _cloud(*map(np.concatenate, (positions, scales, colors)))


def site(side=64):
    """Rolling ground, `side` units square, with one splat a unit."""
    x, z = (each.ravel() for each in np.mgrid[:side, :side].astype(float))
    positions = np.column_stack([x, 2 * np.sin(x / 9) * np.cos(z / 7), z])
    colors = np.column_stack([x / side, np.random.default_rng(0).uniform(0.2, 1, len(x)), z / side])
    return _cloud(positions, np.tile([0.4, 0.1, 0.4], (len(x), 1)), colors)


def drifting(frames, splats=200, **timing):
    """A clip in which every splat moves, so that each frame adds to the size of its file."""
    start = random_cloud(splats, 0)
    start = start.replace(log_scales=start.log_scales - np.log(splats / 200) / 2)
    steps = np.random.default_rng(1).normal(0, 0.05, (frames, splats, 3)).cumsum(0)
    return CloudSequence.of([start.replace(positions=start.positions + s) for s in steps], **timing)


def _cloud(positions, scales, colors):
    # Splats at exactly the same depth could be drawn in either order.
    positions = positions + np.random.default_rng(2).normal(0, 0.01, positions.shape)
    return GaussianCloud.from_physical(
        positions=positions,
        scales=scales,
        rotations=np.tile([1.0, 0, 0, 0], (len(positions), 1)),
        alphas=np.full(len(positions), 0.9),
        colors=colors,
    )
