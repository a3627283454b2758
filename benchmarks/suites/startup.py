"""The commands that must answer at once, and what the first run after an install costs."""

from benchmarks.bench import Bench, ours
from benchmarks.sog_peers import LEICA


def run(bench: Bench) -> None:
    for word in ("--help", "formats"):
        results = bench.race(f"convertkit {word}", {"convertkit": (ours(word), None)})
        bench.target("seconds", results["convertkit"].seconds, at_most=0.2)
    for source, name in ((LEICA, "a.sog"), (LEICA, "a.png"), ("plant-clean", "a.splat4d")):
        output = bench.scratch / name
        cache = f"NUMBA_CACHE_DIR={bench.scratch / ('cache-' + name)}"
        command = ["env", cache, *ours(bench.scene(source), output)]
        runs = {"first run": (command, output), "second run": (command, output)}
        first, second = bench.race(f"to {output.suffix}", runs, runs=1).values()
        bench.target("seconds more", first.seconds - second.seconds, at_most=10)
