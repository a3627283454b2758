"""The colour of a point on the surface: a blend of the pictures that show it best."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.meshing.pictures import EYE, FOCAL, NEAR, PRINCIPAL, SIZE, START, Pictures, along
from convertkit.runtime import map_blocks
from convertkit.runtime.kernels import FLOAT, kernel, reads, writes

_UNSEEN = 128
_NEGLIGIBLE = 0.02


@dataclass(frozen=True, eq=False)
class Painter:
    """A `Paint`, for points relative to the scene's origin."""

    pictures: Pictures
    middle: NDArray[np.float64]
    """(3,): the grid's zero point, relative to the origin."""
    voxel: float
    tolerance: float
    """How many voxels a point may lie from a picture's depth, and still be what it shows."""

    def __call__(
        self, points: NDArray[np.float32], normals: NDArray[np.float32]
    ) -> NDArray[np.uint8]:
        colors, seen = np.empty((len(points), 3), np.uint8), self.pictures

        def paint(rows: slice) -> None:
            places = (points[rows] - self.middle) / self.voxel
            facing, sums = np.ascontiguousarray(normals[rows], "f4"), np.zeros((len(places), 4))
            _add_colors(
                seen.cameras, seen.depths, seen.colors, self.tolerance, places, facing, sums
            )
            blend = sums[:, :3] / np.maximum(sums[:, 3:], 1e-300)
            colors[rows] = np.where(sums[:, 3:] > 0, blend + 0.5, _UNSEEN)

        map_blocks(paint, len(points), "colouring the surface")
        return colors


@kernel(
    reads("f8", 2),
    reads("f4", 2),
    reads("u1", 2),
    FLOAT,
    reads("f8", 2),
    reads("f4", 2),
    writes("f8", 2),
)
def _add_colors(
    cameras: NDArray[np.float64],
    depths: NDArray[np.float32],
    colors: NDArray[np.uint8],
    tolerance: float,
    places: NDArray[np.float64],
    normals: NDArray[np.float32],
    sums: NDArray[np.float64],
) -> None:
    for view in range(len(cameras)):
        fx, fy = cameras[view, FOCAL], cameras[view, FOCAL + 1]
        cx, cy = cameras[view, PRINCIPAL] - 0.5, cameras[view, PRINCIPAL + 1] - 0.5
        width, height = int(cameras[view, SIZE]), int(cameras[view, SIZE + 1])
        start, near = int(cameras[view, START]), cameras[view, NEAR]
        for point in range(len(places)):
            x, y, z = places[point, 0], places[point, 1], places[point, 2]
            depth = along(cameras, view, 2, x, y, z)
            if not depth > near:
                continue
            inverse = 1 / depth
            u = along(cameras, view, 0, x, y, z) * fx * inverse + cx
            v = along(cameras, view, 1, x, y, z) * fy * inverse + cy
            if not (0 <= u < width - 1 and 0 <= v < height - 1):
                continue
            pixel = start + int(v) * width + int(u)
            dx, dy = cameras[view, EYE] - x, cameras[view, EYE + 1] - y
            dz = cameras[view, EYE + 2] - z
            cosine = normals[point, 0] * dx + normals[point, 1] * dy + normals[point, 2] * dz
            cosine /= math.sqrt(dx * dx + dy * dy + dz * dz)
            miss = (depths[pixel, 0] - depth) / tolerance
            # No weight is quite 0, so that a point which every picture misses still gets a colour.
            merit = (max(cosine, 0.0) + 0.1) * fx * inverse / (1 + miss * miss)
            weight = (merit * merit) * (merit * merit)
            if weight < _NEGLIGIBLE * sums[point, 3]:
                continue
            right, down = u - int(u), v - int(v)
            for channel in range(3):
                top = colors[pixel, channel] * (1 - right) + colors[pixel + 1, channel] * right
                bottom = colors[pixel + width, channel] * (1 - right)
                bottom += colors[pixel + width + 1, channel] * right
                sums[point, channel] += weight * (top + (bottom - top) * down)
            sums[point, 3] += weight
