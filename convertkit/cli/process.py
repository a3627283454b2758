"""The command as a process: how it starts, answers signals and ends."""

import gc
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from convertkit.cli.app import main
from convertkit.storage.staging import abandon_all

_STACK_BYTES = 16 << 20  # numba's compiler recurses deeply, and macOS gives threads very little


def run() -> NoReturn:
    """The entry point. The job runs on a thread, so Ctrl-C is heard during any compiled call."""
    # We bring our own threads; starting the BLAS's would only cost time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing numpy and numba makes many objects and no garbage.
    gc.set_threshold(200_000)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    status = [1]

    def work() -> None:
        try:
            status[0] = main()
            sys.stdout.flush()
        except BrokenPipeError:
            pass  # as under `| head`
        except Exception:
            traceback.print_exc()

    threading.stack_size(_STACK_BYTES)
    job = threading.Thread(target=work, daemon=True)
    job.start()
    threading.stack_size(0)
    while job.is_alive():
        job.join(0.1)  # The timeout lets a signal that another thread received be handled.
    # Tearing down the interpreter, numba above all, takes longer than a small conversion.
    gc.freeze()
    sys.exit(status[0])


def _stop(number: int, _frame: FrameType | None) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    abandon_all()
    with suppress(OSError):
        os.write(2, b"\nconvertkit: stopped; no output was left half written\n")
    os._exit(128 + number)
