"""The command as a process: how it starts, answers signals and ends."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from typing import NoReturn

from convertkit.runtime import blas
from convertkit.runtime.native import ahead
from convertkit.storage.stopping import start_job, stop, stop_signals


def run() -> NoReturn:
    """The entry point."""
    blas.start_no_threads()
    # Importing numpy and numba makes many objects but no garbage, so collecting then is wasted.
    gc.set_threshold(200_000)
    ahead.allow()
    # Pillow warns of large images, but our readers check their size against the limits themselves.
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")
    # A redirect on Windows has a legacy code page, which lacks characters such as σ.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in stop_signals():
        signal.signal(number, lambda number, _frame: stop(128 + number))
    status = [1]
    from convertkit.cli.app import main

    def work() -> None:
        try:
            status[0] = main()
            sys.stdout.flush()
        except BrokenPipeError:
            pass  # as under `| head`
        except Exception:
            sys.excepthook(*sys.exc_info())

    job = start_job(work)
    while job.is_alive():
        job.join(0.1)  # The timeout lets a signal that another thread received be handled.
    _exit_quickly(status[0])


def _exit_quickly(status: int) -> NoReturn:
    """As `sys.exit`, but without freeing each object and module, which the system does at once."""
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            sys.exit(status)  # Only the usual way out knows how to end an idle pool of threads.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(status)
