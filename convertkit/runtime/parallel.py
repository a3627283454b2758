"""Ordered work on threads. Results never depend on how many threads there are."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from convertkit.errors import UsageError
from convertkit.runtime import blas
from convertkit.runtime.loop import Item, Loop, Result, workers_cores
from convertkit.runtime.progress import task

BLOCK_ROWS = 16_384
"""Rows at a time: enough to hide Python's overhead, few enough to stay in a core's cache."""

NARROW_ROWS = 8 * BLOCK_ROWS
"""Rows at a time when a row has few values. With less work per call, threads wait for the GIL."""

_PROGRESS_STEPS = 25
_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The threads that the calling code may use: 1 inside a worker."""
    if workers_cores.get():
        return 1
    if threads := _threads.get():
        return threads
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Run a job on this many threads of our own, or by default on one for each core."""
    if threads is not None and threads < 1:
        raise UsageError(f"threads must be at least 1, not {threads}")
    token, outer = _threads.set(threads), workers_cores.set(None)
    try:
        # NaN and infinity are data here: they are counted in the report, not warned about.
        with blas.held(), np.errstate(all="ignore"):
            yield
    finally:
        _threads.reset(token)
        workers_cores.reset(outer)


def blocks(count: int, size: int | None = None) -> list[slice]:
    """Cut `count` rows into slices of `size` (by default `BLOCK_ROWS`)."""
    size = size or BLOCK_ROWS
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def thread_map(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in order, working only a few items ahead so that memory stays bounded.

    A loop inside `work` uses the cores that this one leaves idle. A `label` shows the loop as a
    step of the job's progress.
    """
    return _mapped(work, items, label, batch=1)


def _mapped(
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None, batch: int
) -> Iterator[Result]:
    threads = thread_count()
    is_shared = len(items) > 1 and (threads > 1 or workers_cores.get())
    results = Loop(work, items, threads, batch).results() if is_shared else map(work, items)
    with task(label or "", len(items) if label else 0) as advance:
        for result in results:
            yield result
            advance(1)


def map_blocks(
    work: Callable[[slice], Result], count: int, label: str | None = None, size: int | None = None
) -> list[Result]:
    """Run `work` on every block of `count` rows, on all threads, and list what it returned."""
    parts = blocks(count, size)
    batch = len(parts) // (_PROGRESS_STEPS if label else 1) + 1
    return list(_mapped(work, parts, label, batch))
