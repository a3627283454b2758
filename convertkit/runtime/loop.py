"""One loop over items on several threads, which shares its cores with the loops nested in it.

An executor cannot do that: a worker that waits for its own tasks may wait for ever.
"""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from threading import Condition, Semaphore, Thread
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cores(NamedTuple):
    threads: int
    idle: Semaphore


workers_cores: ContextVar[Cores | None] = ContextVar("workers_cores", default=None)
"""Inside a worker: the cores that the outermost loop was given."""


class Loop(Generic[Item, Result]):
    def __init__(
        self, work: Callable[[Item], Result], items: Sequence[Item], threads: int, batch: int = 1
    ) -> None:
        """The caller is woken once for each `batch` of results, as each wake takes the GIL."""
        outer = workers_cores.get()
        self._cores = outer or Cores(threads, Semaphore(threads))
        # The caller of a nested loop has one of the cores, so it works too.
        self._caller_works = outer is not None
        self._work, self._items = work, items
        self._context = copy_context()
        self._context.run(workers_cores.set, self._cores)
        self._changed = Condition()
        self._workers: list[Thread] = []
        self._outcomes: dict[int, tuple[Result] | BaseException] = {}
        self._started, self._awaited, self._end = 0, 0, len(items)
        self._batch, self._waking = batch, 0

    def results(self) -> Iterator[Result]:
        """In order. No worker outlives the iterator."""
        try:
            for _ in range(len(self._items)):
                self._hire()
                yield self._next_result()
        finally:
            with self._changed:
                self._end = 0
                self._changed.notify_all()
            for worker in self._workers:
                worker.join()

    def _hire(self) -> None:
        wanted = self._end - self._started - self._caller_works
        while wanted > 0 and self._cores.idle.acquire(blocking=False):
            # A daemon, or an iterator that is dropped halfway would keep the process alive.
            worker = Thread(target=self._serve, daemon=True)
            worker.start()
            self._workers.append(worker)
            wanted -= 1

    def _next_result(self) -> Result:
        while True:
            with self._changed:
                if self._awaited in self._outcomes:
                    outcome = self._outcomes.pop(self._awaited)
                    self._awaited += 1
                    self._changed.notify()
                    break
                index = self._claim() if self._caller_works else None
                if index is None:
                    last = max(self._awaited, min(self._awaited + self._batch, self._end) - 1)
                    self._waking = self._awaited if last in self._outcomes else last
                    self._changed.wait()
                    continue
            self._run(index)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome[0]

    def _serve(self) -> None:
        try:
            while (index := self._claim_when_due()) is not None:
                self._run(index)
        finally:
            self._cores.idle.release()

    def _claim_when_due(self) -> int | None:
        with self._changed:
            while (index := self._claim()) is None and self._started < self._end:
                self._changed.wait()
            if self._started >= self._end:
                self._changed.notify_all()  # The other workers may give up their cores.
            return index

    def _claim(self) -> int | None:
        """Work only a few items ahead of the caller, so that memory stays bounded."""
        ahead = 2 * self._cores.threads + self._batch - 1
        if self._started >= min(self._end, self._awaited + ahead):
            return None
        self._started += 1
        return self._started - 1

    def _run(self, index: int) -> None:
        outcome: tuple[Result] | BaseException
        try:
            outcome = (self._context.copy().run(self._work, self._items[index]),)
        except BaseException as error:
            outcome = error
        with self._changed:
            self._outcomes[index] = outcome
            if isinstance(outcome, BaseException):
                self._end = 0
            if index == self._waking or not self._end:
                self._changed.notify_all()
