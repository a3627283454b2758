"""Encoding and decoding `.splat4d`, beside the reference. The clips' motion is synthetic."""

import sys
from pathlib import Path

from benchmarks.bench import Bench, Command, Result, ours, size_of
from tests.support import outside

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
            bench.target("share of its bytes", own.size / peer.size, at_most=0.9)
            bench.target("share of its time", own.seconds / peer.seconds, at_most=2)
        decoding = bench.run([sys.executable, "-c", _DECODE, str(bench.scratch / "ours.splat4d")])
        rate, seek = map(float, decoding.printed.split())
        bench.target("frames decoded a second", rate, at_least=100)
        bench.target("ms to open and seek, at worst", 1000 * seek, at_most=100)
        own, peer = _race(bench, _ten_times(frames, bench.scratch), "ten times as long", 1, 3)
        bench.target("private MB", own.megabytes, at_most=500)
        if peer:
            bench.target("share of its time", own.seconds / peer.seconds, at_most=1)


def _reference(*arguments: object) -> Command | None:
    program = outside.splat4d_program()
    return [program, *map(str, arguments)] if program else None


def _race(
    bench: Bench, frames: Path, title: str, effort: int, level: int, runs: int | None = None
) -> tuple[Result, Result | None]:
    own, other = bench.scratch / "ours.splat4d", bench.scratch / "theirs.splat4d"
    contenders = {
        "convertkit": (ours(frames, own, "--splat4d-effort", effort), own),
        "splats4d": (_reference("encode", "-i", frames, "-o", other, "--zstd-level", level), other),
    }
    results = bench.race(f"{frames.name}, {title}", contenders, runs)
    rates = (f"{name} {size_of(frames) / 1e6 / r.seconds:.0f}" for name, r in results.items())
    print(f"  MB of input a second: {', '.join(rates)}")
    return results["convertkit"], results.get("splats4d")


def _ten_times(frames: Path, scratch: Path) -> Path:
    """Played forwards and backwards, so that the motion has no jump."""
    files = sorted(frames.resolve().iterdir())
    (folder := scratch / frames.name).mkdir()
    for index, file in enumerate((files + files[::-1]) * 5):
        (folder / f"{index:04}.splat").symlink_to(file)
    return folder
