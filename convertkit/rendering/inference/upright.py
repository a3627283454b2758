"""Finds the exact vertical. A capture's axes are those of one of its photos, so they lean."""

import math

import numpy as np
from numpy.typing import ArrayLike

from convertkit.maths import quaternions
from convertkit.model import GaussianCloud
from convertkit.rendering.inference.candidates import Vectors, unit
from convertkit.rendering.inference.sketch import Sketch, even_sample, sphere

_SAMPLE = 60_000
_CELLS = (0.08, 0.16, 0.32)
"""The sides of the cubes in which flat patches are looked for, in radii of the sketch."""
_FEWEST_IN_PATCH, _FLAT = 12, 0.12
_NEEDLE = math.log(6)
_MOST_AXES = 2000
_STEEPEST_LEAN = math.radians(45)
_TOLERANCE = math.radians(4)
_PULL = 0.06
"""The share of all patches and needles that has to agree, for the steepest lean to be believed."""
_TRUST_IN_TOPS = 0.05


def vertical_of_cameras(rotations: Vectors) -> Vectors:
    """(3,), from world-to-camera rotations (N, 3, 3).

    People tip a camera up and down freely, but keep its horizon level. The tops of the photos
    decide what that leaves open.
    """
    rights, (_, down, forward) = rotations[:, 0], rotations.mean(0)
    # A survey from the air looks straight down, and the tops of its photos point every way.
    rough = -down if np.linalg.norm(down) > 0.3 else -forward
    leaning = rights.T @ rights / len(rights) + _TRUST_IN_TOPS * np.eye(3)
    return unit(np.linalg.solve(leaning, rough))


def vertical_of_surfaces(cloud: GaussianCloud, sketch: Sketch, rough: ArrayLike) -> Vectors:
    """(3,): the direction near `rough` to which most surfaces and edges are parallel or square."""
    sample = even_sample(cloud.limited_to_sh_degree(0), _SAMPLE)
    sample = sample[sample.valid() & (sample.alphas > 0.2)]
    points = sketch.inward(sample.positions + np.array(sample.origin))
    points = points[np.abs(points).max(1, initial=0) < 100]
    normals = np.concatenate([_patch_normals(points, side) for side in _CELLS])
    evidence = [each[:: len(each) // _MOST_AXES + 1] for each in (normals, _needles(sample))]
    start = best = unit(rough)
    for reach in (_STEEPEST_LEAN, _TOLERANCE):
        tries = unit(best + math.sin(reach) * np.vstack([np.zeros(3), _ball(600)]))
        scores = -_PULL * np.square(tries - start).sum(1) / _STEEPEST_LEAN**2
        for axes in evidence:
            squares = np.square((tries @ axes.T).astype(np.float32))
            agreeing = np.exp(np.minimum(squares, 1 - squares) / np.float32(-2 * _TOLERANCE**2))
            # A few axes agree with something by chance, so they count for less than many.
            scores += agreeing.sum(1) / (len(axes) + 200) / len(evidence)
        best = tries[scores.argmax()]
    return best


def _ball(count: int) -> Vectors:
    return np.asarray(sphere(count) * np.random.default_rng(0).random((count, 1)) ** (1 / 4))


def _patch_normals(points: Vectors, side: float) -> Vectors:
    """(P, 3): of the cubes of a grid whose points lie in a plane."""
    corners = np.floor(points / side)
    keys = corners.astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    within, full = points / side - corners, counts >= _FEWEST_IN_PATCH

    def mean(values: Vectors) -> Vectors:
        return np.asarray(np.bincount(cells, values)[full] / counts[full])

    if not full.any():
        return np.empty((0, 3))
    spreads = [[mean(a * b) - mean(a) * mean(b) for a in within.T] for b in within.T]
    variances, axes = np.linalg.eigh(np.transpose(spreads))
    return np.asarray(axes[variances[:, 0] < _FLAT * variances[:, 1], :, 0])


def _needles(cloud: GaussianCloud) -> Vectors:
    """(P, 3): the long axes of the splats that training drew out along an edge."""
    sizes = np.sort(cloud.log_scales, 1)
    needles = cloud[sizes[:, 2] > sizes[:, 1] + _NEEDLE]
    turns = quaternions.to_matrices(needles.rotations)
    return np.asarray(turns[np.arange(len(needles)), :, needles.log_scales.argmax(1)])
