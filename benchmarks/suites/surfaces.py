"""Meshes of the trained scenes: the time, and how near they lie to each capture's own points."""

from pathlib import Path

import numpy as np
import pycolmap
import trimesh
from scipy.spatial import KDTree

from benchmarks.bench import Bench, ours
from tests.support import outside

_NEAR = 0.005
_CANDIDATES = 16


def run(bench: Bench) -> None:
    judge, trained = map(outside.shared_tool, ("judge", "trained"))
    for name in ("fox", "building"):
        folder, ply = outside.SHARED / "trained" / name, bench.scratch / f"{name}.ply"
        judge.save(ply, trained.scene(folder))
        points, size = _points_in_view(folder)
        for cameras, flags in (("own", ["--seen-from", folder / "capture"]), ("inferred", [])):
            glb = bench.scratch / f"{name}.{cameras}.mesh.glb"
            contenders = {"convertkit": (ours(ply, glb, "--device", "cpu", *flags), glb)}
            [result] = bench.race(f"{name}, from its {cameras} cameras", contenders, 1).values()
            bench.target(f"{glb.name}, seconds", result.seconds, at_most=60)
            share = float(np.mean(distances(points, glb) < _NEAR * size))
            bench.target(f"{glb.name}, share of points within 0.5%", share, at_least=0.8)


def _points_in_view(folder: Path) -> tuple[np.ndarray, float]:
    """The sparse points that fall in a held-out picture, and the scene's size.

    That is the diagonal of the box from the 5th to the 95th percentile of the points on each axis.
    """
    model = pycolmap.Reconstruction(folder / "capture/sparse/0")
    points = np.array([each.xyz for each in model.points3D.values()])
    seen = np.zeros(len(points), bool)
    for rotation, eye, lens, photo in outside.shared_tool("trained").views(folder / "held-out"):
        local = (points - eye) @ rotation.T
        pixels = local[:, :2] / local[:, 2:] * lens[:2] + lens[2:]
        seen |= (local[:, 2] > 0) & ((pixels >= 0) & (pixels < photo.shape[1::-1])).all(1)
    low, high = np.percentile(points, [5, 95], 0)
    return points[seen], float(np.linalg.norm(high - low))


def distances(points: np.ndarray, glb: Path) -> np.ndarray:
    """To the nearest of the triangles whose middles are nearest, so never less than the truth."""
    triangles = trimesh.load(glb, force="mesh", process=False).triangles * [-1, -1, 1]
    nearby = triangles[KDTree(triangles.mean(1)).query(points, _CANDIDATES)[1].ravel()]
    repeated = points.repeat(_CANDIDATES, 0)
    gaps = np.linalg.norm(trimesh.triangles.closest_point(nearby, repeated) - repeated, axis=1)
    return np.nanmin(gaps.reshape(-1, _CANDIDATES), 1)
