"""The commands that must answer at once."""

from benchmarks.bench import Bench, ours


def run(bench: Bench) -> None:
    for word in ("--help", "formats"):
        results = bench.race(f"convertkit {word}", {"convertkit": (ours(word), None)})
        bench.target("seconds", results["convertkit"].seconds, at_most=0.2)
