"""Encoding and decoding `.splat4d`, beside the reference. The clips' motion is synthetic."""

import shutil
import sys
from pathlib import Path

import numpy as np

import convertkit
from benchmarks.bench import Bench, Command, Result, ours, size_of
from tests.support import outside

_SAME_BOUND = ("--splat4d-pos-mm", 2)  # The reference's default; ours follows the scene's size.
_DECODE = """
import sys, time, convertkit
def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
clip = convertkit.read(sys.argv[1])
print(len(clip) / seconds(lambda: [len(frame) for frame in clip]))
print(max(seconds(lambda: convertkit.read(sys.argv[1], frame=n)) for n in range(len(clip))))
"""


def run(bench: Bench) -> None:
    for name in ("plant-clean", "plant-noisy"):
        frames = bench.scene(name)
        own, peer = _race(bench, frames, "highest effort", 3, 0, runs=1)
        if peer:
            bench.target("share of its bytes", own.size / peer.size, at_most=0.95)
        own, peer = _race(bench, frames, "default", 1, 3)
        if peer:
            bench.target("share of its bytes", own.size / peer.size, at_most=0.72)
            bench.target("times its speed", peer.seconds / own.seconds, at_least=1.2)
        decoding = bench.run([sys.executable, "-c", _DECODE, str(bench.scratch / "ours.splat4d")])
        rate, seek = map(float, decoding.printed.split())
        bench.target("frames decoded a second", rate, at_least=100)
        bench.target("ms to open and seek, at worst", 1000 * seek, at_most=100)
        shuffled = bench.scratch / "shuffled.splat4d"
        matched = bench.run(
            ours(_shuffled(frames, bench.scratch), shuffled, *_SAME_BOUND), shuffled, runs=1
        )
        print(f"  shuffled anew in each frame: {matched.seconds:.1f} s")
        bench.target("share of the ordered clip's bytes", matched.size / own.size, at_most=1.15)
        own, peer = _race(bench, _ten_times(frames, bench.scratch), "ten times as long", 1, 3)
        bench.target("private MB", own.megabytes, at_most=500)
        if peer:
            bench.target("times its speed", peer.seconds / own.seconds, at_least=1.5)
    _sample_a_trained_scene(bench)


def _sample_a_trained_scene(bench: Bench) -> None:
    """The plant's splats, with random motions and lifetimes, in SpacetimeGaussians' layout."""
    cloud = convertkit.read(bench.scene("plant-clean"), frame=0)
    random, count = np.random.default_rng(0), len(cloud)
    scene = convertkit.TemporalCloud(
        cloud=cloud,
        centers=random.uniform(0, 1, count).astype(np.float32),
        lifetimes=np.exp(random.uniform(-4, 0, count)).astype(np.float32),
        motion=random.normal(0, 0.1, (count, 3, 3)).astype(np.float32),
        spins=random.normal(0, 0.3, (count, 4)).astype(np.float32),
        duration=1,
    )
    convertkit.write(scene, trained := bench.scratch / "trained.ply", force=True)
    output = bench.scratch / "trained.splat4d"
    commands = {
        f"{30 * seconds} frames": (ours(trained, output, "--duration", seconds), output)
        for seconds in (2, 20)
    }
    short, long = bench.race("a SpacetimeGaussians PLY to .splat4d", dict(commands), 1).values()
    bench.target("growth of private memory", long.megabytes / short.megabytes, at_most=1.15)


def _shuffled(frames: Path, scratch: Path) -> Path:
    (folder := scratch / "shuffled").mkdir(exist_ok=True)
    for index, file in enumerate(sorted(frames.iterdir())):
        records = np.fromfile(file, "V32")
        np.random.default_rng(index).permutation(records).tofile(folder / file.name)
    return folder


def _reference(*arguments: object) -> Command | None:
    program = outside.splat4d_program()
    return [program, *map(str, arguments)] if program else None


def _race(
    bench: Bench, frames: Path, title: str, effort: int, level: int, runs: int | None = None
) -> tuple[Result, Result | None]:
    own, other = bench.scratch / "ours.splat4d", bench.scratch / "theirs.splat4d"
    copied = bench.scratch / "copied"
    contenders = {
        "convertkit": (ours(frames, own, "--splat4d-effort", effort, *_SAME_BOUND), own),
        "splats4d": (_reference("encode", "-i", frames, "-o", other, "--zstd-level", level), other),
        "cp": (["cp", "-r", "--reflink=never", str(frames), str(copied)], copied),
    }
    results = bench.race(f"{frames.name}, {title}", contenders, runs)
    shutil.rmtree(copied)
    rates = (f"{name} {size_of(frames) / 1e6 / r.seconds:.0f}" for name, r in results.items())
    print(f"  MB of input a second: {', '.join(rates)}")
    return results["convertkit"], results.get("splats4d")


def _ten_times(frames: Path, scratch: Path) -> Path:
    """Played forwards and backwards, so that the motion has no jump."""
    # Hard links, since convertkit follows no symbolic link out of its input's folder.
    files = sorted(shutil.copytree(frames, scratch / f"{frames.name}-once").iterdir())
    (folder := scratch / frames.name).mkdir()
    for index, file in enumerate((files + files[::-1]) * 5):
        (folder / f"{index:04}.splat").hardlink_to(file)
    return folder
