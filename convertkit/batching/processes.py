"""Runs tasks in processes on this machine. Each has one task at a time, so a death names its file.

A library's pool cannot take this one's place. We tried concurrent.futures (Python 3.11), loky 3.7
and pebble 5.2. None can start inside a Dask worker, which is a daemonic process, and with each the
workers ran on after their parent was killed. Under concurrent.futures and pebble, a script that
lacks a `__main__` guard fails; under loky, one death fails the tasks of the other workers too.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from queue import SimpleQueue
from threading import Event, Lock
from typing import Any

from convertkit.batching.conversion import clear_leftovers
from convertkit.batching.tasks import BatchResult, Task
from convertkit.runtime import blas
from convertkit.storage.stopping import before_stopping

_SECONDS_TO_LEAVE = 0.6


def run_here(tasks: list[Task], cores: int) -> Generator[BatchResult, None, None]:
    """Results as they come. The workers' threads add up to at most `cores`."""
    workers = [Worker() for _ in tasks[:cores]]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(task: Task) -> BatchResult:
        worker = idle.get()
        try:
            return worker.run(task, cores // len(workers))
        except WorkerDiedError as death:
            return task.failed(death)
        finally:
            idle.put(worker)

    with before_stopping(lambda: dismiss(workers)), ThreadPoolExecutor(len(workers)) as pool:
        try:
            for future in as_completed([pool.submit(run, task) for task in tasks]):
                if isinstance(future.exception(), CancelledError):
                    Event().wait()  # The process is stopping, and these results are not failures.
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            dismiss(workers)


class WorkerDiedError(Exception):
    """The process ended in the middle of a task."""


class Worker:
    """A process that is started when it is first needed, and again after it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = False
        self._lock = Lock()

    def run(self, task: Task, threads: int) -> BatchResult:
        message = pickle.dumps((task, threads, _fsspec_settings() if task.has_url else {}))
        with self._lock:
            if self._dismissed:
                raise CancelledError
            try:
                if self._process is None or self._process.poll() is not None:
                    self._process = _start()
            except OSError as error:
                return task.failed(f"no worker could be started: {error}")
            process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(message)
            process.stdin.flush()
            result: BatchResult = pickle.load(process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            with suppress(OSError):
                process.stdin.close()  # One that lives on, but talks nonsense, now ends.
            status = process.wait()
            clear_leftovers(task)
            if self._dismissed:
                raise CancelledError from error
            raise WorkerDiedError(_cause_of_death(status)) from error
        return result

    def ask_to_leave(self) -> None:
        with self._lock, suppress(OSError):
            self._dismissed = True
            if self._process and self._process.stdin:
                self._process.stdin.close()

    def kill_at(self, deadline: float) -> None:
        if self._process:
            try:
                self._process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                self._process.kill()


def dismiss(workers: list[Worker]) -> None:
    """End the processes, after a moment in which they remove what they have half written."""
    for worker in workers:
        worker.ask_to_leave()
    deadline = time.monotonic() + _SECONDS_TO_LEAVE
    for worker in workers:
        worker.kill_at(deadline)


def _fsspec_settings() -> dict[str, Any]:
    """Credentials that a script put in fsspec's configuration, which no environment would carry."""
    return dict(getattr(sys.modules.get("fsspec.config"), "conf", {}))


def _start() -> "subprocess.Popen[bytes]":
    # Ctrl-C must reach the parent alone, which then dismisses its workers.
    own_group: dict[str, Any]
    if sys.platform == "win32":
        own_group = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    else:
        own_group = {"start_new_session": True}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "convertkit.batching.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # With the caller's module path, the worker finds the same convertkit and the same plugins.
        env={**os.environ, **blas.ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
        **own_group,
    )


def _cause_of_death(status: int) -> str:
    if sys.platform == "win32" or status >= 0:
        return f"its worker died with status {status if status < 256 else hex(status)}"
    hint = ", perhaps for lack of memory; try fewer --threads" * (-status == signal.SIGKILL)
    return f"its worker died ({signal.strsignal(-status)}){hint}"
