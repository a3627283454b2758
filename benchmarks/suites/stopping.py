"""How soon a job answers Ctrl-C, at several points of its work."""

import signal
import subprocess
import time

from benchmarks.bench import Bench, Command, ours

_JOBS = {
    "a.sog": "robot-10m.ply",
    "a.glb": "robot-10m.ply",
    "a.mp4": "robot-1m.ply",
    "a.splat4d": "robot-1m.ply",
}


def run(bench: Bench) -> None:
    for name, scene in _JOBS.items():
        command = ours(bench.scene(scene), bench.scratch / name, "--force", "--quiet")
        slowest = max(_answer_time(command, delay) for delay in (0.3, 1, 2, 3.5, 12))
        bench.target(f"{scene} to {name}: seconds at worst", slowest, at_most=1)


def _answer_time(command: Command, delay: float) -> float:
    """0 if the job was done by then."""
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            process.wait(delay)
        except subprocess.TimeoutExpired:
            started = time.perf_counter()
            process.send_signal(signal.SIGINT)
            process.wait()
            return time.perf_counter() - started
    return 0
