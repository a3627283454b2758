"""The README's first command on a fresh clone, and the first runs from a wheel with kernels."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import measure
from benchmarks.sog_peers import LEICA

_ROOT = Path(__file__).parents[2]


def run(bench: Bench) -> None:
    print("\nthe README's first command, on a clone of HEAD, with empty caches", flush=True)
    seconds = [_first_command(bench.scratch) for _ in range(bench.runs)]
    print("  " + ", ".join(f"{each:.1f} s" for each in seconds))
    bench.target("seconds, at worst", max(seconds), at_most=35)
    _first_runs(bench, _install_wheel(bench.scratch))


def _first_command(scratch: Path) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        clone = Path(folder, "clone")
        subprocess.run(["git", "clone", "-q", _ROOT, clone], check=True)
        command = re.findall(r"```sh\n(.*?)```", (clone / "README.md").read_text("utf-8"), re.S)[0]
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        # XDG_CACHE_HOME moves both pip's cache and the kernels', unless these name other places.
        caches = ["-u", "NUMBA_CACHE_DIR", "-u", "PIP_CACHE_DIR", f"XDG_CACHE_HOME={folder}/cache"]
        shell = ["taskset", "-c", cores, "bash", "-ec", command]
        return measure(["env", "-C", str(clone), *caches, *shell]).seconds


def _install_wheel(folder: Path) -> Path:
    """Build a wheel with kernels, and install it with bytecode as pip does. Gives the command."""
    uv, python = Path(sys.executable).with_name("uv"), folder / "venv/bin/python"
    build = [uv, "build", "-q", "--wheel", "--out-dir", folder, _ROOT]
    subprocess.run(build, check=True, env=os.environ | {"HATCH_BUILD_HOOKS_ENABLE": "1"})
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder / "venv"], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python]
    subprocess.run(
        [*install, "-c", "constraints.txt", *folder.glob("*.whl")], check=True, cwd=_ROOT
    )
    return python.with_name("convertkit")


def _first_runs(bench: Bench, program: Path) -> None:
    cache = bench.scratch / "cache"
    start = ["env", f"NUMBA_CACHE_DIR={cache}", str(program)]
    for source, name in ((LEICA, "a.sog"), (LEICA, "a.png"), ("plant-clean", "a.splat4d")):
        output = bench.scratch / name
        command = [*start, str(bench.scene(source)), str(output)]
        runs = {"first run": (command, output), "second run": (command, output)}
        first, second = bench.race(f"from a wheel, to {output.suffix}", runs, runs=1).values()
        bench.target("seconds more", first.seconds - second.seconds, at_most=0.3)
    bench.target("files cached", len(list(cache.rglob("*"))), at_most=0)
