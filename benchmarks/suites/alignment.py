"""Whether `--align-to` brings back a part of a scene that was moved at random."""

import time
from itertools import combinations

import numpy as np

import convertkit
from benchmarks.bench import Bench
from convertkit import GaussianCloud
from tests.plugins.alignment.parts import miss, moved_at_random, parts_of, size_of
from tests.support import outside

_TRIALS, _OBJECT_TRIALS = 20, 3
_OBJECTS = {
    "skull": "sog/skull-sh3.sog",
    "plant": "splat/padilla-plant.splat",
    "angel": "compressed-ply/angel.compressed.ply",
    "playbot": "sog/playbot-lod/2_0/meta.json",
}


def run(bench: Bench) -> None:
    scenes = {path.name: convertkit.read(path) for path in bench.inputs} or _trained(bench)
    for name, scene in scenes.items():
        _come_back(bench, name, scene, _TRIALS, at_least=19)
    if not bench.inputs:
        for name, path in _OBJECTS.items():
            scenes[name] = convertkit.read(bench.scene(path))
            _come_back(bench, name, scenes[name], _OBJECT_TRIALS, at_least=_OBJECT_TRIALS)
    print("\nunrelated scenes", flush=True)
    pairs = list(combinations(scenes.values(), 2))
    accepted = sum(_aligned(bench, a, b)[0] is not None for a, b in pairs)
    bench.target(f"of {len(pairs)} pairs, not refused", accepted, at_most=0)


def _trained(bench: Bench) -> dict[str, GaussianCloud]:
    scenes = {}
    for file in sorted(outside.SHARED.glob("trained/*/scene.npz")):
        path = bench.scratch / f"{file.parent.name}.ply"
        outside.shared_tool("judge").save(path, outside.shared_tool("trained").scene(file.parent))
        scenes[file.parent.name] = convertkit.read(path)
    return scenes


def _come_back(bench: Bench, name: str, scene: GaussianCloud, trials: int, at_least: int) -> None:
    print(f"\n{name}, cut and moved anew {trials} times", flush=True)
    misses, seconds = [], []
    for seed in range(trials):
        rng = np.random.default_rng([1, seed])
        part, other = parts_of(scene, rng)
        found, took = _aligned(bench, moved_at_random(part, rng), other)
        misses.append(np.inf if found is None else 100 * miss(found, part) / size_of(scene))
        seconds.append(took)
    print(f"  miss in % of its size: median {np.median(misses):.3f}, worst {max(misses):.3f}")
    bench.target("times back to within 0.2%", sum(each < 0.2 for each in misses), at_least=at_least)
    bench.target("most seconds of CPU, all threads summed", max(seconds), at_most=20)


def _aligned(
    bench: Bench, scene: GaussianCloud, other: GaussianCloud
) -> tuple[GaussianCloud | None, float]:
    """None if it is refused."""
    convertkit.write(other, path := bench.scratch / "other.ply", force=True)
    started = time.process_time()
    try:
        found = convertkit.edit(scene, ("align-to", path))
    except convertkit.UnsupportedError:
        found = None
    return found, time.process_time() - started
