"""Ten million splats to every static format and back, in 1.5 GB of private memory."""

import filecmp

from benchmarks.bench import Bench, ours

_LIMITED = ["prlimit", "--data=1500000000"]


def run(bench: Bench) -> None:
    scenes = [bench.scene(name) for name in ("robot-1m.ply", "robot-10m.ply")]
    back = bench.scratch / "back.ply"
    for suffix in ("ply", "compressed.ply", "spz", "sog", "glb", "splat"):
        files = {scene: bench.scratch / f"{scene.stem}.{suffix}" for scene in scenes}
        ways = {
            f"to {suffix}": {s.name: ([*_LIMITED, *ours(s, f)], f) for s, f in files.items()},
            "and back": {s.name: ([*_LIMITED, *ours(f, back)], back) for s, f in files.items()},
        }
        for title, contenders in ways.items():
            small, large = bench.race(title, contenders).values()
            bench.target("times as long", large.seconds / small.seconds, at_most=12)
        for file in files.values():
            file.unlink()

    twice = bench.scratch / "twice.ply"
    contenders = {
        "merged from two": ([*_LIMITED, *ours(scenes[1], scenes[1], twice, "--merge")], twice),
        "converted again": ([*_LIMITED, *ours(twice, back)], back),
    }
    bench.race("a PLY past 4 GiB", contenders, runs=1)
    bench.target("files that differ", not filecmp.cmp(twice, back, shallow=False), at_most=0)
