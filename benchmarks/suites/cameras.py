"""A synthetic COLMAP model of 10,000 images and a million points, beside pycolmap."""

import convertkit
from benchmarks.bench import Bench, ours, python_peer
from tests.support.cameras import random_cameras

_REWRITE = "import os; os.mkdir(args[1]); pycolmap.Reconstruction(args[0]).write_binary(args[1])"


def run(bench: Bench) -> None:
    source, output = bench.scratch / "model", bench.scratch / "out"
    convertkit.write(random_cameras(10_000, 1_000_000, track_length=5), source, "colmap")
    results = bench.race(
        "10,000 images, 1,000,000 points, 5,000,000 sightings",
        {
            "convertkit, to COLMAP": (ours(source, output, "--to", "colmap"), output),
            "convertkit, to nerfstudio": (ours(source, output, "--to", "nerfstudio"), output),
            "pycolmap": (python_peer("pycolmap", _REWRITE, source / "sparse/0", output), output),
        },
    )
    peer = results.pop("pycolmap")
    for name, result in results.items():
        bench.target(f"{name}: share of its time", result.seconds / peer.seconds, at_most=1.5)
