"""The commands that must answer at once, and what our own loader of kernels saves."""

import sys
from statistics import median

import convertkit
from benchmarks.bench import Bench, ours
from benchmarks.sog_peers import LEICA

_WITH_LOADER = """
from convertkit.runtime.native import loader
loader.load = loader.{}
from convertkit.cli import run
run()
"""
_PAIRS = 15
_SMALL_JOBS = (
    ("ply", "spz"),
    ("spz", "ply"),
    ("ply", "compressed.ply"),
    ("ply", "sog"),
    ("sog", "ply"),
)


def run(bench: Bench) -> None:
    for word in ("--help", "formats"):
        results = bench.race(f"convertkit {word}", {"convertkit": (ours(word), None)})
        bench.target("seconds", results["convertkit"].seconds, at_most=0.2)
    _beside_numpy(bench)
    for name in ("a.spz", "a.sog"):
        _loaders(bench, name)


def _beside_numpy(bench: Bench) -> None:
    """Medians of runs that take turns, because a machine's speed drifts."""
    few = convertkit.read(bench.scene(LEICA))[:1000]
    jobs = {"import numpy": ([sys.executable, "-c", "import numpy"], None)}
    for source, target in _SMALL_JOBS:
        convertkit.write(few, path := bench.scratch / f"few.{source}", force=True)
        output = bench.scratch / f"out.{target}"
        jobs[f"{source} to {target}"] = ours(path, output), output
    rounds = [[bench.run(*job, runs=1).seconds for job in jobs.values()] for _ in range(_PAIRS)]
    floor, *others = map(median, zip(*rounds, strict=True))
    print(f"\n1,000 splats, beside importing numpy in {floor:.3f} s")
    for name, seconds in zip(list(jobs)[1:], others, strict=True):
        bench.target(f"{name} in {seconds:.3f} s, times as long", seconds / floor, at_most=1.8)


def _loaders(bench: Bench, name: str) -> None:
    """The ELF loader is worth its code only while it saves a tenth of a short conversion."""
    source, output = bench.scene(LEICA), bench.scratch / name

    def seconds(loader: str) -> float:
        command = [sys.executable, "-c", _WITH_LOADER.format(loader), str(source), str(output)]
        return bench.run(command, output, runs=1).seconds

    pairs = [(seconds("load_elf"), seconds("load_with_llvm")) for _ in range(_PAIRS)]
    own, llvm = map(median, zip(*pairs, strict=True))
    print(f"\n{source.name} to {output.suffix}: {own:.3f} s, or {llvm:.3f} s with LLVM's loader")
    bench.target("share of the time that our loader saves", 1 - own / llvm, at_least=0.1)
