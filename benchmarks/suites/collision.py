"""Ten million splats to collision voxels and their mesh, in 2 GB of private memory."""

from pathlib import Path

import numpy as np

import convertkit
from benchmarks.bench import Bench
from benchmarks.capped import capped, huge_case

_MEMORY = 2_000_000_000
_SPLATS = 10_000_000
_JOBS = {
    "voxels": (),
    "filled and carved": ("--voxel-floor-fill", "--voxel-carve"),
    "a mesh of 20 cm voxels": ("--voxel-size", "0.2", "--collision-mesh"),
}


def run(bench: Bench) -> None:
    with huge_case(bench, disk=5_000_000_000):
        for scene in bench.inputs or [_hills(bench)]:
            for title, flags in _JOBS.items():
                folder = bench.scratch / "out"
                command = capped(_MEMORY, scene, folder / "scene.voxel.json", *flags)
                contender = {"convertkit": (command, folder)}
                result = bench.race(f"{scene.name}: {title}", contender, runs=1)["convertkit"]
                bench.target("private MB", result.megabytes, at_most=_MEMORY / 1e6)


def _hills(bench: Bench) -> Path:
    """Synthetic ground of 120 by 120 m in no order, with a sky at 2 km and strays out to 20 km."""
    rng, path = np.random.default_rng(0), bench.scratch / "hills.ply"
    x, z = rng.uniform(-60, 60, (2, _SPLATS)).astype(np.float32)
    positions = np.column_stack([x, 3 * np.sin(x / 7) * np.cos(z / 5), z])
    log_scales = rng.standard_normal((_SPLATS, 3), np.float32) / 2 + np.log(np.float32(0.015))
    sky = rng.normal(size=(10_000, 3))
    positions[:10_000] = 2000 * sky / np.linalg.norm(sky, axis=1, keepdims=True)
    log_scales[:10_000] = np.log(40)
    positions[10_000:11_000] = rng.uniform(-20_000, 20_000, (1000, 3))
    cloud = convertkit.GaussianCloud(
        positions=positions,
        log_scales=log_scales,
        rotations=rng.standard_normal((_SPLATS, 4), np.float32),
        opacity_logits=rng.standard_normal(_SPLATS, np.float32),
        sh_dc=np.zeros((_SPLATS, 3), np.float32),
    )
    convertkit.write(cloud, path)
    return path
