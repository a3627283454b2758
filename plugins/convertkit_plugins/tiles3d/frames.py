"""Matrices between the frames of a scene, a glTF tile and a tileset. All are float64 (4, 4)."""

from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit import GaussianCloud
from convertkit.maths import bounds, earth
from convertkit.model.tiles import enclosing

Matrix: TypeAlias = NDArray[np.float64]
Points: TypeAlias = NDArray[np.float64]

_ORIGIN_STEP = 16

_HALF_TURNS = {"x": np.diag([1.0, -1, -1, 1]), "z": np.diag([-1.0, -1, 1, 1])}
"""From a scene's frame to glTF's, for each value of `--gltf-turn`."""
USUAL_TURN = "z"
"""The glTF reader's default, for a file that records no half turn."""


def z_up_from(up: str) -> Matrix:
    return earth.to_z_up(up).matrix


def gltf_from_scene(turn: str, up: str | None = None) -> Matrix:
    """What the glTF writer does, and its reader undoes: `up` to −y, and then a half turn."""
    return _HALF_TURNS[turn] @ z_up_from("-y").T @ z_up_from(up or "-y")


def tile_from_scene(turn: str, up: str | None = None) -> Matrix:
    """To glTF's frame, and then the step from y-up to z-up that 3D Tiles applies to glTF."""
    return z_up_from("y") @ gltf_from_scene(turn, up)


def translation(offset: ArrayLike) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def origin_near(point: Points) -> Points:
    """A round origin for a tile: positions on SPZ's grid stay on it, and small scenes need none."""
    return np.round(point / _ORIGIN_STEP) * _ORIGIN_STEP + 0.0


def inverse(matrix: Matrix) -> Matrix:
    return np.asarray(np.linalg.inv(matrix), np.float64)


def middle_of(cloud: GaussianCloud) -> Points:
    """The middle of the box around the splats' centres, relative to the cloud's origin."""
    return np.asarray(np.mean(bounds(cloud.positions), 0, np.float64))


def applied(matrix: Matrix, points: ArrayLike) -> Points:
    return np.asarray(points, np.float64) @ matrix[:3, :3].T + matrix[:3, 3]


def corners(box: Points) -> Points:
    """(8, 3), from the least and the greatest corner."""
    return np.array(list(product(*box.T)))


def moved_box(matrix: Matrix, box: Points) -> Points:
    return enclosing([applied(matrix, corners(box))])
