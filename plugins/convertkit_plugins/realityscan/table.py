"""The "Internal/External camera parameters" export: a CSV file with a row for each photo."""

import csv
import io
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Report
from convertkit.codecs import camera_values as values
from convertkit.plugin import Context, Source
from convertkit_plugins.realityscan.calibration import COEFFICIENTS, Calibration

# RealityScan 2 renamed some of RealityCapture's columns.
_ALIASES = {"yaw": "heading", "z": "alt", "f_35mm": "f", "px_norm": "px", "py_norm": "py"}
_REQUIRED = ("name", "x", "y", "alt", "heading", "pitch", "roll", "f")
_OPTIONAL = ("px", "py", *COEFFICIENTS)
_DELIMITERS = ",;\t"


def read_table(file: Source, context: Context) -> list[Calibration]:
    context.limits.check("text_bytes", file.size)
    is_division = context.options["division"]
    try:
        photos = [_photo(row, line, is_division) for line, row in _rows(file, context.report)]
    except csv.Error as error:
        raise InputError(f"not a valid CSV file: {error}", file.name) from error
    if photos and not is_division:
        _warn_if_division(photos, context.report)
    if photos:
        _refuse_degrees(photos)
    return photos


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The index of the header line, its delimiter and its columns."""
    for index, line in enumerate(lines):
        delimiter = max(_DELIMITERS, key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        names = [cell.strip().lstrip("#").strip().lower() for cell in cells]
        if "pitch" in names:
            return index, delimiter, [_ALIASES.get(name, name) for name in names]
    raise InputError(f"has no header line such as #{','.join(_REQUIRED)}")


def _rows(file: Source, report: Report) -> Iterator[tuple[int, dict[str, str]]]:
    lines = list(io.StringIO(file.text(), newline=""))
    start, delimiter, columns = _header(lines)
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise InputError(
            f"has no column {', '.join(missing)}; "
            'export the registration as "Internal/External camera parameters"'
        )
    if repeated := [name for name in (*_REQUIRED, *_OPTIONAL) if columns.count(name) > 1]:
        raise InputError(f"has the column {repeated[0]} twice")
    if unknown := [name for name in columns if name not in ("", *_REQUIRED, *_OPTIONAL)]:
        report.add("dropped", "extras", f"the columns {', '.join(unknown):.200}")
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True)
    named = max(index for index, name in enumerate(columns) if name) + 1
    for row in rows:
        cells, line = [cell.strip() for cell in row], start + 1 + rows.line_num
        if not any(cells) or (cells[0].startswith("#") and len(cells) < named):
            continue
        if len(cells) < named or any(cells[len(columns) :]):
            raise InputError(f"line {line} has {len(cells)} cells, and the header {len(columns)}")
        # A spreadsheet that separates cells by something else may write decimal commas.
        comma = "," if delimiter == "," else "."
        pairs = zip(columns, cells, strict=False)
        yield (
            line,
            {key: cell if key == "name" else cell.replace(",", comma) for key, cell in pairs},
        )


def _photo(row: dict[str, str], line: int, is_division: bool) -> Calibration:
    def number(column: str) -> float:
        return values.number(row.get(column, 0), f"{column} in line {line}")

    turn = _about(2, -number("heading")) @ _about(0, number("pitch")) @ _about(1, number("roll"))
    return Calibration(
        name=values.path(row["name"], f"the name in line {line}"),
        axes=turn * values.FROM_OPENGL,
        center=[number("x"), number("y"), number("alt")],
        focal=values.positive(row["f"], f"f in line {line}"),
        offset=(number("px"), number("py")),
        coefficients=list(map(number, COEFFICIENTS)),
        is_division=is_division,
    )


def _about(axis: int, degrees: float) -> NDArray[np.float64]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, (0, 1))


def _warn_if_division(photos: list[Calibration], report: Report) -> None:
    coefficients = np.array([photo.coefficients for photo in photos])
    if coefficients[:, 0].any() and not coefficients[:, 1:].any():
        message = (
            "only k1 is set, and the file does not say of which model; it was read as Brown's, "
            "so add --realityscan-division if the photos were aligned with the division model"
        )
        report.add("warning", "intrinsics", message)


def _refuse_degrees(photos: list[Calibration]) -> None:
    """The file does not name its coordinate system, but degrees beside metres flatten a capture."""
    centers = np.array([photo.center for photo in photos])
    spread, distance = np.ptp(centers, axis=0), np.abs(centers[:, :2]).max()
    if 0 < spread[:2].max() < min(0.05, spread[2] / 50, distance / 20) and distance <= 180:
        raise InputError(
            "x and y look like longitude and latitude, which would distort the scene; "
            "export again in a local or projected coordinate system"
        )
