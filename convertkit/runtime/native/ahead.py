"""Has a second process compile the kernels that a job will probably need next.

numba compiles on one core, one kernel at a time. A job imports its modules before it runs them, so
the kernels in the modules that are loaded are a good guess at what it will need. The two processes
share only the cache. The job never waits for the other, which therefore can fail without harm.
"""

import os
import sys
from contextlib import suppress
from typing import Any

_allowed_in: int | None = None
"""The id of the process that may start one. A worker that is forked from it may not."""
_process: Any = None
_offered: set[str] = set()


def allow() -> None:
    """For the command alone: in a program that embeds Python, `sys.executable` may be anything."""
    global _allowed_in
    _allowed_in = os.getpid()


def start(current: str) -> None:
    """Call this when the kernel named `current` has to be compiled."""
    global _process
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if _allowed_in != os.getpid() or cores < 2 or (_process and _process.poll() is None):
        return
    modules = [
        name
        for name, module in sys.modules.copy().items()
        if name.startswith("convertkit") and name not in _offered and "kernel" in dir(module)
    ]
    if modules:
        from subprocess import DEVNULL, PIPE, Popen

        _offered.update(modules)
        # -P keeps the user's working folder off the module path.
        command = [sys.executable, "-P", "-m", "convertkit.runtime.native.ahead_process"]
        with suppress(OSError):
            _process = Popen(
                [*command, current, *modules], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL
            )
