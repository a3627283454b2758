"""The depth and colour that each view shows, packed for the kernels. Lengths are in voxels."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.meshing.glances import SOLID, unprojected
from convertkit.meshing.plan import BLOCK, MOST_STEPS, Plan
from convertkit.model import GaussianCloud
from convertkit.rendering import Scene, View
from convertkit.runtime import allocate, thread_map
from convertkit.runtime.kernels import inline

FOCAL, PRINCIPAL, SIZE, START, NEAR, REACH, DOUBT, EYE = 12, 14, 16, 18, 19, 20, 21, 22
"""Columns of a camera. The first 12 are the rows of the matrix from the grid to its own axes."""

_SEED_STEP = 4
_STEEPEST = 0.1
"""The least cosine at which a pixel shows a surface, and not a step from one to another."""
_STEADY_VOXELS = 4
_EMPTY_TRUST = 0.5
_HARDENING = 6
_SMALL = 1.5
"""Splats of up to this many times the median length are hardened fully; from twice that, not."""
_FAINTEST = 0.01


@dataclass(frozen=True, eq=False)
class Pictures:
    cameras: NDArray[np.float64]
    """(views, 25)"""
    depths: NDArray[np.float32]
    """(pixels, 2): the depth, infinite where nothing is; and the cosine of the angle between the
    ray and the surface's normal, or 0 if the depth is not to be trusted."""
    colors: NDArray[np.uint8]
    """(pixels, 3)"""
    seeds: NDArray[np.int64]
    """(N, 3): blocks in which some view shows a surface."""
    background: float
    """The share of the covered pixels that lie beyond the reach of their views."""


def hardened(cloud: GaussianCloud) -> GaussianCloud:
    """The cloud to take depth from: firm splats hide what is behind them, and haze stays faint.

    Depth is a mean, so a wall that lets a tenth of the light by would seem to stand a tenth of the
    way toward whatever is behind it. Large splats stay too, as they would swell into lumps.
    """
    alphas, lengths = cloud.alphas, cloud.scales.max(1)
    small = np.clip(2 - lengths / max(_SMALL * float(np.median(lengths)), 1e-30), 0, 1)
    gain = 1 + _HARDENING * small * np.minimum(alphas, 1) ** 2
    return cloud.limited_to_sh_degree(0).replace(alphas=alphas * gain)


def take_pictures(scene: Scene, hard: Scene, plan: Plan) -> Pictures:
    """Colour is that of `scene`, and depth that of its `hardened` form."""
    starts = np.cumsum([0, *(math.prod(view.size) for view in plan.views)])
    depths, colors = allocate((starts[-1], 2)), allocate((starts[-1], 3), np.uint8)

    def take(index: int) -> tuple[NDArray[np.int64], int, int]:
        view, pixels = plan.views[index], slice(*starts[index : index + 2])
        _, coverage, depth = hard.draw(view, depth=True)
        assert depth is not None
        solid, within = coverage >= SOLID, depth < plan.reaches[index]
        cosines = _cosines(view, depth, plan.voxel * max(view.focal) / plan.depth)
        depths[pixels, 0] = np.where(solid, depth / plan.voxel, np.inf).ravel()
        depths[pixels, 1] = np.where(solid, cosines, _EMPTY_TRUST).ravel()
        color, coverage, _ = scene.draw(view)
        levels = color * (255 / np.maximum(coverage, _FAINTEST))[..., None]
        colors[pixels] = np.minimum(levels + 0.5, 255).reshape(-1, 3)
        usable = (solid & within & (cosines > 0))[::_SEED_STEP, ::_SEED_STEP]
        rows, columns = (_SEED_STEP * each for each in np.nonzero(usable))
        places = (unprojected(view, rows, columns, depth[rows, columns]) - plan.middle) / plan.voxel
        places = places[np.abs(places).max(1) < MOST_STEPS - 2 * BLOCK]
        blocks = places_of(np.unique(keys_of((places // BLOCK).astype(np.int64))))
        return blocks, int(solid.sum()), int((solid & ~within).sum())

    seeds, covered, far = zip(
        *thread_map(take, range(len(plan.views)), "drawing depth"), strict=True
    )
    cameras = [_camera(plan, index, start) for index, start in enumerate(starts[:-1])]
    share = sum(far) / max(sum(covered), 1)
    return Pictures(np.array(cameras), depths, colors, np.concatenate(seeds), share)


def _cosines(view: View, depth: NDArray[np.float32], voxel: float) -> NDArray[np.float32]:
    """From the slope of the depth. `voxel` is the usual size of one, in pixels."""
    from scipy.ndimage import uniform_filter  # The kernels must compile without the extra.

    squares = np.ones_like(depth)
    for axis, focal in zip((1, 0), view.focal, strict=True):
        if depth.shape[axis] > 1:
            squares += (np.gradient(depth, axis=axis) * focal / np.maximum(depth, 1e-20)) ** 2
    cosines = squares**-0.5
    # They weigh views that disagree against each other, so any noise in them would become bumps.
    steady = uniform_filter(cosines, min(round(_STEADY_VOXELS * voxel), max(view.size)) | 1)
    return np.asarray(steady * (cosines >= _STEEPEST))


def _camera(plan: Plan, index: int, start: int) -> list[float]:
    view = plan.views[index]
    eye = (view.eye - plan.middle) / plan.voxel
    matrix = np.column_stack([view.rotation, -view.rotation @ eye])
    span = view.near / plan.voxel, plan.reaches[index] / plan.voxel, plan.doubts[index]
    return [*matrix.ravel(), *view.focal, *view.principal, *view.size, start, *span, *eye]


def keys_of(places: NDArray[np.int64]) -> NDArray[np.int64]:
    """(N,): one number of 60 bits for each place (N, 3) on a grid."""
    x, y, z = (places + MOST_STEPS).T
    return np.asarray(x << 40 | y << 20 | z)


def places_of(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.column_stack([keys >> 40, keys >> 20 & 0xFFFFF, keys & 0xFFFFF]) - MOST_STEPS


@inline
def along(
    cameras: NDArray[np.float64], view: int, axis: int, x: float, y: float, z: float
) -> float:
    """A point's coordinate along one of a camera's axes."""
    at = 4 * axis
    turned = cameras[view, at] * x + cameras[view, at + 1] * y + cameras[view, at + 2] * z
    return float(turned + cameras[view, at + 3])
