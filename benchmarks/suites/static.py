"""SPZ, compressed PLY and `.splat`, to and from PLY, against the fastest peer for each."""

from pathlib import Path

from benchmarks.bench import (
    TRAINED,
    Bench,
    Command,
    Result,
    copy,
    gaussforge,
    ours,
    python_peer,
    splat_transform,
)


def gsply(code: str, source: Path, target: Path) -> Command | None:
    return python_peer("gsply", code, source, target)


def run(bench: Bench) -> None:
    for scene in bench.plys("robot-1m.ply", *TRAINED):
        spz, peers_spz = _spz(bench, scene)
        compressed = _compressed_ply(bench, scene)
        _splat(bench, scene)
        _back_to_ply(bench, scene, spz, "SPZ", "read_spz", 3)
        if peers_spz.exists():  # One gzip stream, which only one thread can inflate.
            _back_to_ply(bench, scene, peers_spz, "splat-transform's SPZ", "read_spz", 2.5)
        _back_to_ply(bench, scene, compressed, "compressed PLY", "plyread", 2)


def _against_fastest(bench: Bench, scene: Path, results: dict[str, Result], times: float) -> None:
    """The trained scenes have no such targets: importing numpy takes a third of their time."""
    own, *_ = results.values()
    peers = {name: result for name, result in results.items() if name not in ("convertkit", "cp")}
    if peers and scene.name not in TRAINED:
        name = min(peers, key=lambda each: peers[each].seconds)
        bench.target(f"speed over {name}'s", peers[name].seconds / own.seconds, at_least=times)
        bench.target(f"memory over {name}'s", own.megabytes / peers[name].megabytes, at_most=0.5)


def _spz(bench: Bench, scene: Path) -> tuple[Path, Path]:
    """Our file and splat-transform's."""
    own, other = bench.scratch / "ours.spz", bench.scratch / "peer.spz"
    reference = bench.scratch / "splat-transform.spz"
    code = "gsply.write_spz(args[1], gsply.plyread(args[0]))"
    results = bench.race(
        f"{scene.name} to SPZ 3",
        {
            "convertkit": (ours(scene, own), own),
            "gsply": (gsply(code, scene, other), other),
            "GaussForge": (gaussforge(scene, other, "ply", "spz"), other),
            "splat-transform": (splat_transform("--spz-version", 3, scene, reference), reference),
            "cp": copy(scene, other),
        },
    )
    _against_fastest(bench, scene, results, 6)
    if peer := results.get("splat-transform"):
        ratio = results["convertkit"].size / peer.size
        bench.target("bytes over splat-transform's", ratio, at_most=1)
    return own, reference


def _compressed_ply(bench: Bench, scene: Path) -> Path:
    own, other = bench.scratch / "ours.compressed.ply", bench.scratch / "peer.compressed.ply"
    code = "gsply.plywrite(args[1], gsply.plyread(args[0]), compressed=True)"
    results = bench.race(
        f"{scene.name} to compressed PLY",
        {
            "convertkit": (ours(scene, own), own),
            "GaussForge": (gaussforge(scene, other, "ply", "compressed.ply"), other),
            "gsply": (gsply(code, scene, other), other),
            "cp": copy(scene, other),
        },
    )
    _against_fastest(bench, scene, results, 2.5)
    return own


def _splat(bench: Bench, scene: Path) -> None:
    output = bench.scratch / "scene.splat"
    results = bench.race(
        f"{scene.name} to .splat",
        {
            "convertkit": (ours(scene, output), output),
            "GaussForge": (gaussforge(scene, output, "ply", "splat"), output),
            "cp": copy(scene, output),
        },
    )
    _against_fastest(bench, scene, results, 1.3)


def _back_to_ply(
    bench: Bench, scene: Path, source: Path, what: str, gsply_read: str, times: float
) -> None:
    code = f"gsply.plywrite(args[1], gsply.{gsply_read}(args[0]))"
    output = bench.scratch / "back.ply"
    results = bench.race(
        f"{scene.name}, {what} to PLY",
        {
            "convertkit": (ours(source, output), output),
            "gsply": (gsply(code, source, output), output),
            "splat-transform": (splat_transform(source, output), output),
            "cp": copy(scene, output),
        },
    )
    _against_fastest(bench, scene, results, times)
