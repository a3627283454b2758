"""The model of a surface."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.model.base import Model
from convertkit.model.space import Space
from convertkit.model.terms import Kind

Floats: TypeAlias = NDArray[np.float32]
Paint: TypeAlias = Callable[[Floats, Floats], NDArray[np.uint8]]
"""`(points (N, 3), unit normals (N, 3)) -> sRGB (N, 3)`, with points relative to the origin."""

_GREY = 200
_UNKNOWN = Space()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Surface(Model):
    """A mesh of triangles, in the axes of the scene that it was made from."""

    kind: ClassVar[Kind] = "surface"

    vertices: Floats
    """float32 (V, 3), relative to `space.origin`."""
    triangles: NDArray[np.int32]
    """int32 (T, 3): rows of `vertices`, anticlockwise as seen from outside."""
    colors: NDArray[np.uint8] = None  # type: ignore[assignment]
    """uint8 (V, 3): sRGB. By default they come from `paint`, or are grey."""
    paint: Paint | None = None
    """The colour at any point of the surface, if that is known more finely than `colors`."""
    grain: float | None = None
    """The size of the finest detail in its shape, such as the voxel that it was made with."""
    space: Space = _UNKNOWN
    """Which way is up, the unit, the origin, the place on the Earth and the credit."""

    def __post_init__(self) -> None:
        self._store("vertices", self.vertices, np.float32)
        self._store("triangles", self.triangles, np.int32)
        count = len(self.vertices)
        if len(self) and not 0 <= self.triangles.min() <= self.triangles.max() < count:
            raise ValueError(f"triangles must name vertices from 0 to {count - 1}")
        colors = self.colors
        if colors is None:
            colors = np.full((count, 3), _GREY)
            colors = self.paint(self.vertices, self.normals()) if self.paint else colors
        self._store("colors", colors, np.uint8)
        if len(self.colors) != count:
            raise ValueError(f"there are {count} vertices, and {len(self.colors)} colors")

    def _store(self, name: str, values: Any, dtype: type) -> None:
        array: NDArray[Any] = np.ascontiguousarray(values, dtype).view()
        if array.shape[1:] != (3,):
            raise ValueError(f"{name} has shape {array.shape}, but should have (N, 3)")
        array.flags.writeable = False
        object.__setattr__(self, name, array)

    def replace(self, **changes: Any) -> Surface:
        """A surface with some fields changed. New `colors` take the place of `paint`."""
        if "colors" in changes:
            changes.setdefault("paint", None)
        return dataclasses.replace(self, **changes)

    def map_space(self, change: Callable[[Space], Space]) -> Surface:
        return self.replace(space=change(self.space))

    def __len__(self) -> int:
        return len(self.triangles)

    def __repr__(self) -> str:
        return f"<Surface of {len(self):,} triangles>"

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives."""
        facts = {"kind": self.kind, "triangles": len(self), "vertices": len(self.vertices)}
        return facts | self.space.describe()

    def area_vectors(self) -> NDArray[np.float64]:
        """float64 (T, 3): each triangle's normal, times its area."""
        return area_vectors(self.vertices, self.triangles)

    def normals(self) -> Floats:
        """float32 (V, 3): unit vectors that point outward."""
        return vertex_normals(self.vertices, self.triangles)

    def colors_at(self, triangles: NDArray[Any], shares: NDArray[Any]) -> NDArray[np.uint8]:
        """uint8 (N, 3): sRGB in `triangles` (N,), at the barycentric coordinates `shares`."""
        if not self.paint:
            return np.rint(self._mixed(self.colors, triangles, shares)).astype(np.uint8)
        facing = unit(self.area_vectors()).astype(np.float32)
        return self.paint(self.points_at(triangles, shares), facing[triangles])

    def points_at(self, triangles: NDArray[Any], shares: NDArray[Any]) -> Floats:
        """float32 (N, 3): points in `triangles` (N,), at the barycentric coordinates `shares`."""
        return self._mixed(self.vertices, triangles, shares)

    def _mixed(self, values: NDArray[Any], triangles: NDArray[Any], shares: NDArray[Any]) -> Floats:
        mixed = np.zeros((len(triangles), 3), np.float32)
        for corners, share in zip(self.triangles.T, shares.T, strict=True):
            mixed += values.take(corners.take(triangles), 0) * share[:, None]
        return mixed


def area_vectors(vertices: NDArray[Any], triangles: NDArray[Any]) -> NDArray[np.float64]:
    a, b, c = (vertices.take(corners, 0).astype(np.float64) for corners in triangles.T)
    return np.asarray(np.cross(b - a, c - a) / 2)


def vertex_normals(vertices: NDArray[Any], triangles: NDArray[Any]) -> Floats:
    sums = np.zeros((3, len(vertices)))
    for total, areas in zip(sums, area_vectors(vertices, triangles).T, strict=True):
        for corners in triangles.T:
            total += np.bincount(corners, areas, len(vertices))
    return np.ascontiguousarray(unit(sums.T), np.float32)


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    """(N, 3): the same directions at length 1. A vector of length 0 becomes +z."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), [0, 0, 1])
