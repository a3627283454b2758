"""Finds the table in delimited text, and gives its rows a batch at a time."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, TextIO

from convertkit import InputError, Limits
from convertkit_plugins.csv.columns import DELIMITERS, RESERVED, find_columns

_LINES_SEARCHED_FOR_TITLES = 100
_BATCH_CELLS = 1 << 13


class Batch(NamedTuple):
    cells: list[str]
    """Row after row, each with one cell for every title."""
    lines: list[int]
    """The number of each row's line in the file."""


class Table:
    """Creating one reads as far as the row of titles; `batches` reads the rest."""

    def __init__(self, file: TextIO, limits: Limits) -> None:
        self._lines = self._bounded_lines(file, limits)
        self._line_number = 0
        self._delimiter, self.titles = self._find_titles()
        self.columns = find_columns(self.titles)
        self._fewest_cells = max(self.columns.required) + 1

    def batches(self) -> Iterator[Batch]:
        width, x = len(self.titles), self.columns.position[0]
        batch, last_line = Batch([], []), self._line_number
        for cells in csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True):
            line, last_line = last_line + 1, self._line_number
            if line < last_line:
                self._refuse_swallowed_rows(cells, line)
            is_ordinary = len(cells) == width and cells[x].strip() not in ("", self.titles[x])
            if is_ordinary or (cells := self._tidied(cells, line)):
                batch.cells.extend(cells)
                batch.lines.append(line)
            if len(batch.cells) >= _BATCH_CELLS:
                yield batch
                batch = Batch([], [])
        if batch.lines:
            yield batch

    def _bounded_lines(self, file: TextIO, limits: Limits) -> Iterator[str]:
        for line in iter(partial(file.readline, limits.header_bytes + 1), ""):
            limits.check("header_bytes", len(line))
            self._line_number += 1
            yield line

    def _find_titles(self) -> tuple[str, list[str]]:
        """The first row that names several splat columns. A caption may stand above it."""
        for line in islice(self._lines, _LINES_SEARCHED_FOR_TITLES):
            for delimiter in filter(line.__contains__, DELIMITERS):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                titles = [cell.strip() for cell in cells]
                if sum(bool(RESERVED.fullmatch(title)) for title in titles) >= 3:
                    # Spreadsheets pad every row to the width of the widest.
                    while not titles[-1]:
                        titles.pop()
                    return delimiter, titles
        raise InputError("has no row of column titles, such as x,y,z,f_dc_0,…")

    def _tidied(self, cells: list[str], line: int) -> list[str]:
        """One cell for every title; or none, for a blank row or a repeat of the titles."""
        cells, width = [cell.strip() for cell in cells], len(self.titles)
        if not any(cells) or cells[:width] == self.titles:
            return []
        if len(cells) < self._fewest_cells or any(cells[width:]):
            raise InputError(f"line {line:,} has {len(cells)} cells under {width} titles")
        return cells[:width] + [""] * (width - len(cells))

    def _refuse_swallowed_rows(self, cells: list[str], line: int) -> None:
        """A quoted cell may span lines, so a stray quote would silently take in whole splats."""
        if any(cell.count(self._delimiter) >= self._fewest_cells - 1 for cell in cells):
            raise InputError(f"line {line:,} opens a quote that it does not close")
