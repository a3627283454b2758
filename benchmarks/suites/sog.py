"""PLY to SOG and back: time, memory, and bytes for the picture."""

from pathlib import Path

from benchmarks.bench import TRAINED, Bench, copy, ours, splat_transform
from benchmarks.sog_peers import RECORDED
from benchmarks.suites.trained import Judge

_CPU = ("-g", "cpu", "--sog-version", 2)
_HELD_OUT_PSNR = {"fox": 47.0, "building": 45.7}
"""Against the scene itself, from its held-out cameras."""


def run(bench: Bench) -> None:
    for source in bench.plys("robot-1m.ply", *TRAINED):
        written = _write(bench, source)
        _read(bench, written)
        _save_again(bench, written)
    _read(bench, bench.scene("sog/playbot-lod/0_0/meta.json"))
    if not bench.inputs:
        _against_recorded_files(bench)


def _write(bench: Bench, source: Path) -> Path:
    our_file, their_file = bench.scratch / "ours.sog", bench.scratch / "theirs.sog"
    # With its SH, splat-transform's CPU path would take hours.
    theirs = splat_transform(*_CPU, source, "-H", 0, their_file)
    results = bench.race(
        f"{source.name} to SOG",
        {
            "convertkit, all SH": (ours(source, our_file), our_file),
            "splat-transform, no SH": (theirs, their_file),
            "cp": copy(source, bench.scratch / "copy.ply"),
        },
    )
    result = results["convertkit, all SH"]
    bench.target("private MB", result.megabytes, at_most=600)
    if peer := results.get("splat-transform, no SH"):
        bench.target("times as fast", peer.seconds / result.seconds, at_least=5)
        if source.name in TRAINED and not bench.inputs:
            score = Judge(source.stem, bench.scratch).score(our_file)
            print(f"  {score.photos:.2f} dB against the photos")
            bench.target("held-out PSNR", score.scene, at_least=_HELD_OUT_PSNR[source.stem])
        else:
            least = 42 if bench.inputs else 46.5
            bench.target("PSNR", *bench.psnr(source, our_file), at_least=least)
    return our_file


def _read(bench: Bench, source: Path) -> None:
    output = bench.scratch / "out.ply"
    results = bench.race(
        f"{source} to PLY",
        {
            "convertkit": (ours(source, output), output),
            "splat-transform": (splat_transform(source, output), output),
        },
    )
    if peer := results.get("splat-transform"):
        result = results["convertkit"]
        bench.target("times as fast", peer.seconds / result.seconds, at_least=3)
        bench.target("share of its memory", result.megabytes / peer.megabytes, at_most=0.5)


def _save_again(bench: Bench, source: Path) -> None:
    output = bench.scratch / "again.sog"
    results = bench.race("SOG to SOG", {"convertkit": (ours(source, output), output)})
    growth = results["convertkit"].size / source.stat().st_size
    bench.target("bytes over the source's", growth, at_most=1.05)


def _against_recorded_files(bench: Bench) -> None:
    """The peers take from minutes to hours over these scenes, so their results are recorded."""
    output = bench.scratch / "ours.sog"
    for peer in RECORDED:
        source = bench.scene(peer.scene)
        print(f"\n{source.name} against {peer.encoder}: {peer.psnr} dB in {peer.size:,} bytes")
        trials = {f"--sog-quality {peer.matched_by}": 0.95}
        if peer.on_gpu:
            trials |= {"--sog-quality high": 1.1, f"--sog-palette {peer.palette}": 0.95}
        for flags, share in trials.items():
            result = bench.run(ours(source, output, *flags.split()), output)
            bench.target(f"{flags}: PSNR", *bench.psnr(source, output), at_least=peer.psnr)
            bench.target(f"{flags}: share of its bytes", result.size / peer.size, at_most=share)
            if peer.cpu_seconds:
                speed = peer.cpu_seconds / result.seconds
                bench.target(f"{flags}: times as fast", speed, at_least=100)
