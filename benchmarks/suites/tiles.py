"""A streamed SOG beside one SOG of the same scene, the picture of each level, and ten million."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import convertkit
from benchmarks.bench import TRAINED, Bench, ours
from convertkit.detail.tree import build_tree
from convertkit.rendering import CPU, View
from tests.support import outside


def run(bench: Bench) -> None:
    scenes = bench.plys("robot-1m.ply", *TRAINED)
    seconds = [_race(bench, scene, is_judged=scene is scenes[0]) for scene in scenes]
    if bench.inputs:
        return
    for scene in scenes:
        _levels(scene)

    tree = bench.scratch / "tree"
    command = ours(bench.scene("robot-10m.ply"), tree / "lod-meta.json")
    [large] = bench.race("robot-10m.ply to SOG", {"streamed": (command, tree)}, runs=1).values()
    bench.target("times as long as one million", large.seconds / seconds[0], at_most=11)
    bench.target("MB of private memory", large.megabytes, at_most=1500)


def _race(bench: Bench, scene: Path, is_judged: bool) -> float:
    single, tree = bench.scratch / "scene.sog", bench.scratch / "tree"
    index = tree / "lod-meta.json"
    results = bench.race(
        f"{scene.name} to SOG",
        {
            "one SOG": (ours(scene, single), single),
            "streamed": (ours(scene, index), tree),
            "streamed, merging only": (ours(scene, index, "--level-effort", "merge"), tree),
        },
    )
    streamed = results["streamed"]
    print(streamed.printed[streamed.printed.index("  info: level 0") :])
    if is_judged:
        ratio = streamed.seconds / results["one SOG"].seconds
        bench.target("times one SOG's time", ratio, at_most=2.5)
    return streamed.seconds


def _levels(path: Path) -> None:
    print(f"\n{path.name}'s levels: CPU time, then the PSNR of each against the finest", flush=True)
    scene, views = convertkit.read(path), _judges(path)
    clouds = {"merge": scene, "default": scene}
    if path.name in TRAINED:
        clouds["--seen-from"] = convertkit.read(path, seen_from=_folder(path) / "capture")
    truth = _pictures(scene, views)
    for name, cloud in clouds.items():
        started = time.process_time()
        tree = build_tree(cloud, effort="merge" if name == "merge" else None)
        row = f"  {name:<12}{time.process_time() - started:6.1f} s"
        for level in range(1, tree.level_count):
            coarse = _pictures(convertkit.read(tree, kind="cloud", level=level), views)
            errors = [np.mean((a - b) ** 2) for a, b in zip(coarse, truth, strict=True)]
            row += f"{np.mean(-10 * np.log10(errors)):7.1f}"
        print(row, flush=True)


def _folder(path: Path) -> Path:
    return outside.SHARED / "trained" / path.stem


def _judges(path: Path) -> list[View]:
    """The held-out cameras of a trained scene, or else the independent judge's views."""
    if path.name in TRAINED:
        held_out = convertkit.read(_folder(path) / "held-out", kind="cameras")
        return [View.of_image(held_out, index) for index in range(len(held_out.images))]
    judge, points = outside.shared_tool("judge"), {"pos": convertkit.read(path).positions}
    return [
        View.looking_at(eye, eye + rotation[2], up=(0, -1, 0), size=(512, 512), fov=50)
        for eye, rotation in judge.views(points)
    ]


def _pictures(cloud: convertkit.GaussianCloud, views: Sequence[View]) -> list[np.ndarray]:
    scene = CPU.load(cloud)
    return [scene.draw(view).over() for view in views]
