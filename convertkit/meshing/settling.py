"""Checks a fused mesh against the centres of the splats themselves."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from convertkit.meshing.mesh import Mesh
from convertkit.meshing.plan import Plan
from convertkit.model import GaussianCloud
from convertkit.model.surface.data import vertex_normals
from convertkit.runtime import map_blocks

_NEIGHBOURS = 8
_FAINTEST = 0.1
_MOST_CENTRES = 4_000_000
_REACH = 4
"""In voxels or in σ. A vertex stays put if no splat is that near, nor within the views' doubt."""
_SPARSE = 0.06
"""The share of the views' depth within which a detailed surface has `_NEIGHBOURS` splats."""
_SPARSEST = 6
"""A plain surface may have them this many times as far away, if they lie in one plane."""
_FLAT = 0.15
"""Points lie in a plane if their least spread is at most this share of the next."""
_STANDOFF = 0.12
"""Voxels by which the surface stays off the centres, so that a thin wall's sides stay apart."""
_SMOOTHINGS = 3


class Centres:
    """Of the splats that show, in voxels."""

    def __init__(self, cloud: GaussianCloud, plan: Plan) -> None:
        cloud = cloud[:: len(cloud) // _MOST_CENTRES + 1]
        alphas = cloud.alphas
        shown = alphas >= _FAINTEST * min(2 * float(np.median(alphas)), 1)
        places = (cloud.positions[shown] + (cloud.origin - plan.middle)) / plan.voxel
        self._tree = KDTree(places, balanced_tree=False)
        # The tree names a neighbour that is missing by the row after the last.
        self._places, self._alphas = np.vstack([places, np.zeros(3)]), np.append(alphas[shown], 0)
        near, depth = _REACH * max(1, plan.sigma / plan.voxel), plan.depth / plan.voxel
        self._reach = max(near, max(plan.doubts) * depth)
        self._sparse = max(2 * near, _SPARSE * depth)

    def are_sparse_at(self, vertices: NDArray[np.float64], slack: float = 0) -> NDArray[np.bool_]:
        """(V,): where depth comes from a few huge splats, as that of a sky or of haze does.

        A plain floor has few splats too, but they are in a plane, and those of a sky are scattered.
        `slack` is how far from each of these points the surface in question may be.
        """

        def measure(rows: slice) -> NDArray[np.bool_]:
            points, bound = vertices[rows], _SPARSEST * self._sparse + slack
            distances, nearest = self._tree.query(points, _NEIGHBOURS, distance_upper_bound=bound)
            sparse: NDArray[np.bool_] = distances[:, -1] > self._sparse + slack
            plain = np.flatnonzero(sparse & np.isfinite(distances[:, -1]))
            around = self._places[nearest[plain]]
            around -= (middles := around.mean(1))[:, None]
            least, second, _ = np.linalg.eigvalsh(around.mT @ around / _NEIGHBOURS).T
            among = np.square(points[plain] - middles).sum(1) < 4 * second + slack**2
            sparse[plain] = ~(among & (least < _FLAT**2 * second))
            return sparse

        return np.concatenate(map_blocks(measure, len(vertices)))

    def settle(self, mesh: Mesh) -> Mesh:
        """The mesh, moved along its normals toward the centres.

        Splats are blended nearest first, so depth lies a little in front of a slanting surface, and
        fusion thickens whatever is thin. The centres have neither bias.
        """
        normals, moves = vertex_normals(*mesh), np.zeros((len(mesh.vertices), 3), np.float32)

        def measure(rows: slice) -> None:
            vertices, reach = mesh.vertices[rows], self._reach
            distances, nearest = self._tree.query(vertices, _NEIGHBOURS, distance_upper_bound=reach)
            weights = self._alphas[nearest] * (1 - np.minimum(distances / reach, 1) ** 2)
            offsets = self._places[nearest] - vertices[:, None]
            heights = np.einsum("nki,ni->nk", offsets, normals[rows]) + _STANDOFF
            height = (weights * heights).sum(1) / (weights.sum(1) + _FAINTEST / 2)
            moves[rows] = height[:, None] * normals[rows]

        map_blocks(measure, len(moves), "fitting the surface")
        links = mesh.links()
        counts = 1 + links.sum(1)[:, None]
        for _ in range(_SMOOTHINGS):
            moves = (moves + links @ moves) / counts
        return Mesh(mesh.vertices + moves, mesh.triangles)
