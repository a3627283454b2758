"""Steps through a binary file's records, and a text file's lines, naming the place of a fault."""

import re
import struct
from collections.abc import Iterator
from typing import Any

from convertkit import InputError, Report
from convertkit.plugin import Source

_STATED_COUNT = re.compile(r"# Number of \w+: (\d{1,20})")


class BinaryRecords:
    """A file of a 64-bit count and then that many records of at least `smallest` bytes."""

    def __init__(self, source: Source, smallest: int) -> None:
        self.source = source
        self.count = record_count(source, smallest)
        self.data = source.buffer()
        self.offset = 8

    def skip(self, size: int, what: str) -> int:
        """Pass over `size` bytes, and give the offset of the first."""
        start, self.offset = self.offset, self.offset + size
        self.source.require(self.offset, what)
        return start

    def take(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout), what))

    def finish(self, report: Report) -> None:
        message = f"bytes after the last record of {self.source.basename}"
        report.add("dropped", "extras", message, len(self.data) - self.offset)


def record_count(source: Source, smallest: int) -> int:
    count = int.from_bytes(source.read_exactly(0, 8, "the count of records"), "little")
    source.require(8 + count * smallest, f"its {count:,} records")
    return count


class TextLines:
    """The lines that are neither blank nor comments, stripped, each with its number."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._stated: int | None = None

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with self.source.open_text("surrogateescape") as file:
            for number, line in enumerate(map(str.strip, file), 1):
                if "\0" in line:
                    raise self.fault(number, "holds a zero byte; save the file as UTF-8 text")
                if not line.startswith("#"):
                    if line:
                        yield number, line
                elif stated := _STATED_COUNT.match(line):
                    self._stated = int(stated[1])

    def fault(self, number: int, cause: str) -> InputError:
        return InputError(f"line {number:,} {cause}", self.source.name)

    def finish(self, count: int, report: Report) -> None:
        """Compares the count in the header comment with the records that were found.

        That comment is the only sign of a file that was cut between two lines. It is also wrong
        after any edit by hand, so a difference is not an error.
        """
        if self._stated is not None and count < self._stated:
            message = (
                f"{self.source.basename} has {count:,} records, but its comment says "
                f"{self._stated:,}; unless it was edited, the copy is incomplete"
            )
            report.add("warning", "extras", message)
