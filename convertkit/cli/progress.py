"""Progress on stderr: bars on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_BETWEEN_LINES = 5.0


class Lines:
    def __init__(self) -> None:
        self._remarks: set[str] = set()
        self._started = self._shown = 0.0

    def __call__(self, label: str, done: int, total: int) -> None:
        if total:
            self._step(label, done, total)
        elif label not in self._remarks:
            self._remarks.add(label)
            self._say(label)

    def _say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def _step(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0:
            self._started = self._shown = now
            self._say(label)
        elif done < total and now - self._shown > _SECONDS_BETWEEN_LINES:
            self._shown = now
            left = (now - self._started) * (total - done) / done
            self._say(f"{label}: {done / total:.0%}, {left:.0f} s left")

    def close(self) -> None:
        pass


class Bars(Lines):
    _bar: Any = None

    def _say(self, line: str) -> None:
        if self._bar is None:
            super()._say(line)
        else:
            self._bar.write(line, file=sys.stderr)

    def _step(self, label: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None or done == 0:
            self.close()
            layout = "{desc}: {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
            self._bar = tqdm(desc=label, total=total, leave=False, bar_format=layout)
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        bar, self._bar = self._bar, None
        if bar is not None:
            bar.close()


class _Silent(Lines):
    """For `--quiet`. With no display at all, the library would announce a long wait by itself."""

    def __call__(self, label: str, done: int, total: int) -> None:
        pass


@contextmanager
def showing_progress(quiet: bool) -> Iterator[Lines]:
    display = _Silent() if quiet else Bars() if sys.stderr.isatty() else Lines()
    try:
        yield display
    finally:
        display.close()
