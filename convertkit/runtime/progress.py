"""Tells whoever is watching how far a job has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import Protocol


class Progress(Protocol):
    def __call__(self, label: str, done: int, total: int) -> None:
        """Called as a step starts (`done` is 0), advances and ends (`done` is `total`).

        A `total` of 0 marks a remark that is not a step.
        """


# The outermost task holds the lock, so that tasks nested in it are not shown.
_watcher: ContextVar[tuple[Progress, Lock] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(progress: Progress | None) -> Iterator[None]:
    token = _watcher.set(None if progress is None else (progress, Lock()))
    try:
        yield
    finally:
        _watcher.reset(token)


def remark(message: str) -> None:
    if watcher := _watcher.get():
        watcher[0](message, 0, 0)


def explain_delay(message: str) -> None:
    """As `remark`, for a long wait that the caller cannot have expected.

    A script that passed no `progress` would seem to hang. So if a person is at the terminal, the
    message goes once to the "convertkit" logger, which by default writes it to stderr.
    """
    if _watcher.get():
        remark(message)
    elif sys.stderr and sys.stderr.isatty():
        _log_once(message)


@cache
def _log_once(message: str) -> None:
    import logging
    import multiprocessing

    if multiprocessing.parent_process() is None:  # Otherwise each worker of a batch would say it.
        logging.getLogger("convertkit").warning("convertkit: %s", message)


@contextmanager
def task(label: str, total: int = 1) -> Iterator[Callable[[int], None]]:
    """Show a step of `total` units; call the result with the units that were just finished."""
    watcher = _watcher.get()
    if watcher is None or total == 0 or not watcher[1].acquire(blocking=False):
        yield lambda _units: None
        return
    progress, shown = watcher
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        if done < total:
            progress(label, done, total)

    try:
        progress(label, 0, total)
        yield advance
        progress(label, total, total)
    finally:
        shown.release()
