"""Small pictures of a scan's surface, which look the same however it is turned and scaled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit_plugins.alignment.kernels import Floats
from convertkit_plugins.alignment.pyramid import PIXELS, Level, Pyramid, evenly

LEAST_MASS = 6.0
"""Of the cells in a patch; a whole, thin surface has about 20."""

_MOST_CELLS = 40_000
_MOST_PER_LEVEL = 6000
_MOST_CROWDED_LEVELS = 3
_RELIEF = 1.0
"""A height of one radius counts as much as this difference in colour."""
_NOISE = 0.01


class Patches(NamedTuple):
    points: Floats
    axes: Floats
    """(N, 3, 3), by rows: the direction in which it brightens, the one across, and the normal."""
    radii: Floats
    looks: NDArray[np.float32]
    """(N, PIXELS, PIXELS, 4): height and colour, scaled so that a dot product is a likeness."""

    def at(self, rows: NDArray[np.int64]) -> "Patches":
        return Patches._make(each[rows] for each in self)

    def from_behind(self) -> "Patches":
        """The same patches with their normals reversed, as a scan has no known outside."""
        looks = self.looks[:, :, ::-1] * np.array([-1, 1, 1, 1], np.float32)
        return self._replace(axes=self.axes * [[1], [-1], [-1]], looks=looks)


def patches_of(pyramid: Pyramid) -> list[Patches]:
    """For each level from the coarsest, until they grow too many to search."""
    found: list[Patches] = []
    for level in pyramid.levels:
        found.append(_patches(level))
        if sum(len(each.points) == _MOST_PER_LEVEL for each in found) == _MOST_CROWDED_LEVELS:
            break
    return found


def joined(groups: list[Patches]) -> Patches:
    return Patches._make(map(np.concatenate, zip(*groups, strict=True)))


def _patches(level: Level) -> Patches:
    points = level.points[evenly(len(level.points), _MOST_CELLS)]
    near = level.around(points, level.radius)
    # Of too many, those with the most contrast are kept, since the other scan will keep them too.
    contrast = np.linalg.norm(near.trend, axis=(1, 2)) * np.minimum(near.mass, 3 * LEAST_MASS)
    rows = np.flatnonzero(near.mass > LEAST_MASS)
    rows = np.sort(rows[np.argsort(-contrast[rows], kind="stable")[:_MOST_PER_LEVEL]])
    frames = np.linalg.eigh(near.spread[rows])[1].transpose(0, 2, 1)[:, ::-1].copy()
    normals = frames[:, 2]
    lift = (near.offset[rows] * normals).sum(1, keepdims=True)
    points = points[rows] + level.radius * lift * normals
    looks = looks_of(level.pictures(points, frames, level.radius))
    ramp = np.linspace(-1, 1, PIXELS)
    # Brightness gives the direction, and where there is none, relief does.
    field = looks[..., 1] + looks[..., 2] / 2 + np.abs(looks[..., 0]) / 2
    along = (field.sum(2) @ ramp)[:, None] * frames[:, 0]
    along += (field.sum(1) @ ramp + 1e-12)[:, None] * frames[:, 1]
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    axes = np.stack([along, np.cross(normals, along), normals], 1)
    looks = looks_of(level.pictures(points, axes, level.radius))
    return Patches(points, axes, np.full(len(points), level.radius), looks)


def looks_of(pictures: Floats) -> NDArray[np.float32]:
    """Without their mean and contrast, so that the scans' exposures may differ."""
    sums = pictures.astype(np.float32)
    mass, values = sums[..., :1], sums[..., 1:]
    total = mass.sum((1, 2), keepdims=True) + 1e-9
    values = values - mass * (values.sum((1, 2), keepdims=True) / total)
    # A pixel with little in it fades to the mean.
    values /= mass + total / PIXELS**2 / 2
    values[..., 0] *= _RELIEF
    values[..., 2:] *= 2  # Hue varies less than brightness, and tells more.
    length = np.sqrt(np.einsum("nijc,nijc->n", values, values) + (_NOISE * PIXELS) ** 2)
    return np.asarray(values / length[:, None, None, None])
