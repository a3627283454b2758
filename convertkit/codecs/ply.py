"""The PLY container: a text header that describes tables, then the tables."""

import io
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.report import NoteKind, Report
from convertkit.runtime import allocate, blocks
from convertkit.storage.source import Source

__all__ = [
    "TYPE_NAMES",
    "Element",
    "Header",
    "header_bytes",
    "read_header",
    "read_rows",
    "report_columns",
    "trailing_bytes",
]

# The classic names, which every reader knows, and the sized ones.
_CLASSIC = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_CLASSIC |= {"float": "f4", "double": "f8"}
_TYPES = _CLASSIC | {np.dtype(code).name: code for code in _CLASSIC.values()}
_TYPES |= {"half": "f2", "float16": "f2"}  # PLY has no such type, so it is read but never written.
TYPE_NAMES = {code: name for name, code in _CLASSIC.items()}
"""The PLY name of each numpy type code that PLY has."""

_MOST_COLUMN_NOTES = 10
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_START = re.compile(r"\s*ply[ \t]*(\r\n|\n|\r)", re.IGNORECASE | re.ASCII)


@dataclass
class Element:
    """One table."""

    name: str
    count: int
    columns: dict[str, str] = field(default_factory=dict)
    """The numpy type code of each scalar property, in file order."""
    lists: list[str] = field(default_factory=list)
    """The names of the list properties, which are not read."""
    declarations: list[list[str]] = field(default_factory=list)
    """The words that give the type of each property, scalar or list, in file order."""

    def dtype(self, byte_order: str = "<") -> np.dtype[np.void]:
        return np.dtype([(name, byte_order + code) for name, code in self.columns.items()])


@dataclass
class Header:
    size: int
    """The length of the header in bytes, which is where the body begins."""
    encoding: str = ""
    comments: list[str] = field(default_factory=list)
    elements: dict[str, Element] = field(default_factory=dict)


def read_header(source: Source, limits: Limits) -> Header:
    """Parse the header, and refuse at once a body too short for it."""
    start = _START.match(source.head_text)
    if not start:
        raise InputError("not a PLY file: it does not start with the line 'ply'")
    # A binary body may begin with a line feed, so a lone CR ends the header only in a file whose
    # lines all end that way.
    newline = rb"\r" if start[1] == "\r" else rb"(?:\r?\n|\Z)"
    end_line = re.compile(rb"[\r\n][ \t]*end_header[ \t]*" + newline, re.IGNORECASE)
    data = source.head
    while not (end := end_line.search(data)) or end.end() == len(data) < source.size:
        if len(data) == source.size:
            raise InputError("the PLY header has no 'end_header' line; the copy may be incomplete")
        limits.check("header_bytes", len(data))
        data = source.read(0, 4 * len(data))
    limits.check("header_bytes", end.end())
    header = Header(end.end())
    lines_at = data.index(first_line := start[0].encode()) + len(first_line)
    for number, line in enumerate(data[lines_at : end.start()].splitlines(), 2):
        text = line.decode("utf-8", "backslashreplace").strip()
        try:
            _parse_line(text, header)
        except (ValueError, LookupError) as error:
            raise InputError(f"cannot understand header line {number}: {text[:80]!r}") from error
    if not header.encoding:
        raise InputError("the PLY header has no 'format' line")
    _check_size(header, source)
    return header


def _parse_line(text: str, header: Header) -> None:
    keyword, *words = text.split() or [""]
    match keyword.lower(), words:
        case "", _:
            pass
        case "comment" | "obj_info", _:
            header.comments.append(text[len(keyword) :].strip())
        case "format", [encoding, _] if encoding.lower() in _BYTE_ORDERS:
            header.encoding = encoding.lower()
        case "element", [name, count] if count.isdigit() and name.lower() not in header.elements:
            header.elements[name.lower()] = Element(name.lower(), int(count))
        case "property", [*types, name]:
            element = header.elements[next(reversed(header.elements), "")]
            if name in element.columns or name in element.lists:
                raise InputError(f"the PLY header declares the column {name!r} twice")
            types = [word.lower() for word in types]
            match types:
                case [scalar] if scalar not in _TYPES and scalar != "list":
                    raise InputError(f"the column {name!r:.60} has the unknown type {scalar!r:.40}")
                case [scalar]:
                    element.columns[name] = _TYPES[scalar]
                case ["list", length, item] if _TYPES[length][0] != "f" and item in _TYPES:
                    element.lists.append(name)
                case _:
                    raise ValueError(text)
            element.declarations.append(types)
        case _:
            raise ValueError(text)


def _check_size(header: Header, source: Source) -> None:
    end = header.size
    for element in header.elements.values():
        if header.encoding == "ascii":
            least = 2 * len(element.declarations) - 1  # a digit for each, and blanks between
        else:
            least = element.dtype().itemsize + len(element.lists)
        end += element.count * max(least, 0)
        source.require(end, f"its {element.count:,} '{element.name}' rows")


