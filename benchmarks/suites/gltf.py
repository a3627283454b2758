"""PLY to GLB and back, beside splat-transform, the only peer that has the format."""

from benchmarks.bench import Bench, ours, splat_transform


def run(bench: Bench) -> None:
    for ply in bench.plys("robot-1m.ply"):
        mine, theirs = bench.scratch / "ours.glb", bench.scratch / "theirs.glb"
        results = bench.race(
            f"{ply.name} to GLB",
            {
                "convertkit": (ours(ply, mine), mine),
                "splat-transform": (splat_transform(ply, theirs), theirs),
            },
        )
        if peer := results.get("splat-transform"):
            own = results["convertkit"]
            bench.target("times faster", peer.seconds / own.seconds, at_least=3)
            bench.target("share of its memory", own.megabytes / peer.megabytes, at_most=0.5)
        back = bench.scratch / "back.ply"
        bench.race(
            f"{ply.stem}.glb to PLY",
            {
                "convertkit": (ours(mine, back), back),
                "splat-transform": (splat_transform(mine, back), back),
            },
        )
