"""Times a whole process, and watches its private memory (Linux)."""

import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Measurement:
    seconds: float
    private_bytes: int
    """The peak of anonymous resident memory, children included; mapped files are not counted."""
    printed: str


def _private_bytes(pid: int | str) -> int:
    total = 0
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        total = 1024 * int(status.split("RssAnon:")[1].split()[0])
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(map(_private_bytes, listing.read_text().split()))
    return total


def measure(command: list[str]) -> Measurement:
    peak = 0
    ended = threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while not ended.wait(_POLL_SECONDS):
            peak = max(peak, _private_bytes(pid))

    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        log.seek(0)
        printed = log.read()
    if status:
        raise RuntimeError(f"{' '.join(command)} exited with {status}:\n{printed[-2000:]}")
    return Measurement(seconds, peak, printed)
