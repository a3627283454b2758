"""What a suite works with: scenes, contenders, races and targets."""

import importlib.util
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.measure import measure
from tests.support import outside

Command = list[str]
TRAINED = ("fox.ply", "building.ply")
"""Scenes trained from real photos. The top band of robot-1m's SH is noise, and theirs is not."""


def ours(*arguments: object) -> Command:
    return [str(Path(sys.executable).with_name("convertkit")), *map(str, arguments)]


def splat_transform(*arguments: object) -> Command | None:
    """None, like every peer's command, if it is not installed."""
    start = outside.splat_transform_command()
    return start and [*start, *map(str, arguments)]


def copy(source: Path, target: Path) -> tuple[Command, Path]:
    """A contender that shows the floor of any conversion: the time to copy the larger file."""
    return ["cp", "--reflink=never", str(source), str(target)], target


def python_peer(module: str, code: str, *arguments: object) -> Command | None:
    """Run `code` with `module` imported, and `arguments` in `args`."""
    if importlib.util.find_spec(module) is None:
        return None
    program = f"import sys, {module}; args = sys.argv[1:]\n{code}"
    return [sys.executable, "-c", program, *map(str, arguments)]


def gaussforge(source: Path, target: Path, source_format: str, format: str) -> Command | None:
    code = (
        "data = gaussforge.GaussForge().convert(open(args[0], 'rb').read(), *args[2:])['data']\n"
        "open(args[1], 'wb').write(data)"
    )
    return python_peer("gaussforge", code, source, target, source_format, format)


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    """Peak private memory."""
    size: int
    """Bytes of output."""
    printed: str


def size_of(path: Path | None) -> int:
    if path is None:
        return 0
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


@dataclass
class Bench:
    scenes: Path
    scratch: Path
    runs: int
    inputs: list[Path]
    """PLY files of the user's own, to use in place of the usual ones."""
    missed: list[str] = field(default_factory=list)

    def scene(self, name: str) -> Path:
        """A path in shared/data, or a scene that is built on first use, such as "robot-1m.ply"."""
        if "/" in name:
            return outside.SHARED / "data" / name
        if not (self.scenes / name).exists():
            tools, stem = outside.SHARED / "tools", Path(name).stem
            self.scenes.mkdir(exist_ok=True)
            if name in TRAINED:
                folder = outside.SHARED / "trained" / stem
                maker = [tools / "trained.py", folder, "unpack", self.scenes / name]
            else:
                maker = [tools / "make_scenes.py", self.scenes, stem]
            subprocess.run([sys.executable, *maker], check=True)
        return self.scenes / name

    def plys(self, *names: str) -> list[Path]:
        """The user's inputs if there are any, else these scenes."""
        return self.inputs or [self.scene(name) for name in names]

    def run(self, command: Command, output: Path | None = None, runs: int | None = None) -> Result:
        """The fastest of several runs, each onto a fresh output."""
        measurements = []
        for _ in range(runs or self.runs):
            if output and output.is_dir():
                shutil.rmtree(output)
            elif output:
                output.unlink(missing_ok=True)
            os.sync()  # Or this run would pay for writing back the last one's output.
            measurements.append(measure(command))
        best = min(measurements, key=lambda each: each.seconds)
        return Result(best.seconds, best.private_bytes / 1e6, size_of(output), best.printed)

    def race(
        self,
        title: str,
        contenders: dict[str, tuple[Command | None, Path | None]],
        runs: int | None = None,
    ) -> dict[str, Result]:
        """Run each (command, output), and print a row with its ratios to the first, ours.

        The contenders take turns, so that a drift in the machine's speed affects them alike.
        """
        print(f"\n{title}", flush=True)
        results: dict[str, Result] = {}
        for _ in range(runs or self.runs):
            for name, (command, output) in contenders.items():
                if command is not None:
                    result = self.run(command, output, 1)
                    results[name] = min(results.get(name, result), result, key=lambda r: r.seconds)
        for name in contenders:
            if (result := results.get(name)) is None:
                print(f"  {name:<28}not installed")
                continue
            first = next(iter(results.values()))
            row = f"  {name:<28}{result.seconds:8.2f} s {result.megabytes:7.0f} MB"
            row += f" {result.size:14,} bytes" if result.size else ""
            if result is not first:
                row += f"   {result.seconds / first.seconds:.2f}× our time"
                row += f", {result.size / first.size:.3f}× our bytes" if first.size else ""
            print(row, flush=True)
        return results

    def target(
        self,
        what: str,
        value: float,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """Print a figure beside its goal. A miss makes the run exit with 1."""
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        goals = (("at least", at_least), ("at most", at_most))
        goal = ", ".join(f"{word} {bound:g}" for word, bound in goals if bound is not None)
        print(f"  {'met   ' if met else 'MISSED'} {what}: {value:.4g} ({goal})", flush=True)
        if not met:
            self.missed.append(what)

    def psnr(self, source: Path, *files: Path) -> list[float]:
        """Each file against a PLY, by the independent renderer, as splat-transform decodes it."""
        judge = outside.shared_tool("judge")
        clouds = []
        for file in files:
            decoded = self.scratch / f"decoded-{len(clouds)}.ply"
            command = splat_transform(file, decoded)
            if command is None:
                raise RuntimeError("PSNR needs splat-transform: run `npm install` in tests/peers")
            subprocess.run(command, check=True, capture_output=True)
            clouds.append(judge.load(decoded))
        return list(judge.psnr(judge.load(source), *clouds))
