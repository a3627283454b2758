"""Describes each splat by a row of numbers, by which it can be found in another cloud."""

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import median_of, quaternions
from convertkit.maths.kdtree import KdTree
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.runtime import allocate, map_blocks, packed

POSITION, COLOR, OPACITY = slice(0, 3), slice(3, 6), slice(6, 7)
LONG_AXES, SHORT_AXIS, ORIENTATION = slice(7, 9), slice(9, 10), slice(10, 13)
_GROUPS = (POSITION, COLOR, OPACITY, LONG_AXES, SHORT_AXIS, ORIENTATION)
_FEATURES = 13
_REFINEMENTS = 3


def features(cloud: GaussianCloud, origin: tuple[float, float, float]) -> Floats:
    """float32 (N, 13), all finite: positions from `origin`, and the rest as formats clamp it.

    No feature depends on which local axis is called x, since writers may relabel the axes.
    """
    table = allocate((len(cloud), _FEATURES))
    shift = np.subtract(cloud.origin, origin)

    @np.errstate(all="ignore")
    def fill(rows: slice) -> None:
        block, out = cloud[rows], table[rows]
        out[:, POSITION] = np.clip(block.positions + shift, -1e30, 1e30)
        out[:, COLOR] = np.clip(block.colors, 0, 1)
        out[:, OPACITY] = np.clip(block.alphas, 0, 1)[:, None]
        x, y, z = np.clip(packed(block.log_scales).T, -10, 20)
        low, high = np.minimum(x, y), np.maximum(x, y)
        sizes = [np.clip(z, low, high), np.maximum(high, z), np.minimum(low, z)]
        out[:, LONG_AXES.start : SHORT_AXIS.stop] = np.stack(sizes, 1)
        squares = np.square(quaternions.to_matrices(block.rotations), dtype=np.float32)
        out[:, ORIENTATION] = np.einsum("nij,nij->ni", squares, squares)
        np.nan_to_num(out, copy=False)

    map_blocks(fill, len(cloud))
    return table


def spread_of(table: Floats) -> float:
    """How far a typical splat lies from the middle of the scene, along one axis."""
    positions = table[:: len(table) // 2048 + 1, POSITION]
    offsets = np.abs(positions - median_of(positions).astype(np.float32))
    return float(median_of(offsets.reshape(-1, 1))[0]) or 1.0


def usual_noise(position: float) -> NDArray[np.float64]:
    """(13,): a first guess at how far each feature of one splat differs between two clouds."""
    return np.array([position] * 3 + [0.01] * 4 + [0.04] * 3 + [0.1] * 3)


def measured_noise(
    tree: KdTree,
    probes: Floats,
    guess: NDArray[np.float64],
    least: NDArray[np.float64],
    percentile: float,
) -> NDArray[np.float64]:
    """(13,): how far each feature of the probes lies from that of their partners in the tree.

    The partners depend on how far each feature is trusted, so the two are refined in turn.
    """
    noise = guess.copy()
    for _ in range(_REFINEMENTS):
        gaps = np.abs(tree.nearest(probes, 1 / noise)[1] - probes)
        for group in _GROUPS:
            noise[group] = np.percentile(gaps[:, group], percentile) + least[group]
    return noise
