"""The CPU renderer: agreement with an independent one, video, refitting, and how they scale."""

import sys
from pathlib import Path

import numpy as np

import convertkit
from benchmarks.bench import Bench, Result, ours
from convertkit.rendering import CPU, View
from tests.support import outside

_FRAMES, _FEW_FRAMES, _FPS = 180, 30, 30
_STEPS = 400
_REFIT = """
import sys, convertkit
from convertkit.rendering import CPU, FIELDS, Adam, Loss, Target, View
cloud, cameras, steps = *map(convertkit.read, sys.argv[1:3]), int(sys.argv[3])
whole, count = CPU.load(cloud), len(cameras.images)
targets = [Target(View.of_image(cameras, index), whole, keep=True) for index in range(count)]
rates = dict(zip(FIELDS, (1e-4, 0.015, 0.004, 0.05, 0.01, 0.0005)))
spoilt = CPU.load(cloud.replace(sh_dc=cloud.sh_dc + 0.1))
losses = spoilt.refit((targets * steps)[:steps], Loss(), Adam(rates=rates)).losses
assert losses[-count:].sum() < losses[:count].sum() / 2
"""


def run(bench: Bench) -> None:
    for path in bench.plys("skull.ply", "robot-1m.ply"):
        still = bench.scratch / "still.png"
        command = ours(path, still, "--device", "cpu")
        bench.race(f"{path.name} to a 1080p still", {"convertkit": (command, still)})
        whole = _orbit(bench, path, _FRAMES)
        bench.target("frames a second", _FRAMES / whole.seconds, at_least=6)
    if bench.inputs:
        return
    # The encoder holds some dozen frames, so a video must be longer than that to be compared.
    short = _orbit(bench, path, _FRAMES // 3)
    bench.target("memory of three times the frames", whole.megabytes / short.megabytes, at_most=1.1)
    few, many = (_orbit(bench, bench.scene(f"robot-{n}m.ply"), _FEW_FRAMES) for n in (1, 10))
    bench.target("time of ten times the splats", many.seconds / few.seconds, at_most=11)
    for name in ("building", "fox"):
        folder, ply = outside.SHARED / "trained" / name, bench.scratch / f"{name}.ply"
        _beside_the_judge(bench, folder, ply)
    command = [sys.executable, "-c", _REFIT, str(ply), str(folder / "capture"), str(_STEPS)]
    title = f"fox, read and refitted for {_STEPS} steps"
    [result] = bench.race(title, {"convertkit": (command, None)}, runs=1).values()
    bench.target("seconds a step", result.seconds / _STEPS, at_most=0.08)


def _orbit(bench: Bench, path: Path, frames: int) -> Result:
    output = bench.scratch / "orbit.mp4"
    command = ours(path, output, "--video-duration", frames / _FPS, "--device", "cpu")
    title = f"{path.name} to a 1080p orbit of {frames} frames"
    return bench.race(title, {"convertkit": (command, output)}, runs=1)["convertkit"]


def _beside_the_judge(bench: Bench, folder: Path, ply: Path) -> None:
    """Also writes the trained scene to `ply`."""
    print(f"\n{folder.name} from its held-out cameras, beside trained.py")
    judge, trained = map(outside.shared_tool, ("judge", "trained"))
    judge.save(ply, theirs := trained.scene(folder))
    scene, covariances, scores = CPU.load(convertkit.read(ply)), judge.covariance(theirs), []
    for rotation, eye, lens, photo in trained.views(folder / "held-out"):
        size = photo.shape[1::-1]
        view = View(rotation=rotation, eye=eye, size=size, focal=lens[:2], principal=lens[2:])
        wanted = trained.render(theirs, covariances, rotation, eye, lens, *size[::-1])
        scores.append(-10 * np.log10(np.mean((scene.draw(view).over() - wanted) ** 2)))
    bench.target("dB of agreement, in the worst view", min(scores), at_least=50)
