"""The share of a job's processor time that more cores cannot shorten, from two py-spy profiles.

    python -m benchmarks.serial IN OUT [flags]

Time is serial if a thread spends it outside `thread_map`'s workers, or holding the GIL.
That is an upper bound, since one thread's serial work may run beside another's.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Command, ours

_SAMPLES_A_SECOND = 200
_WORKER = "(convertkit/runtime/loop.py)"
_PLUMBING = ("convertkit/runtime/", "convertkit/lazy.py")


class Stage(NamedTuple):
    """Shares of the whole job's processor time."""

    name: str
    whole: float
    alone: float
    """Outside the workers."""
    locked: float
    """In a worker, holding the GIL."""


def profile(command: Command) -> list[Stage]:
    """Run the command twice. A stage is the innermost module of ours that is not plumbing."""
    working, holding = _samples(command), _samples(command, "--gil")
    total = working.total()
    stages = [
        Stage(
            name,
            (working[name, True] + working[name, False]) / total,
            working[name, False] / total,
            holding[name, True] / total,
        )
        for name in {name for name, _ in working + holding}
    ]
    return sorted(stages, key=lambda stage: (-stage.alone - stage.locked, stage.name))


def show(stages: list[Stage], most: int = 12) -> float:
    """Print the stages with the most serial time, and return the job's serial share."""
    print(f"  {'':<52}{'of all':>8}{'alone':>8}{'GIL':>8}")
    whole = Stage("the job", *(sum(stage[column] for stage in stages) for column in (1, 2, 3)))
    for stage in (*stages[:most], whole):
        print(f"  {stage.name:<52}{stage.whole:8.1%}{stage.alone:8.1%}{stage.locked:8.1%}")
    return whole.alone + whole.locked


def _samples(command: Command, *flags: str) -> Counter[tuple[str, bool]]:
    """By stage, and by whether the thread is a worker."""
    spy = [str(Path(sys.executable).with_name("py-spy")), "record", "--format", "raw", *flags]
    spy += ["--nonblocking", "--nolineno", "--rate", str(_SAMPLES_A_SECOND)]
    samples: Counter[tuple[str, bool]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stacks")
        # py-spy's status does not tell how the job ended, but the job's own words do.
        ran = subprocess.run([*spy, "-o", path, "--", *command], capture_output=True, text=True)
        if "convertkit: error" in ran.stderr or "Traceback" in ran.stderr or not path.exists():
            raise RuntimeError(f"{' '.join(command)} failed:\n{ran.stderr[-2000:]}")
        for line in path.read_text().splitlines():
            stack, _, count = line.rpartition(" ")
            frames = stack.split(";")
            # py-spy calls a woken thread active while it still waits for a core.
            if not frames[-1].endswith("(threading.py)"):
                samples[_stage(frames), _is_worker(frames)] += int(count)
    return samples


def _is_worker(frames: list[str]) -> bool:
    ours = [frame for frame in frames if "(convertkit" in frame]
    return bool(ours) and ours[0].endswith(_WORKER)


def _stage(frames: list[str]) -> str:
    if any("<frozen importlib" in frame or frame.startswith("<module>") for frame in frames[1:]):
        return "imports"
    files = [frame.rpartition("(")[2].rstrip(")") for frame in frames]
    own = [file for file in files if file.startswith("convertkit")]
    return next((file for file in reversed(own) if not file.startswith(_PLUMBING)), "other")


if __name__ == "__main__":
    print(f"serial share: {show(profile(ours(*sys.argv[1:], '--force')), 20):.1%}")
