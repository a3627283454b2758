"""A synthetic flat to walk in. It is in metres, with −y up and its floor at y = 0."""

import numpy as np

from tests.support.surfaces import dots, joined

HEIGHT = 2.6
DOORWAY = (0.5, 1.5)
"""Its range of z, in the wall at x = 0. It is 2.1 high."""
STAIRS_X = 1.5
"""Where three steps, each 0.18 high and 0.3 deep, start to rise to a landing along the far wall."""
LANDING = 3 * 0.18


def panel(xs, heights, zs, step=0.1):
    """A sheet of flat splats. Two of the arguments are ranges, and the third is a number."""
    ticks, sizes = [], []
    for span in (xs, heights, zs):
        if np.ndim(span):
            count = max(1, round((span[1] - span[0]) / step))
            gap = (span[1] - span[0]) / count
            ticks.append(span[0] + gap * (np.arange(count) + 0.5))
            sizes.append(0.45 * gap)
        else:
            ticks.append([span + 0.01])  # Not on the very border between two voxels.
            sizes.append(0.002)
    points = np.stack(np.meshgrid(*ticks), -1).reshape(-1, 3)
    shade = 0.4 + 0.4 * (np.floor(2 * points).sum(1, keepdims=True) % 2)
    return dots(points * [1, -1, 1], sizes, color=shade)


def two_rooms(step=0.1):
    """x runs from −4 to 3 and z from −2 to 2. A wall with a doorway divides it at x = 0."""
    xs, tall, zs = (-4, 3), (0, HEIGHT), (-2, 2)
    panels = [(xs, height, zs) for height in tall]
    panels += [(x, tall, zs) for x in xs] + [(xs, tall, z) for z in zs]
    panels += [(0, tall, (-2, DOORWAY[0])), (0, tall, (DOORWAY[1], 2)), (0, (2.1, HEIGHT), DOORWAY)]
    for index in range(3):
        x, top = STAIRS_X + 0.3 * index, 0.18 * (index + 1)
        panels += [(x, (top - 0.18, top), zs), ((x, 3 if index == 2 else x + 0.3), top, zs)]
    return joined(*(panel(*each, step=step) for each in panels))