def trailing_bytes(header: Header, source: Source) -> int:
    """The number of bytes after the last table, or 0 if that is not known without reading it."""
    elements = header.elements.values()
    if header.encoding == "ascii" or any(each.lists and each.count for each in elements):
        return 0
    return source.size - header.size - sum(each.count * each.dtype().itemsize for each in elements)


def read_rows(source: Source, header: Header, name: str) -> NDArray[Any]:
    """The scalar columns of one table, as records: a view of the file if that is binary."""
    element = header.elements[name]
    earlier = list(header.elements.values())[: list(header.elements).index(name)]
    dtype = element.dtype(_BYTE_ORDERS[header.encoding])
    if not element.columns:
        raise InputError(f"the PLY element '{name}' has no columns")
    if element.count == 0:
        return np.empty(0, dtype)
    if element.lists or (header.encoding != "ascii" and any(e.lists and e.count for e in earlier)):
        return _read_ragged(source, header, [*earlier, element])
    if header.encoding == "ascii":
        return _read_text(source, header, sum(each.count for each in earlier), element)
    offset = header.size + sum(each.count * each.dtype().itemsize for each in earlier)
    return np.frombuffer(source.buffer(), dtype, element.count, offset)


def _read_text(source: Source, header: Header, skip: int, element: Element) -> NDArray[Any]:
    rows = allocate(element.count, element.dtype("="))
    with source.open() as file:
        file.seek(header.size)
        lines = filter(str.strip, io.TextIOWrapper(file, "ascii", "replace"))
        next(islice(lines, min(skip, source.size), min(skip, source.size)), None)
        for block in blocks(element.count):
            batch = list(islice(lines, block.stop - block.start))
            if len(batch) < block.stop - block.start:
                raise InputError(
                    f"ends after {block.start + len(batch):,} of its {element.count:,} "
                    f"'{element.name}' rows; the copy may be incomplete"
                )
            try:
                rows[block] = np.loadtxt(batch, rows.dtype, comments=None, ndmin=1)
                _refuse_overflow(rows[block], batch)
            except ValueError as error:
                where = f"'{element.name}' rows from {block.start:,} on"
                raise InputError(f"in the {where}: {str(error).split(';')[0]}") from error
    return rows


def _refuse_overflow(rows: NDArray[Any], lines: list[str]) -> None:
    """numpy refuses an integer that its column cannot hold, but makes such a float infinite."""
    infinite = sum(np.count_nonzero(np.isinf(rows[name])) for name in rows.dtype.names or ())
    if infinite and infinite > "".join(lines).lower().count("inf"):
        raise ValueError("a number is too large for the type of its column")


def _read_ragged(source: Source, header: Header, elements: list[Element]) -> NDArray[Any]:
    """Read the last of `elements` from a file whose list properties make rows differ in length."""
    from plyfile import PlyData, PlyParseError

    # plyfile takes only a tidy ASCII header, so it is given one with neutral names.
    lines = ["ply", f"format {header.encoding} 1.0"]
    # It has no half floats either. In a binary body, a short fetches the same 16 bits.
    is_text = header.encoding == "ascii"
    half = "float" if is_text else "ushort"
    for number, element in enumerate(elements):
        if element.declarations:
            lines.append(f"element e{number} {element.count}")
            for index, words in enumerate(element.declarations):
                types = " ".join(half if _TYPES.get(word) == "f2" else word for word in words)
                lines.append(f"property {types} c{index}")
    tidy = "\n".join([*lines, "end_header", ""]).encode()
    try:
        with warnings.catch_warnings(action="ignore"):
            table = PlyData.read(io.BytesIO(tidy + source.read(header.size))).elements[-1].data
    except (PlyParseError, ValueError, OverflowError) as error:
        raise InputError(f"the PLY body does not match its header: {error}") from error
    wanted = elements[-1]
    scalars = [f"c{index}" for index, words in enumerate(wanted.declarations) if len(words) == 1]
    rows = allocate(wanted.count, wanted.dtype("="))
    for name, neutral in zip(wanted.columns, scalars, strict=True):
        column = table[neutral]
        is_bits = wanted.columns[name] == "f2" and not is_text
        rows[name] = column.astype(np.uint16).view(np.float16) if is_bits else column
    return rows


def header_bytes(elements: Iterable[Element], comments: Iterable[str] = ()) -> bytes:
    """A binary little-endian header in the form that the strictest readers take."""
    lines = ["ply", "format binary_little_endian 1.0"]
    lines += [f"comment {line}" for comment in comments for line in comment.splitlines()]
    for element in elements:
        lines.append(f"element {element.name} {element.count}")
        lines += [f"property {TYPE_NAMES[code]} {name}" for name, code in element.columns.items()]
    # plyfile, and so most trainers, refuse a header that is not ASCII.
    return "\n".join([*lines, "end_header", ""]).encode("ascii", "backslashreplace")


def report_columns(kind: NoteKind, messages: list[str], report: Report) -> None:
    """A note for each of the first few extra columns of a table, and a count of the rest."""
    for message in messages[:_MOST_COLUMN_NOTES]:
        report.add(kind, "extras", message)
    report.add(kind, "extras", "further columns, likewise", len(messages[_MOST_COLUMN_NOTES:]))
