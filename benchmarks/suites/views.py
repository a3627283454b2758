"""On the trained scenes: how true the reported PSNR is, and what removing floaters costs."""

import time
from pathlib import Path
from typing import Any

import convertkit
from benchmarks.bench import Bench
from convertkit.rendering import Viewpoints
from tests.support.outside import SHARED, shared_tool

_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "SPZ": ("spz", {}),
    "SOG": ("sog", {}),
    "no harmonics": ("ply", {"sh_degree": 0}),
    "a quarter of the splats": ("ply", {"edits": [("decimate", "25%:merge")]}),
}


def run(bench: Bench) -> None:
    if not (SHARED / "trained").is_dir():
        print("  needs ../shared/trained")
        return
    judge, trained = shared_tool("judge"), shared_tool("trained")
    for folder in sorted(each.parent for each in SHARED.glob("trained/*/scene.npz")):
        print(f"\n{folder.name}", flush=True)
        judge.save(source := bench.scratch / f"{folder.name}.ply", trained.scene(folder))
        scene, started = convertkit.read(source), time.perf_counter()
        Viewpoints.of(scene)
        bench.target("seconds to infer the cameras", time.perf_counter() - started, at_most=2)
        _reported_psnr(source, folder, bench)
        _floaters(source, folder, bench)


def _scores(folder: Path, *files: Path) -> list[tuple[float, float]]:
    """By the independent judge, against the photos and the scene; the scene's own come first."""
    return list(shared_tool("trained").scores(folder, *map(shared_tool("judge").load, files)))


def _reported_psnr(source: Path, folder: Path, bench: Bench) -> None:
    files = [bench.scratch / f"changed{index}.ply" for index in range(len(_CHANGES))]
    for file, (suffix, options) in zip(files, _CHANGES.values(), strict=True):
        convertkit.convert(source, coded := bench.scratch / f"a.{suffix}", force=True, **options)
        convertkit.convert(coded, file, force=True)
    for name, file, (_, real) in zip(_CHANGES, files, _scores(folder, *files)[1:], strict=True):
        print(f"  {name}: {real:.1f} dB from the held-out cameras")
        for how, capture, limit in (("with", folder / "capture", 1.5), ("without", None, 3)):
            error = convertkit.compare(source, file, seen_from=capture).psnr - real
            bench.target(f"error of compare {how} cameras", error, at_least=-limit, at_most=limit)


def _floaters(source: Path, folder: Path, bench: Bench) -> None:
    cases = [(folder / "capture", 1), (None, 1), (None, 4)]
    files, labels = [bench.scratch / f"cleared{index}.ply" for index in range(len(cases))], []
    for file, (capture, strength) in zip(files, cases, strict=True):
        edits = [("remove-floaters", strength)]
        report = convertkit.convert(source, file, edits=edits, seen_from=capture, force=True)
        removed = convertkit.info(source)["count"] - convertkit.info(file)["count"]
        refitted = sum(each.count or 0 for each in report.notes if "refitted" in each.message)
        how = "with" if capture else "without"
        labels.append(f"for {removed:,} floaters and {refitted:,} refitted, {how} cameras")
    (before, _), *after = _scores(folder, *files)
    for label, (_, strength), (photos, _) in zip(labels, cases, after, strict=True):
        if strength == 1:
            bench.target(f"dB lost against the photos, {label}", before - photos, at_most=0.05)
        else:
            print(f"  at strength {strength}, {before - photos:.3f} dB lost, {label}")
