"""500 files of 2,048 splats to SPZ, beside a shell loop over splat-transform."""

import convertkit
from benchmarks.bench import Bench, ours, splat_transform
from benchmarks.sog_peers import LEICA

_LOOP = 'mkdir "$2"; for f in "$1"/*.ply; do "${@:3}" "$f" "$2/$(basename "$f" .ply).spz"; done'


def run(bench: Bench) -> None:
    cloud, folder, out = (
        convertkit.read(bench.scene(LEICA)),
        bench.scratch / "in",
        bench.scratch / "out",
    )
    for index in range(500):
        convertkit.write(cloud[12 * index : 12 * index + 2048], folder / f"{index}.ply")
    peer = splat_transform("--spz-version", 3)
    results = bench.race(
        "500 small PLY files to SPZ",
        {
            "convertkit batch": (ours("batch", folder, "--to", "spz", "--out", out), out),
            "a loop": (peer and ["bash", "-ec", _LOOP, "loop", str(folder), str(out), *peer], out),
        },
        runs=1,
    )
    if loop := results.get("a loop"):
        bench.target(
            "times as fast", loop.seconds / results["convertkit batch"].seconds, at_least=10
        )
