"""Shows many refits as one step of progress, so that the time left is that of the whole job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context

from convertkit.runtime.progress import remark, task, watched_by

_UNITS = 1000
_LAST = 0.1
"""Work that was not foreseen fills no more than the rest of the bar, ever more slowly."""


class Meter:
    """Work is counted in the seconds of `drawing_seconds`."""

    def __init__(self) -> None:
        self._advance: Callable[[int], None] = lambda _units: None
        self._share = self._left = self._least_left = 0.0

    @contextmanager
    def showing(self, label: str, expected: float) -> Iterator[None]:
        with task(label, _UNITS) as self._advance:
            self._share = 0
            self.expect(expected)
            try:
                yield
            finally:
                self._advance = lambda _units: None

    def expect(self, work: float) -> None:
        """Say how much is still to come."""
        self._left, self._least_left = work, _LAST * work

    def add(self, work: float) -> None:
        before = int(self._share * _UNITS)
        self._left = max(self._left - work, self._least_left)
        self._share += (1 - self._share) * work / (work + self._left + 1e-9)
        if units := int(self._share * _UNITS) - before:
            self._advance(units)

    @contextmanager
    def following(self, work: float) -> Iterator[None]:
        """Count the one step of progress that is made inside as this much work."""
        outside, counted = copy_context(), 0.0

        def watch(label: str, done: int, total: int) -> None:
            nonlocal counted
            if not total:
                outside.copy().run(remark, label)
            elif done / total > counted:
                self.add(work * (done / total - counted))
                counted = done / total

        with watched_by(watch):
            yield
