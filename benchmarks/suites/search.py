"""How close `--target-psnr` lands, and how long it takes."""

import json
import time

import convertkit
from benchmarks.bench import Bench, ours
from benchmarks.scenes import real_scenes
from convertkit.comparison.reference import Reference


def run(bench: Bench) -> None:
    output = bench.scratch / "ours.sog"
    for source in real_scenes(bench):
        print(f"\n{source.name}")
        plain = bench.run(ours(source, output), output)
        reference = Reference(cloud := convertkit.read(source))
        started = time.perf_counter()
        reference.psnr(cloud)
        rendering = time.perf_counter() - started
        for goal in (35, 40, 45):
            search = bench.run(
                ours(source, output, "--target-psnr", goal, "--json", "-q"), output, 1
            )
            trials = json.loads(search.printed)["details"]["target"]["trials"]
            above = convertkit.compare(source, output).psnr - goal
            bench.target(f"dB above {goal}, in {trials} trials", above, at_least=0, at_most=1)
            spent = search.seconds - (trials + 1) * rendering
            bench.target("plain conversions' time, renders aside", spent / plain.seconds, at_most=5)
