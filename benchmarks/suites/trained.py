"""Bytes against PSNR on the trained scenes, from their held-out cameras, beside the peers."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.bench import Bench, ours, splat_transform
from benchmarks.plots import plot_bytes_against_psnr
from tests.support import outside

_MOST_LOSS = {100: 0.25, 200: 0.7}
"""Decibels against the photos, by how many times smaller than the PLY a SOG is."""
_CPU = ("-g", "cpu", "--ply-logit-opacity")
_PEERS_SHARES = ("5%", "10%", "25%", "100%")


class Score(NamedTuple):
    size: int
    photos: float
    scene: float


class Judge:
    """The independent renderer, on files as splat-transform decodes them."""

    def __init__(self, name: str, scratch: Path) -> None:
        self.folder, self._scratch = outside.SHARED / "trained" / name, scratch
        self._tool = tool = outside.shared_tool("trained")
        self._scene, self._held = tool.scene(self.folder), [*tool.views(self.folder / "held-out")]
        self._truth = self._pictures(self._scene)
        self.own_psnr = _psnr(self._truth, [view[3] for view in self._held])

    def unpack(self) -> Path:
        self._tool.judge.save(path := self._scratch / f"{self.folder.name}.ply", self._scene)
        return path

    def score(self, file: Path) -> Score:
        pictures = self._pictures(self._decoded(file))
        photos = _psnr(pictures, [view[3] for view in self._held])
        return Score(file.stat().st_size, photos, _psnr(pictures, self._truth))

    def a_step_aside(self, *files: Path) -> list[float]:
        """Against the scene, from the cameras moved right by a tenth of their spread."""
        eyes = np.array([view[1] for view in self._held])
        step = 0.1 * np.linalg.norm(eyes - eyes.mean(0), axis=1).max()
        truth = self._pictures(self._scene, step)
        return [_psnr(self._pictures(self._decoded(file), step), truth) for file in files]

    def _decoded(self, file: Path) -> dict[str, Any]:
        command = splat_transform("-w", file, decoded := self._scratch / "decoded.ply")
        if command is None:
            raise RuntimeError("PSNR needs splat-transform: run `npm install` in tests/peers")
        subprocess.run(command, check=True, capture_output=True)
        return dict(self._tool.judge.load(decoded))

    def _pictures(self, scene: dict[str, Any], step: float = 0) -> list[Any]:
        covariances = self._tool.judge.covariance(scene)
        return [
            self._tool.render(
                scene, covariances, turn, eye + step * turn[0], lens, *photo.shape[:2]
            )
            for turn, eye, lens, photo in self._held
        ]


def _psnr(first: list[Any], second: list[Any]) -> float:
    errors = [np.mean((a - b) ** 2) for a, b in zip(first, second, strict=True)]
    return float(np.mean(-10 * np.log10(np.maximum(errors, 1e-12))))


def run(bench: Bench) -> None:
    curves: dict[str, dict[str, list[tuple[int, float]]]] = {}
    own_psnrs = {}
    for name in "fox", "building":
        judge = Judge(name, bench.scratch)
        source, own_psnrs[name] = judge.unpack(), judge.own_psnr
        print(f"\n{name}: {source.stat().st_size:,} bytes, {judge.own_psnr:.2f} dB against photos")
        for series, score in (*_ours(bench, judge, source), *_peers(bench, judge, source)):
            curves.setdefault(name, {}).setdefault(series, []).append((score.size, score.photos))
    bench.scenes.mkdir(exist_ok=True)
    plot_bytes_against_psnr(curves, own_psnrs, path := bench.scenes / "bytes-psnr.svg")
    print(f"\nthe plot is {path}")


def _shown(series: str, flags: str, score: Score, seconds: float) -> tuple[str, Score]:
    figures = f"{score.photos:.2f} dB against photos, {score.scene:.2f} against the scene"
    print(f"  {series} {flags}: {score.size:,} bytes, {figures}, {seconds:.1f} s", flush=True)
    return series, score


def _ours(bench: Bench, judge: Judge, source: Path) -> Iterator[tuple[str, Score]]:
    cameras, report = ("--seen-from", judge.folder / "capture"), bench.scratch / "report.json"

    def convert(series: str, suffix: str, part: int | None, *flags: object) -> tuple[Score, float]:
        output = bench.scratch / f"ours.{suffix}"
        target = ("--target-size", source.stat().st_size // part) if part else ()
        command = ours(source, output, *target, *flags, "--report", report, "--force")
        seconds = bench.run(command, output, 1).seconds
        found.append(_shown(series, f"1/{part}" if part else "", judge.score(output), seconds))
        score = found[-1][1]
        if part == 100 and suffix == "sog":
            print(f"  {judge.a_step_aside(output)[0]:.2f} dB against the scene, a step aside")
        if part:
            gap = abs(json.loads(report.read_bytes())["details"]["target"]["psnr"] - score.scene)
            bench.target("dB from what it reported", gap, at_most=1.5 if flags else 3)
        return score, seconds

    found: list[tuple[str, Score]] = []
    for part, most in _MOST_LOSS.items():
        score, seconds = convert("SOG, --target-size --seen-from", "sog", part, *cameras)
        bench.target("dB lost against the photos", judge.own_psnr - score.photos, at_most=most)
        if source.stem == "fox":
            bench.target("seconds", seconds, at_most=180)
    score, _ = convert("SOG, --target-size", "sog", 100)
    if source.stem == "fox":
        bench.target("dB lost against the photos", judge.own_psnr - score.photos, at_most=1.2)
    else:  # Foliage makes its PSNR against the photos insensitive.
        bench.target("dB against the scene", score.scene, at_least=30.5)
    convert("SPZ, --target-size --seen-from", "spz", 100, *cameras)
    convert("SOG, default", "sog", None)
    convert("SOG, --seen-from", "sog", None, *cameras)
    return iter(found)


def _peers(bench: Bench, judge: Judge, source: Path) -> Iterator[tuple[str, Score]]:
    """With its SH, splat-transform's SOG takes hours on a CPU, so that one goes without."""
    for share in _PEERS_SHARES:
        fewer = source if share == "100%" else bench.scratch / "fewer.ply"
        if fewer != source and (
            command := splat_transform(*_CPU, source, "--decimate-adaptive", share, fewer)
        ):
            bench.run(command, fewer, 1)
        for series, suffix, flags in ("SPZ", "spz", ()), ("SOG without SH", "sog", ("-H", 0)):
            output = bench.scratch / f"theirs.{suffix}"
            if command := splat_transform(*_CPU, fewer, *flags, output):
                seconds = bench.run(command, output, 1).seconds
                yield _shown(f"splat-transform, {series}", share, judge.score(output), seconds)
