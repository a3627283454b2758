"""The memory that a checkpoint of 2 GB takes to convert. Its splats are random."""

import zipfile
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, ours
from convertkit.testing.samples import random_cloud
from tests.plugins.checkpoint.saving import View, gsplat, members, tensors

_SPLATS, _REPEATS = 85_000, 100


def _save(path: Path) -> None:
    """gsplat saves no optimiser state, so all of the file is splats: the worst case."""
    views = {}
    for name, array in tensors(random_cloud(_SPLATS)).items():
        array = np.ascontiguousarray(array)
        strides = tuple(step // array.itemsize for step in array.strides)
        views[name] = View(array, 0, (_SPLATS * _REPEATS, *array.shape[1:]), strides)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members(gsplat(views)).items():
            with archive.open(name, "w", force_zip64=True) as file:
                for _ in range(_REPEATS if "/data/" in name else 1):
                    file.write(data)


def run(bench: Bench) -> None:
    _save(source := bench.scratch / "ckpt_29999_rank0.pt")
    for name in ("a.ply", "a.spz"):
        output = bench.scratch / name
        title = f"{source.stat().st_size / 1e9:.2f} GB of checkpoint to {output.suffix}"
        results = bench.race(title, {"convertkit": (ours(source, output), output)}, runs=1)
        bench.target("MB of private memory", results["convertkit"].megabytes, at_most=500)
        output.unlink()
