"""Moves a fused mesh onto the splats themselves.

Splats are blended nearest first, so a picture's depth lies a little in front of a slanting surface,
and fusion thickens whatever is thin. The centres of the splats have neither bias.
"""

import numpy as np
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
"""In voxels or in σ, whichever is more. A vertex with no splat so near stays where it is."""
_SHARE = 0.85
"""Of the way to the centres, so that the two sides of a thin wall stay apart."""
_SMOOTHINGS = 3


def settled(mesh: Mesh, cloud: GaussianCloud, plan: Plan) -> Mesh:
    cloud = cloud[:: len(cloud) // _MOST_CENTRES + 1]
    shown = cloud.alphas > _FAINTEST
    centres = (cloud.positions[shown] + (cloud.origin - plan.middle)) / plan.voxel
    tree = KDTree(centres, balanced_tree=False)
    # The tree names a neighbour that is missing by the row after the last.
    centres, alphas = np.vstack([centres, np.zeros(3)]), np.append(cloud.alphas[shown], 0)
    reach = _REACH * max(1, plan.sigma / plan.voxel)
    normals, moves = vertex_normals(*mesh), np.zeros((len(mesh.vertices), 3), np.float32)

    def measure(rows: slice) -> None:
        distances, nearest = tree.query(
            mesh.vertices[rows], _NEIGHBOURS, distance_upper_bound=reach
        )
        weights = alphas[nearest] * (1 - np.minimum(distances / reach, 1) ** 2)
        heights = np.einsum(
            "nki,ni->nk", centres[nearest] - mesh.vertices[rows, None], normals[rows]
        )
        height = (weights * heights).sum(1) / (weights.sum(1) + _FAINTEST)
        moves[rows] = _SHARE * height[:, None] * normals[rows]

    map_blocks(measure, len(moves), "fitting the surface")
    links = mesh.links()
    counts = 1 + links.sum(1)[:, None]
    for _ in range(_SMOOTHINGS):
        moves = (moves + links @ moves) / counts
    return Mesh(mesh.vertices + moves, mesh.triangles)
