"""Runs numbered trials in a child process, under bounds that the kernel enforces (Linux)."""

import multiprocessing
import resource
import signal
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

from convertkit import ConvertkitError, PluginError
from convertkit.runtime import memory

_FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Bounds:
    cpu_seconds: float = 5
    bytes: int = 10**9
    """Of private memory, the interpreter and its libraries included."""
    seconds: float = 600
    """For a trial that waits without working. Long, since the machine may be busy."""


@dataclass(frozen=True)
class Outcome:
    number: int
    verdict: str
    """"valid", "refused" or "failed"."""
    cpu_seconds: float = 0
    resident_bytes: int = 0
    """The most that the process has held so far."""
    cause: str = ""
    detail: str = ""


def is_refusal(error):
    """Whether it is an error that we raise on purpose. Running out of memory is not one."""
    if not isinstance(error, ConvertkitError) or isinstance(error, PluginError):
        return False
    return not isinstance(_first_cause(error), MemoryError)


def _first_cause(error):
    return _first_cause(error.__cause__) if error.__cause__ else error


def run_trials(trial, numbers, bounds):
    """An outcome for each of a range. `trial(number)` says whether its input was accepted."""
    while numbers:
        receiver, sender = _FORK.Pipe(duplex=False)
        child = _FORK.Process(target=_serve, args=[trial, numbers, bounds, sender], daemon=True)
        child.start()
        sender.close()
        with receiver:
            try:
                while numbers:
                    yield receiver.recv()
                    numbers = numbers[1:]
            except EOFError:
                child.join()
                yield Outcome(numbers[0], "failed", cause=_death(child.exitcode, bounds))
                numbers = numbers[1:]
        child.join()


def _death(status, bounds):
    return {
        -signal.SIGPROF: f"took over {bounds.cpu_seconds:g} s of CPU time",
        -signal.SIGALRM: f"hung for {bounds.seconds:g} s",
    }.get(status, f"ended the process with status {status}")


def _serve(trial, numbers, bounds, sender):
    resource.setrlimit(resource.RLIMIT_DATA, (bounds.bytes, bounds.bytes))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    memory.RAM_BUDGET = sys.maxsize  # Or large arrays would go to files, which are not counted.
    # Left to their default, these signals end a process even inside compiled code.
    for alarm in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(alarm, signal.SIG_DFL)
    for number in numbers:
        signal.setitimer(signal.ITIMER_PROF, bounds.cpu_seconds)
        signal.setitimer(signal.ITIMER_REAL, bounds.seconds)
        started, cause, detail = time.process_time(), "", ""
        try:
            verdict = "valid" if trial(number) else "refused"
        except Exception as error:
            verdict, (cause, detail) = "failed", _described(error)
        resident = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        sender.send(
            Outcome(number, verdict, time.process_time() - started, resident, cause, detail)
        )


def _described(error):
    """The kind of exception and the last line of ours that it passed; then its text."""
    while isinstance(error, ConvertkitError) and error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    ours = [
        each
        for each in frames
        if {"convertkit", "convertkit_plugins"} & {*Path(each.filename).parts[-3:]}
    ]
    last = (ours or frames)[-1]
    place = "/".join(Path(last.filename).parts[-2:])
    return f"{type(error).__name__} at {place}:{last.lineno}", ascii(str(error))[:200]
