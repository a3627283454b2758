"""--decimate beside the decimators of splat-transform, --max-splats and published levels."""

from pathlib import Path

import convertkit
from benchmarks.bench import Bench, ours, splat_transform
from benchmarks.scenes import real_scenes
from tests.support import outside

_PEER_FLAGS = ("-g", "cpu", "--ply-logit-opacity")


def run(bench: Bench) -> None:
    sources = real_scenes(bench)
    if not bench.inputs:
        sources = [*sources, _as_ply(bench, "compressed-ply/angel.compressed.ply", "angel.ply")]
    for source in sources:
        for share in ("50%", "25%", "10%"):
            _race(bench, source, share)
    if not bench.inputs:
        _beside_published_levels(bench)


def _as_ply(bench: Bench, scene: str, name: str) -> Path:
    convertkit.convert(bench.scene(scene), bench.scratch / name, force=True)
    return bench.scratch / name


def _judged(source: Path, *files: Path) -> list[float]:
    judge = outside.shared_tool("judge")
    return list(judge.psnr(*map(judge.load, (source, *files))))


def _race(bench: Bench, source: Path, share: str) -> None:
    own, pruned, uniform, adaptive = (bench.scratch / f"{number}.ply" for number in range(4))
    contenders = {
        "--decimate": (ours(source, own, "--decimate", share), own),
        "--max-splats": (ours(source, pruned, "--max-splats", share), pruned),
        "splat-transform": (
            splat_transform(*_PEER_FLAGS, source, "--decimate", share, uniform),
            uniform,
        ),
        "splat-transform, adaptive": (
            splat_transform(*_PEER_FLAGS, source, "--decimate-adaptive", share, adaptive),
            adaptive,
        ),
    }
    results = bench.race(f"{source.name}, to {share}", dict(contenders), runs=1)
    scores = _judged(source, *(contenders[name][1] for name in results))
    print("  dB, in that order:", ", ".join(f"{score:.2f}" for score in scores))
    bench.target("dB above the best other", scores[0] - max(scores[1:]), at_least=1)
    if peer := results.get("splat-transform"):
        bench.target("times as fast", peer.seconds / results["--decimate"].seconds, at_least=2)


def _beside_published_levels(bench: Bench) -> None:
    finest, own = (
        _as_ply(bench, "sog/playbot-lod/0_0/meta.json", "0.ply"),
        bench.scratch / "own.ply",
    )
    for level in range(1, 7):
        published = _as_ply(bench, f"sog/playbot-lod/{level}_0/meta.json", "published.ply")
        count = convertkit.info(published)["count"]
        convertkit.convert(finest, own, edits=[("decimate", count)], force=True)
        made, theirs = _judged(finest, own, published)
        print(f"\nplaybot-lod at {count:,} splats: {made:.2f} dB; its own level, {theirs:.2f} dB")
        bench.target("dB above", made - theirs, at_least=0)
