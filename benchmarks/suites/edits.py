"""Rotating with SH, and halving a scene, beside splat-transform."""

import numpy as np

import convertkit
from benchmarks.bench import Bench, ours, splat_transform
from benchmarks.scenes import real_scenes


def run(bench: Bench) -> None:
    own, other = bench.scratch / "ours.ply", bench.scratch / "theirs.ply"
    for source in bench.plys("robot-1m.ply"):
        results = bench.race(
            f"{source.name}, rotated",
            {
                "convertkit": (ours(source, own, "--rotate", "10,20,30"), own),
                "splat-transform": (splat_transform(source, "-r", "10,20,30", other), other),
            },
        )
        if peer := results.get("splat-transform"):
            bench.target("times as fast", peer.seconds / results["convertkit"].seconds, at_least=2)

    for source in real_scenes(bench):
        decimate = splat_transform("-g", "cpu", source, "--decimate", "50%", other)
        contenders = {
            "convertkit": (ours(source, own, "--max-splats", "50%"), own),
            "splat-transform": (decimate, other),
        }
        bench.race(f"{source.name}, halved", contenders, runs=1)
        cloud, blind = convertkit.read(source), bench.scratch / "random.ply"
        convertkit.write(
            cloud[np.random.default_rng(0).permutation(len(cloud))[::2]], blind, force=True
        )
        if decimate is None:
            continue
        # The judge knows no opacity above 1, which merged splats have.
        convertkit.convert(other, other, preset="inria", force=True)
        pruned, random, merged = bench.psnr(source, own, blind, other)
        print(
            f"  dB: --max-splats {pruned:.1f}, a random half {random:.1f}, --decimate {merged:.1f}"
        )
        bench.target("dB above a random half", pruned - random, at_least=3)
