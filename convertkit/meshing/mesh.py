"""A bare mesh, and the steps that clean and simplify it."""

from typing import Any, NamedTuple

import fast_simplification
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

_ISLAND_TRIANGLES, _ISLAND_SHARE = 1000, 0.02
"""An island has fewer triangles than this, and less than this share of the largest piece's."""
_TAUBIN_STEPS = (0.6, -0.63) * 6
_HASTE = (5, 7, 9)
"""How fast the simplifier raises the error that it allows. It gives up after 100 rounds."""


class Mesh(NamedTuple):
    vertices: NDArray[np.float64]
    """(V, 3), in voxels, since the simplifier's thresholds suit edges of about length 1."""
    triangles: NDArray[np.int32]

    def keeping(self, chosen: NDArray[Any]) -> "Mesh":
        """Some of the triangles, and only their vertices."""
        triangles, used = self.triangles[chosen], np.zeros(len(self.vertices), bool)
        used[triangles] = True
        return Mesh(self.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles])

    def links(self) -> Any:
        """A sparse (V, V) matrix with a 1 for each edge, in the direction of its triangle."""
        ends = self.triangles.ravel(), np.roll(self.triangles, -1, 1).ravel()
        return csr_array((np.ones(len(ends[0]), np.float32), ends), (len(self.vertices),) * 2)

    def piece_sizes(self) -> NDArray[np.intp]:
        """(T,): how many triangles each one is joined to."""
        pieces = connected_components(self.links(), directed=False)[1][self.triangles[:, 0]]
        return np.asarray(np.bincount(pieces)[pieces])


def without_islands(mesh: Mesh) -> Mesh:
    sizes = mesh.piece_sizes()
    return mesh.keeping(sizes >= min(_ISLAND_TRIANGLES, _ISLAND_SHARE * sizes.max(initial=0)))


def without_fringe(mesh: Mesh, doubtful: NDArray[np.bool_]) -> Mesh:
    """Without the patches of `doubtful` vertices, but for those whose removal would make a hole."""
    links, chosen = mesh.links(), np.flatnonzero(doubtful)
    on_edge = abs(links - links.T).sum(1)[chosen] > 0
    attached = (links @ ~doubtful)[chosen] > 0
    patches = connected_components(links[chosen][:, chosen], directed=False)[1]
    fringe = np.zeros_like(doubtful)
    fringe[chosen] = np.isin(patches, patches[on_edge]) | ~np.isin(patches, patches[attached])
    return mesh.keeping(np.flatnonzero(~fringe[mesh.triangles].any(1)))


def smoothed(mesh: Mesh) -> Mesh:
    """By Taubin's filter, which takes out bumps of a voxel or two and does not shrink the rest."""
    links, vertices = mesh.links(), mesh.vertices
    links = links + links.T
    counts = links.sum(1)[:, None]
    for step in _TAUBIN_STEPS:
        vertices = vertices + step * (links @ vertices / counts - vertices)
    return Mesh(vertices, mesh.triangles)


def simplified(mesh: Mesh, most: int) -> Mesh:
    """To at most `most` triangles, by collapsing edges."""
    for haste in _HASTE:
        if len(mesh.triangles) <= most:
            return mesh
        mesh = _without_fins(
            Mesh(*fast_simplification.simplify(*mesh, target_count=most, agg=haste))
        )
    # Holes and ragged borders stop the collapses. Merging vertices closes them.
    coarse, cell = mesh, 1.0
    while len(coarse.triangles) > most:
        coarse, cell = _clustered(mesh, cell), 1.1 * cell
    return coarse


def _clustered(mesh: Mesh, cell: float) -> Mesh:
    """With one vertex in place of all those in each cell of a grid."""
    cells = np.unique(mesh.vertices // cell, axis=0, return_inverse=True)[1].ravel()
    sums = np.column_stack([np.bincount(cells, axis) for axis in mesh.vertices.T])
    merged = Mesh(sums / np.bincount(cells)[:, None], cells[mesh.triangles].astype(np.int32))
    corners, firsts = np.unique(np.sort(merged.triangles, 1), axis=0, return_index=True)
    return merged.keeping(firsts[np.diff(corners).all(1)])


def _without_fins(mesh: Mesh) -> Mesh:
    """A collapse can fold two triangles onto each other, and leave their edges with four faces."""
    corners = np.sort(mesh.triangles, 1)
    _, kinds, counts = np.unique(corners, axis=0, return_inverse=True, return_counts=True)
    return mesh.keeping((counts[kinds.ravel()] == 1) & np.diff(corners).all(1))
