"""Works out again how gsplat moved a capture before training, which it does not record."""

import numpy as np
from numpy.typing import NDArray

from convertkit import CameraSet, GaussianCloud
from convertkit.maths import Similarity

_FEWEST_POINTS, _SAMPLE = 16, 20_000
_CELLS = 16
_HALF_TURNS = [(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]


def gsplat_normalisation(capture: CameraSet, cloud: GaussianCloud) -> Similarity:
    """The map that puts the capture's points on the splats; the identity if they are there already.

    The directions of the points' principal axes depend on the LAPACK and on the version of gsplat,
    so each is tried.
    """
    points = np.asarray(capture.points.positions, np.float64)
    points = points[np.isfinite(points).all(1)]
    if len(points) < _FEWEST_POINTS or not len(capture.images):
        return Similarity()
    if not 0 < (reach := _reach_of_cameras(capture)) < np.inf:
        return Similarity()
    # gsplat levels the cameras first. The principal axes undo that, but not its median point.
    level = _levelling(capture)
    middle = np.median(points @ level.T, 0) @ level
    axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1].T
    axes[0] *= np.sign(np.linalg.det(axes))
    aligned = Similarity(translation=-middle).then(Similarity(axes, 1 / reach))
    candidates = [Similarity(), *(aligned.then(Similarity.flip(*each)) for each in _HALF_TURNS)]
    splats, points = _sample(cloud.positions), _sample(points)
    return max(candidates, key=lambda each: _overlap(each.apply(points), splats))


def _levelling(capture: CameraSet) -> NDArray[np.float64]:
    """The least turn that takes the cameras' mean down direction to +y."""
    down = capture.images.axes[:, :, 1].mean(0)
    down = down / (np.linalg.norm(down) or 1)
    if down[1] <= -1:
        return np.eye(3)  # A half turn about an axis leaves the median where it is.
    cross = np.cross(np.eye(3), np.cross(down, [0, 1, 0]))
    return np.asarray(np.eye(3) + cross + cross @ cross / (1 + down[1]))


def _reach_of_cameras(capture: CameraSet) -> float:
    """Their median distance from a focus: the median of each line of sight's nearest point to 0."""
    level = _levelling(capture)
    eyes, ahead = capture.images.centers @ level.T, capture.images.axes[:, :, 2] @ level.T
    focus = np.median(eyes - ahead * np.sum(eyes * ahead, 1, keepdims=True), 0)
    return float(np.median(np.linalg.norm(eyes - focus, axis=1)))


def _sample(points: NDArray[np.floating]) -> NDArray[np.float64]:
    sample = points[:: len(points) // _SAMPLE + 1].astype(np.float64)
    return np.asarray(sample[np.isfinite(sample).all(1)])


def _overlap(points: NDArray[np.float64], splats: NDArray[np.float64]) -> float:
    """From 0 to 1: how alike their densities are, on a grid round most of the splats."""
    if not len(splats):
        return 0.0
    low, high = np.quantile(splats, [0.05, 0.95], 0)
    edges = np.linspace(low, high + 1e-6 * (1 + np.abs(high)), _CELLS + 1).T
    shares = [np.histogramdd(each, list(edges))[0] / len(each) for each in (points, splats)]
    return float(np.minimum(*shares).sum())
