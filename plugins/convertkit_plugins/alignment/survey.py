"""Reads a table of control points: where each is in the scene, and where it belongs."""

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.plugin import Context, Source

System: TypeAlias = Literal["plain", "map", "globe"]

_TARGETS: dict[System, tuple[str, str, str]] = {
    "plain": ("tox", "toy", "toz"),
    "map": ("easting", "northing", "height"),
    "globe": ("longitude", "latitude", "height"),
}
_ALIASES = {
    **dict.fromkeys(("id", "label", "point"), "name"),
    **dict.fromkeys(("elevation", "altitude", "alt", "h"), "height"),
    **dict.fromkeys(("east", "e"), "easting"),
    **dict.fromkeys(("north", "n"), "northing"),
    **dict.fromkeys(("lon", "lng", "long"), "longitude"),
    "lat": "latitude",
}
_DELIMITERS = ",;\t"
_HEADER = (
    "needs a header line with x,y,z for the scene, and one of to_x,to_y,to_z or "
    "easting,northing,height or longitude,latitude,height"
)


class Survey(NamedTuple):
    names: list[str]
    points: NDArray[np.float64]
    """(N, 3), in the scene's coordinates."""
    targets: NDArray[np.float64]
    system: System


def read_survey(source: Source, context: Context) -> Survey:
    context.limits.check("text_bytes", source.size)
    try:
        return _survey(io.StringIO(source.text(), newline=None))
    except (csv.Error, ValueError) as error:
        raise InputError(str(error), source.name) from error


def _survey(lines: Iterator[str]) -> Survey:
    start, delimiter, titles = _header(lines)
    systems = [name for name, columns in _TARGETS.items() if set(columns) <= set(titles)]
    if len(systems) != 1:
        raise ValueError(_HEADER + (", but not several" if systems else ""))
    wanted = ("x", "y", "z", *_TARGETS[systems[0]])
    if twice := [title for title in wanted if titles.count(title) > 1]:
        raise ValueError(f"has two columns for {twice[0]}")
    names, rows = [], []
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        line, cells = start + reader.line_num, [cell.strip() for cell in cells]
        if not any(cells) or [_title(cell) for cell in cells] == titles:
            continue
        if cells[0].startswith("#") and not any(cells[len(wanted) - 1 :]):
            continue
        if any(cells[len(titles) :]):
            raise ValueError(f"line {line} has more cells than the header")
        row = dict(zip(titles, cells, strict=False))
        names.append(row.get("name") or f"line {line}")
        rows.append([_number(row.get(title, ""), delimiter, line) for title in wanted])
    table = np.reshape(rows, (-1, 6))
    if systems == ["globe"] and (np.abs(table[:, 3:5]) > [360, 90]).any():
        raise ValueError("a latitude lies within −90…90, and a longitude within −360…360")
    return Survey(names, table[:, :3], table[:, 3:], systems[0])


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Its line's number, the delimiter, and the titles. Lines above it are passed over."""
    for number, line in enumerate(lines, 1):
        delimiter = max(_DELIMITERS, key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        if {*"xyz"} <= {*(titles := [_title(cell) for cell in cells])}:
            return number, delimiter, titles
    raise ValueError(_HEADER)


def _title(cell: str) -> str:
    """In any letter case and spacing, as in "To X", and perhaps with its unit: "Easting (m)"."""
    title = re.sub(r"[(\[](m|deg|°)[)\]]|[\s_#-]", "", cell.lower())
    return _ALIASES.get(title, title)


def _number(cell: str, delimiter: str, line: int) -> float:
    """Where semicolons part the cells, a comma is the decimal mark."""
    try:
        number = float((cell.replace(",", ".") if delimiter == ";" else cell).replace("−", "-"))
    except ValueError:
        number = math.nan
    if not abs(number) < 1e15:
        found = f"has {cell!r:.40}" if cell else "has an empty cell"
        raise ValueError(f"line {line} {found} where a plain number, such as -1234.5, is needed")
    return number
