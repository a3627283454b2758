"""Turns the cells of a table into numbers, as any spreadsheet may have spelt them."""

import re
from collections import defaultdict
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit_plugins.csv.table import Batch, Table

EXACT_INTEGERS = 2.0**53
"""From here on, a float64 no longer holds every whole number."""
_LARGEST_FLOAT32 = 2.0**128 - 2.0**103  # Anything less still rounds to a finite one.
_INTEGER = re.compile(r"[-+]?[0-9]{1,400}")


class Numbers:
    """Converts one batch after another, and remembers what an array of float64 cannot show."""

    def __init__(self, table: Table) -> None:
        self._titles, self._required = table.titles, set(table.columns.required)
        self._decimal_marks: dict[str, int] = {}
        """For the point and the comma, a line on which a number uses it."""
        self.row_count = 0
        self.text_columns: set[int] = set()
        """The columns that have held something other than a number."""
        self.long_integers: defaultdict[int, dict[int, int]] = defaultdict(dict)
        """By extra column and then by row: the whole numbers too long for a float64."""
        self.overflows = 0
        """How many finite numbers are too large for the type of their column."""

    def convert(self, batch: Batch) -> NDArray[np.float64]:
        """(rows, titles). An empty cell of an extra column is NaN."""
        width = len(self._titles)
        if (floats := self._all_plain(batch.cells)) is None:
            floats = [
                self._number(cell.strip(), at % width, batch.lines[at // width])
                for at, cell in enumerate(batch.cells)
            ]
        numbers = np.fromiter(floats, np.float64, len(floats))
        for at in np.flatnonzero(np.abs(numbers) >= EXACT_INTEGERS).tolist():
            self._note_large(batch.cells[at].strip(), floats[at], *divmod(at, width))
        self.row_count += len(batch.lines)
        return numbers.reshape(-1, width)

    def _all_plain(self, cells: list[str]) -> list[float] | None:
        """The cells in one call, if all are plain numbers with the decimal mark of earlier ones."""
        text = "".join(cells)
        if any(mark in text and mark not in self._decimal_marks for mark in ".,"):
            return None
        if "," in text:
            cells = [cell.replace(",", ".") for cell in cells]
        with suppress(msgspec.ValidationError):
            return msgspec.convert(cells, list[float], strict=False)
        return None

    def _number(self, cell: str, column: int, line: int) -> float:
        try:
            number = float(cell.replace(",", ".").replace("−", "-").replace("_", "?"))
        except ValueError:
            if column in self._required:
                found = f"{cell!r:.40}, which is not a plain number" if cell else "empty"
                raise InputError(f"line {line:,}: {self._titles[column]} is {found}") from None
            if cell:
                self.text_columns.add(column)
            return np.nan
        for mark, other in (".,", ",."):
            if mark in cell:
                if other in self._decimal_marks:
                    raise InputError(
                        f"line {line:,}: {self._titles[column]} is {cell!r:.40}, but line "
                        f"{self._decimal_marks[other]:,} has {other!r} as its decimal mark; "
                        "save the table with one decimal mark and no thousands separators"
                    )
                self._decimal_marks.setdefault(mark, line)
        return number

    def _note_large(self, cell: str, number: float, row: int, column: int) -> None:
        is_extra = column not in self._required
        if abs(number) >= (np.inf if is_extra else _LARGEST_FLOAT32):
            self.overflows += "inf" not in cell.lower()
        elif is_extra and _INTEGER.fullmatch(digits := cell.replace("−", "-")):
            self.long_integers[column][self.row_count + row] = int(digits)
