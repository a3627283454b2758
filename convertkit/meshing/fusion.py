"""Fuses depth into a truncated signed distance, one block of voxels at a time.

A voxel's value depends only on its place, so blocks agree exactly where they meet, and no block
has to be kept once its triangles are out.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.meshing.pictures import (
    DOUBT,
    FOCAL,
    NEAR,
    PRINCIPAL,
    REACH,
    SIZE,
    START,
    Pictures,
    along,
)
from convertkit.meshing.plan import BLOCK
from convertkit.runtime.kernels import kernel, reads, writes

_NODES = BLOCK + 1
_BAND = 4.0
"""The distance is cut off at this many voxels or at the view's doubt, whichever is more.
The band must span the amount by which views disagree, or each would leave a layer of its own."""
_FLATTEST = 0.3
_LEAST_WEIGHT = 0.05
_LEAST_DISTANCE = 0.02


def fused(
    pictures: Pictures, blocks: NDArray[np.int64]
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """At the corners of each block's voxels: the distance, positive outside, and if it is known."""
    sums = np.zeros((2, len(blocks), _NODES**3), np.float32)
    _add_views(pictures.cameras, pictures.depths, blocks * BLOCK, sums[0], sums[1])
    totals, weights = sums.reshape(2, len(blocks), _NODES, _NODES, _NODES)
    distances = totals / np.maximum(weights, 1e-20)
    # A distance of 0 would put several vertices in one place.
    distances = np.copysign(np.maximum(np.abs(distances), _LEAST_DISTANCE), distances)
    return distances, weights > _LEAST_WEIGHT


@kernel(reads("f8", 2), reads("f4", 2), reads("i8", 2), writes("f4", 2), writes("f4", 2))
def _add_views(
    cameras: NDArray[np.float64],
    depths: NDArray[np.float32],
    corners: NDArray[np.int64],
    totals: NDArray[np.float32],
    weights: NDArray[np.float32],
) -> None:
    for view in range(len(cameras)):
        fx, fy = cameras[view, FOCAL], cameras[view, FOCAL + 1]
        cx, cy = cameras[view, PRINCIPAL], cameras[view, PRINCIPAL + 1]
        width, height = cameras[view, SIZE], cameras[view, SIZE + 1]
        near, reach, doubt = cameras[view, NEAR], cameras[view, REACH], cameras[view, DOUBT]
        start, stride = int(cameras[view, START]), int(width)
        for block in range(len(corners)):
            x0, y0, z0 = corners[block, 0], corners[block, 1], corners[block, 2]
            x, y, z = x0 + BLOCK / 2, y0 + BLOCK / 2, z0 + BLOCK / 2
            farthest = along(cameras, view, 2, x, y, z) + BLOCK
            aside = abs(along(cameras, view, 0, x, y, z)) - BLOCK
            below = abs(along(cameras, view, 1, x, y, z)) - BLOCK
            if (
                aside * fx > farthest * max(cx, width - cx)
                or below * fy > farthest * max(cy, height - cy)
                or not near < farthest < reach + 2 * BLOCK
            ):
                continue
            for line in range(_NODES * _NODES):
                x, y = x0 + line // _NODES, y0 + line % _NODES
                right, down = along(cameras, view, 0, x, y, 0), along(cameras, view, 1, x, y, 0)
                ahead = along(cameras, view, 2, x, y, 0)
                for step in range(_NODES):
                    z = z0 + step
                    depth = ahead + cameras[view, 10] * z
                    if not near < depth < reach:
                        continue
                    inverse = 1 / depth
                    u = (right + cameras[view, 2] * z) * fx * inverse + cx
                    v = (down + cameras[view, 6] * z) * fy * inverse + cy
                    if not (0 <= u < width and 0 <= v < height):
                        continue
                    pixel = start + int(v) * stride + int(u)
                    cosine = depths[pixel, 1]
                    distance = (depths[pixel, 0] - depth) * max(cosine, _FLATTEST)
                    band = max(_BAND, doubt * depth)
                    if distance > -band:
                        # What lies behind a surface is a guess, and any view of it counts more.
                        trust = min(1.0, (distance + band) / (band - 1))
                        weight = trust * trust * cosine * min(1.0, fx * inverse)
                        totals[block, line * _NODES + step] += weight * min(distance, band)
                        weights[block, line * _NODES + step] += weight
