"""The maps that keep a Gaussian's shape: rotation, mirror, uniform scale and translation."""

from __future__ import annotations

import math
from dataclasses import field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.frozen import frozen

_DIRECTIONS = {"r": (0, 1), "l": (0, -1), "d": (1, 1), "u": (1, -1), "f": (2, 1), "b": (2, -1)}


@frozen(eq=False)
class Similarity:
    """p ↦ scale · orthogonal · p + translation, in float64."""

    orthogonal: NDArray[np.float64] = field(default_factory=lambda: np.eye(3))
    """(3, 3): a rotation, or a mirror if its determinant is −1."""
    scale: float = 1.0
    translation: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def flip(cls, x: int, y: int, z: int) -> Similarity:
        """Multiply the axes by these signs; (1, −1, −1) is a half turn about X."""
        return cls(np.diag([x, y, z]).astype(np.float64))

    @classmethod
    def from_degrees(cls, x: float, y: float, z: float) -> Similarity:
        """Turn about the fixed x, then y, then z axis. Quarter turns are exact."""
        total = np.eye(3)
        for axis, degrees in enumerate((x, y, z)):
            cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
            if degrees % 90 == 0:
                cos, sin = round(cos), round(sin)
            turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], np.float64)
            total = np.roll(turn, (axis, axis), (0, 1)) @ total
        return cls(total)

    @classmethod
    def between_frames(cls, source: str, target: str) -> Similarity:
        """From one named frame to another, such as "rdf" (x right, y down, z front) to "rub"."""
        return cls(_frame_axes(target).T @ _frame_axes(source))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, tolerance: float = 1e-4) -> Similarity:
        """From a (3, 4) or (4, 4) matrix; `ValueError` if it shears, stretches or projects."""
        values = np.asarray(matrix, np.float64)
        if values.shape not in ((3, 4), (4, 4)) or not np.isfinite(values).all():
            raise ValueError("a transform must be 3×4 or 4×4 finite numbers")
        if len(values) == 4 and not np.allclose(values[3], [0, 0, 0, 1], rtol=0, atol=1e-9):
            raise ValueError("the last row of a transform must be 0,0,0,1")
        left, stretches, right = np.linalg.svd(values[:3, :3])
        if stretches[2] <= 0 or stretches[0] > stretches[2] * (1 + tolerance):
            raise ValueError(
                "the matrix shears or scales unevenly (by {:.6g}, {:.6g} and {:.6g}); only "
                "rotation, mirror, uniform scale and translation are possible".format(*stretches)
            )
        scale = float(stretches.mean())
        orthogonal = left @ right
        whole = np.round(orthogonal)
        if np.allclose(orthogonal, whole, rtol=0, atol=1e-14):
            orthogonal = whole + 0.0
        return cls(orthogonal, 1.0 if abs(scale - 1) < 1e-14 else scale, values[:3, 3].copy())

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.det(self.orthogonal) < 0)

    @property
    def degrees(self) -> tuple[float, float, float]:
        """The angles from which `from_degrees` makes this rotation."""
        matrix = self.orthogonal
        x, z = math.atan2(matrix[2, 1], matrix[2, 2]), math.atan2(matrix[1, 0], matrix[0, 0])
        y = math.atan2(-matrix[2, 0], math.hypot(matrix[0, 0], matrix[1, 0]))
        if abs(matrix[2, 0]) > 1 - 1e-12:  # At ±90° about y, the turns about x and z are the same.
            x, z = math.atan2(-matrix[1, 2], matrix[1, 1]), 0
        return math.degrees(x), math.degrees(y), math.degrees(z)

    @property
    def matrix(self) -> NDArray[np.float64]:
        """(4, 4)."""
        top = np.column_stack([self.scale * self.orthogonal, self.translation])
        return np.vstack([top, [0, 0, 0, 1]])

    def about(self, pivot: ArrayLike) -> Similarity:
        """This map as it would be if `pivot` (3,) were the zero point."""
        point = np.asarray(pivot, np.float64)
        shift = point - self.scale * self.orthogonal @ point
        return Similarity(self.orthogonal, self.scale, self.translation + shift)

    def apply(self, points: ArrayLike) -> NDArray[np.float64]:
        """Map points (..., 3)."""
        return np.asarray(points, np.float64) @ (self.scale * self.orthogonal).T + self.translation

    def inverse(self) -> Similarity:
        back = self.orthogonal.T
        return Similarity(back, 1 / self.scale, -(back @ self.translation) / self.scale)

    def then(self, other: Similarity) -> Similarity:
        """This map followed by `other`."""
        orthogonal = other.orthogonal @ self.orthogonal
        return Similarity(orthogonal, self.scale * other.scale, other.apply(self.translation))


def _frame_axes(name: str) -> NDArray[np.float64]:
    """Columns: where the frame's x, y and z point, in RDF."""
    directions = [_DIRECTIONS.get(letter, (-1, 0)) for letter in name.lower()]
    if sorted(axis for axis, _ in directions) != [0, 1, 2]:
        raise ValueError(f"{name!r} is not a frame: give one each of r/l, u/d and f/b, as in rdf")
    axes = np.zeros((3, 3))
    for column, (axis, sign) in enumerate(directions):
        axes[axis, column] = sign
    return axes
