"""A seekable stream over anything that can be read by offset."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO

_FIRST_WINDOW = 4096
_LARGEST_WINDOW = 16 << 20


def ranged_stream(read: Callable[[int, int], bytes], size: int) -> BinaryIO:
    """A stream of `size` bytes, which `read(offset, length)` supplies."""
    return io.BufferedReader(_Windows(read, size), _FIRST_WINDOW)


class _Windows(io.RawIOBase):
    """Reads further ahead the longer reading goes straight on, so a scan takes few requests."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read = read
        self._size = size
        self._position = self._start = 0
        self._window = memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("cannot seek to before the start")
        self._position = position
        return position

    def readinto(self, target: Any) -> int:
        if self._position >= self._size:
            return 0
        end = self._start + len(self._window)
        if not self._start <= self._position < end:
            ahead = 4 * len(self._window) if self._position == end else 0
            length = min(max(len(target), ahead, _FIRST_WINDOW), _LARGEST_WINDOW)
            self._start, self._window = (
                self._position,
                memoryview(self._read(self._position, length)),
            )
        part = self._window[self._position - self._start :][: len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)
