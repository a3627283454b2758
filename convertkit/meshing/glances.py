"""What small pictures tell of a scene: how much surface it has, and where one can stand in it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering import Scene, View

SOLID = 0.5
"""A pixel shows a surface if the splats cover this much of it."""
GLANCE = (64, 64)

_SPOTS = 6
_CUBE_FOV = 100
_SHARES_OF_THE_WAY = (0.4, 0.7)
_CANDIDATES, _OBSTACLES = 200, 1000


def unprojected(
    view: View, rows: NDArray[np.intp], columns: NDArray[np.intp], depths: NDArray[np.float32]
) -> NDArray[np.float64]:
    """(N, 3): the points at these depths behind these pixels, in the scene's own coordinates."""
    slopes = (np.column_stack([columns, rows]) + 0.5 - view.principal) / view.focal
    rays = np.column_stack([slopes, np.ones(len(rows))])
    return np.asarray((rays * depths[:, None]) @ view.rotation + view.eye)


def _glance(
    scene: Scene, view: View, reach: float = np.inf
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The solid points (N, 3) that a view shows, and the width of a pixel at each."""
    view = view.fitted_into(GLANCE)
    _, coverage, depth = scene.draw(view, depth=True)
    assert depth is not None
    rows, columns = np.nonzero((coverage >= SOLID) & (depth < reach))
    depths = depth[rows, columns]
    return unprojected(view, rows, columns, depths), depths / max(view.focal)


def area_shown(scene: Scene, views: Sequence[View], reaches: Sequence[float]) -> float:
    """A rough figure, from the cells of a coarse grid in which the views show something."""
    glances = (_glance(scene, *each) for each in zip(views, reaches, strict=False))
    points, pixels = map(np.concatenate, zip(*glances, strict=True))
    if not len(points):
        return 0
    cell = 2 * float(np.median(pixels))
    return len(np.unique(points // cell, axis=0)) * cell**2


def tour(scene: Scene, start: View) -> list[View]:
    """Views in all six directions from `start`, and from spots that lead on from it.

    The usual views of a room look at its walls. A surface needs its floor and ceiling too, and
    what lies round a corner.
    """
    views: list[View] = []
    spots, open_places, solids = [start.eye], np.zeros((0, 3)), np.zeros((0, 3))
    for _ in range(_SPOTS):
        views += (cube := _cube(start, spots[-1]))
        seen = np.vstack([_glance(scene, view)[0] for view in cube])
        if not len(seen):
            break
        solids = np.vstack([solids, seen[:: len(seen) // _OBSTACLES + 1]])
        rays = seen[:: len(seen) // _CANDIDATES + 1] - spots[-1]
        open_places = np.vstack([open_places, *(spots[-1] + k * rays for k in _SHARES_OF_THE_WAY)])
        novelty, clearance = _gaps(open_places, np.array(spots)), _gaps(open_places, solids)
        spots.append(open_places[(novelty**2 * clearance).argmax()])
    return views


def _cube(like: View, eye: NDArray[np.float64]) -> list[View]:
    up = -like.rotation[1]
    views = (
        View.looking_at(np.zeros(3), way, up=up, size=like.size, fov=_CUBE_FOV, near=like.near)
        for way in (*like.rotation, *-like.rotation)
    )
    return [replace(view, eye=eye) for view in views]


def _gaps(points: NDArray[np.float64], others: NDArray[np.float64]) -> NDArray[np.float64]:
    """(N,): from each point to the nearest of the others."""
    from scipy.spatial import KDTree  # The kernels must compile without the extra.

    return np.asarray(KDTree(others).query(points)[0])
