"""How well ten million splats use many cores: measured if there are 16, and else from a profile."""

from benchmarks import serial
from benchmarks.bench import Bench, ours
from convertkit.runtime import thread_count


def run(bench: Bench) -> None:
    [scene, *_] = bench.plys("robot-10m.ply")
    single, tree = bench.scratch / "scene.sog", bench.scratch / "tree"
    for title, target, output in ("SOG", single, single), ("a tree", tree / "lod-meta.json", tree):
        command = ours(scene, target, "--force", "--device", "cpu")
        if thread_count() >= 16:
            runs = {f"{n} threads": ([*command, f"--threads={n}"], output) for n in (16, 2)}
            many, two = bench.race(f"{scene.name} to {title}", runs, runs=1).values()
            bench.target("times as fast as with two", two.seconds / many.seconds, at_least=5)
        else:
            print(f"\n{scene.name} to {title}", flush=True)
            bench.target("serial share", serial.show(serial.profile(command)), at_most=0.07)
