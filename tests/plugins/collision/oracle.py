"""A plain reader of the files, and the rule for solid voxels on a dense grid, from the spec."""

import json
from typing import NamedTuple

import numpy as np

from convertkit.maths import quaternions
from tests.support.vectors import glb_parts


class Decoded(NamedTuple):
    header: dict
    cells: np.ndarray
    """(N, 3): the solid voxels, counted from the engine's origin."""

    @property
    def solid(self):
        return set(map(tuple, self.cells.tolist()))

    def is_solid(self, *point):
        cell = np.floor(np.divide(point, self.header["voxelResolution"]))
        return bool((self.cells == cell).all(1).any())


def _cube(side):
    return np.indices((side,) * 3).reshape(3, -1).T[:, ::-1]


def decode(path):
    header = json.loads(path.read_text())
    words = np.fromfile(path.with_suffix(".bin"), "<u4")
    assert len(words) == header["nodeCount"] + header["leafDataCount"]
    nodes, leaves = words[: header["nodeCount"]].tolist(), words[header["nodeCount"] :]
    bits = np.unpackbits(leaves.view("u1"), bitorder="little").reshape(-1, 64).view(bool)
    found, octants, block = [], _cube(2), _cube(4)

    def visit(index, corner, side):
        flags, low = divmod(nodes[index], 1 << 24)
        if nodes[index] == 0xFF000000:
            found.append(corner + _cube(side))
        elif flags == 0:
            assert side == 4
            found.append(corner + block[bits[low]])
        else:
            for child, octant in enumerate(each for each in range(8) if flags >> each & 1):
                visit(low + child, corner + octants[octant] * (side // 2), side // 2)

    corner = np.rint(np.divide(header["gridBounds"]["min"], header["voxelResolution"]))
    visit(0, corner.astype(int), 4 << header["treeDepth"])
    return Decoded(header, np.concatenate(found))


def overlap(first, second):
    """The intersection over the union, of two arrays of cells."""
    keys = [cells @ [1 << 42, 1 << 21, 1] for cells in (first, second)]
    shared = len(np.intersect1d(*keys, assume_unique=True))
    return shared / (len(first) + len(second) - shared)


def solid_by_the_rule(cloud, size, opacity, half):
    """The cells within `half` voxels of the origin, for a scene with −y up."""
    cells = _cube(2 * half) - half
    low, total, flip = cells * size, np.zeros(len(cells)), np.array([-1, -1, 1])
    turns = flip[:, None] * quaternions.to_matrices(cloud.rotations)
    splats = zip(cloud.positions * flip, turns, cloud.scales, cloud.alphas, strict=True)
    for center, turn, sigmas, alpha in splats:
        offsets = np.clip(center, low, low + size) - center
        in_box = (np.abs(offsets) <= 3 * np.abs(turn) @ sigmas).all(1)
        total += in_box * alpha * np.exp(-0.5 * ((offsets @ turn / sigmas) ** 2).sum(1))
    solid = (1 - np.exp(-total) >= opacity).reshape((2 * half,) * 3)
    around = sum(np.roll(solid, step, axis).astype(int) for axis in range(3) for step in (-1, 1))
    return cells[((solid & (around > 0)) | (around == 6)).ravel()]


def read_mesh(path):
    """The vertices (V, 3) and the triangles (T, 3)."""
    document, data = glb_parts(path.read_bytes())
    points, indices = (
        data[view.get("byteOffset", 0) :][: view["byteLength"]] for view in document["bufferViews"]
    )
    return np.frombuffer(points, "<f4").reshape(-1, 3), np.frombuffer(indices, "<u4").reshape(-1, 3)
