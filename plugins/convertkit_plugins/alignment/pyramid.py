"""A scan as coloured cells of many sizes, since the scale between two scans is not known."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from convertkit import GaussianCloud
from convertkit.maths import Similarity
from convertkit_plugins.alignment import kernels
from convertkit_plugins.alignment.kernels import BOXES, Floats

PATCH_CELLS = 4.0
"""The radius of a patch, in cells."""
PIXELS = 6
"""Along each side of a patch's picture."""

_MOST_SPLATS = 600_000
_FEWEST_SPLATS = 200
_FARTHEST = 100
"""In spreads from the middle. What lies beyond is sky."""
_LEVELS_PER_OCTAVE = 2
_COARSEST, _FINEST = 0.35, 2e-4
_FEWEST_SHARING = 0.35
"""Once fewer splats than this share a cell with another, finer cells would add nothing."""
_OPPONENTS = np.array([[1, 1, 1] / np.sqrt(3), [1, -1, 0] / np.sqrt(2), [1, 1, -2] / np.sqrt(6)])


class NoOverlapError(Exception):
    """Its text says why two scans cannot be aligned."""


class Surroundings(NamedTuple):
    """What lies within a radius of each of N points. Lengths are in radii."""

    mass: Floats
    offset: Floats
    """(N, 3): from the point to the centre of mass."""
    spread: Floats
    """(N, 3, 3): the covariance of the positions."""
    color: Floats
    """(N, 3): the mean."""
    trend: Floats
    """(N, 3, 3): the covariance of each axis with each channel."""


class Level:
    """The splats, averaged within cubes of one `size`."""

    def __init__(self, size: float, cells: Floats) -> None:
        self.size, self.radius = size, PATCH_CELLS * size
        self._box = 1.2 * self.radius  # A search may reach no farther than this.
        keys = keys_of(cells[:, :3], self._box)
        order = np.argsort(keys, kind="stable")
        self._keys, self._cells = keys[order], cells[order]
        self.points = np.ascontiguousarray(self._cells[:, :3])

    def around(self, points: Floats, radius: float) -> Surroundings:
        sums = np.zeros((len(points), 4, 7))
        kernels.sum_moments(self._cells, self._keys, self._box, points, radius, sums)
        mass = sums[:, 0, 0].copy()
        sums /= np.maximum(mass, 1e-9)[:, None, None]
        means = sums[:, 0, 1:]
        covariances = sums[:, 1:, 1:] - means[:, :3, None] * means[:, None]
        return Surroundings(
            mass, means[:, :3], covariances[:, :, :3], means[:, 3:], covariances[:, :, 3:]
        )

    def pictures(self, points: Floats, axes: Floats, radius: float) -> Floats:
        """(N, PIXELS, PIXELS, 5): sums of weight, height and colour, in the frames `axes`."""
        sums, axes = np.zeros((len(points), PIXELS, PIXELS, 5)), np.ascontiguousarray(axes)
        kernels.sum_patches(self._cells, self._keys, self._box, points, axes, radius, sums)
        return sums


@dataclass(frozen=True)
class Pyramid:
    """Its coordinates have the scan's middle at zero, and half of the splats within 1 of it."""

    to_scene: Similarity
    levels: list[Level]
    """From coarse to fine."""

    @classmethod
    def of(cls, cloud: GaussianCloud) -> "Pyramid":
        if len(cloud) > _MOST_SPLATS:
            rows = np.random.default_rng(0).choice(len(cloud), _MOST_SPLATS, replace=False)
            cloud = cloud.limited_to_sh_degree(0)[np.sort(rows)]
        cloud = cloud.limited_to_sh_degree(0)
        cloud = cloud[cloud.valid() & (cloud.alphas > 0.01)]
        if len(cloud) < _FEWEST_SPLATS:
            raise NoOverlapError(f"one of them has fewer than {_FEWEST_SPLATS} visible splats")
        middle = np.median(cloud.positions, axis=0).astype(np.float64)
        distances = np.linalg.norm(cloud.positions - middle, axis=1)
        if not (spread := float(np.median(distances))):
            raise NoOverlapError("most splats of one of them lie at a single point")
        cloud = cloud[distances < _FARTHEST * spread]
        columns = np.vstack(
            [((cloud.positions - middle) / spread).T, _OPPONENTS @ cloud.colors.clip(0, 1).T]
        )
        logs = np.sort(cloud.log_scales, axis=1)[:, 1:].mean(1, np.float64) - math.log(spread)
        widths, alphas = np.exp(logs.clip(-14, 14)), np.minimum(cloud.alphas, 1)
        levels: list[Level] = []
        size = _COARSEST
        while size > _FINEST:
            level, sharing = _level(size, columns, widths, alphas)
            if sharing < _FEWEST_SHARING and levels:
                break
            levels.append(level)
            size /= 2 ** (1 / _LEVELS_PER_OCTAVE)
        return cls(Similarity(scale=spread, translation=middle + cloud.origin), levels)

    def level_for(self, radius: float) -> Level | None:
        """The level whose patches have about this radius, if there is one."""
        index = round(math.log2(_COARSEST * PATCH_CELLS / radius) * _LEVELS_PER_OCTAVE)
        return self.levels[index] if 0 <= index < len(self.levels) else None


def keys_of(points: Floats, size: float) -> kernels.Keys:
    x, y, z = (points.T / size + BOXES // 2).astype(np.int64)
    return np.asarray((x * BOXES + y) * BOXES + z)


def evenly(count: int, most: int) -> kernels.Keys:
    """Up to `most` of `count` row numbers, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _level(size: float, columns: Floats, widths: Floats, alphas: Floats) -> tuple[Level, float]:
    """Also the share of the splats that are not alone in their cells."""
    # A wide splat shows more, but one that is wider than a cell says little about that cell.
    weights = alphas * widths / (1 + (widths / size) ** 2)
    _, cell_of, counts = np.unique(
        keys_of(columns[:3].T, size), return_inverse=True, return_counts=True
    )
    mass = np.bincount(cell_of, weights)
    means = [np.bincount(cell_of, weights * column) / mass for column in columns]
    # A cell's weight levels off, because how densely a surface was trained differs between scans.
    solidity = mass / (mass + np.median(mass) / 2)
    cells = np.column_stack([*means[:3], solidity, *means[3:]])
    return Level(size, cells), 1 - float((counts == 1).sum()) / len(weights)
