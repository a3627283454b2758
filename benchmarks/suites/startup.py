"""The commands that must answer at once, and what our own loader of kernels saves."""

import sys
from statistics import median

from benchmarks.bench import Bench, ours
from benchmarks.sog_peers import LEICA

_WITH_LOADER = """
from convertkit.runtime.native import loader
loader.load = loader.{}
from convertkit.cli import run
run()
"""
_PAIRS = 15


def run(bench: Bench) -> None:
    for word in ("--help", "formats"):
        results = bench.race(f"convertkit {word}", {"convertkit": (ours(word), None)})
        bench.target("seconds", results["convertkit"].seconds, at_most=0.2)
    for name in ("a.spz", "a.sog"):
        _loaders(bench, name)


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
