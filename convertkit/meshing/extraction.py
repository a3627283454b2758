"""Follows the surface from block to block, and joins their triangles into one mesh."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from skimage.measure import marching_cubes

from convertkit.limits import Limits
from convertkit.meshing.fusion import fused
from convertkit.meshing.mesh import Mesh
from convertkit.meshing.pictures import Pictures, keys_of, places_of
from convertkit.meshing.plan import BLOCK, MOST_STEPS
from convertkit.meshing.settling import Centres
from convertkit.runtime import thread_map

_BATCH = 32
_INSIDE_A_VOXEL = 3


class _Piece(NamedTuple):
    vertices: NDArray[np.float64]
    triangles: NDArray[np.int32]
    names: NDArray[np.int64]
    """For each vertex, the edge of the grid that it is on, which is the same in every block."""
    onward: NDArray[np.int64]
    """The keys of the blocks into which the surface goes on."""


def extract(pictures: Pictures, centres: Centres, limits: Limits) -> Mesh:
    """The mesh where the fused distance is 0, in voxels. Blocks of sky are not even fused."""

    def pieces_of(keys: NDArray[np.int64]) -> list[_Piece]:
        blocks = places_of(keys)
        blocks = blocks[~centres.are_sparse_at((blocks + 0.5) * BLOCK, slack=BLOCK)]
        pieces = map(_piece, blocks, *fused(pictures, blocks))
        return [piece for piece in pieces if piece]

    pieces: list[_Piece] = []
    done = waiting = np.unique(keys_of(pictures.seeds))
    while len(waiting):
        limits.check("voxels", len(done) * BLOCK**3)
        batches = np.array_split(waiting, -(-len(waiting) // _BATCH))
        label = None if pieces else "fusing depth"
        found = [piece for batch in thread_map(pieces_of, batches, label) for piece in batch]
        pieces += found
        waiting = np.setdiff1d(np.concatenate([waiting, *(each.onward for each in found)]), done)
        waiting = waiting[np.abs(places_of(waiting)).max(1) < MOST_STEPS // BLOCK - 1]
        done = np.concatenate([done, waiting])
    return _welded(pieces)


def _piece(
    block: NDArray[np.int64], distances: NDArray[np.float32], known: NDArray[np.bool_]
) -> _Piece | None:
    if not ((distances < 0) & known).any() or not ((distances > 0) & known).any():
        return None
    vertices, triangles, _, _ = marching_cubes(np.where(known, distances, np.float32(-1)), 0.0)
    low, high = np.floor(vertices).astype(np.int64), np.ceil(vertices).astype(np.int64)
    sound = known[tuple(low.T)] & known[tuple(high.T)]
    used, triangles = np.unique(triangles[sound[triangles].all(1)], return_inverse=True)
    vertices, low, across = vertices[used], low[used], (high - low)[used]
    axes = np.where(across.sum(1) == 1, across.argmax(1), _INSIDE_A_VOXEL)
    steps = np.eye(3, dtype=np.int64)
    onward = np.concatenate([-steps[(vertices == 0).any(0)], steps[(vertices == BLOCK).any(0)]])
    return _Piece(
        vertices + block * BLOCK,
        triangles.reshape(-1, 3).astype(np.int32),
        keys_of(low + block * BLOCK) << 2 | axes,
        keys_of(block + onward),
    )


def _welded(pieces: list[_Piece]) -> Mesh:
    if not pieces:
        return Mesh(np.zeros((0, 3)), np.zeros((0, 3), np.int32))
    names = np.concatenate([each.names for each in pieces])
    _, firsts, numbers = np.unique(names, return_index=True, return_inverse=True)
    starts = np.cumsum([0, *(len(each.names) for each in pieces)])
    numbers = numbers.astype(np.int32)
    triangles = [
        numbers[start:][each.triangles] for start, each in zip(starts, pieces, strict=False)
    ]
    return Mesh(np.concatenate([each.vertices for each in pieces])[firsts], np.vstack(triangles))
