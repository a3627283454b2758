"""Writes each number in the fewest digits that read back as exactly the same number."""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.activated import NOT_ACTIVATED, looks_activated
from convertkit.codecs.ply import report_columns
from convertkit.plugin import Context, Sink
from convertkit.runtime import blocks, thread_map
from convertkit_plugins.csv import columns

_SPREADSHEET_ROWS = 1 << 20
_ROWS_A_WRITE = 2048


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    extras = _numeric_extras(cloud, context.report)
    if looks_activated(cloud):  # A table has no comments, so it takes a column to say otherwise.
        extras[NOT_ACTIVATED] = np.broadcast_to(np.uint8(1), len(cloud))
    is_linear = cloud.linear_alphas is not None
    opacities = cloud.alphas if is_linear else cloud.opacity_logits
    titles = [
        *columns.POSITION,
        *columns.DC,
        *columns.rest_titles(3 * cloud.sh_rest.shape[2]),
        "opacity_linear" if is_linear else "opacity",
        *columns.SCALE,
        *columns.ROTATION,
        *extras,
    ]
    header = ",".join(map(columns.escaped, titles)) + "\n"
    splats = cloud.replace(extras={})

    def text(rows: slice) -> bytes:
        block = splats[rows]
        rest = block.sh_rest.reshape(len(block), -1)
        floats = [block.sh_dc, rest, opacities[rows], block.log_scales, block.rotations]
        if any(cloud.origin):
            groups = [block.positions + np.array(cloud.origin), np.column_stack(floats)]
        else:
            groups = [np.column_stack([block.positions, *floats])]
        groups += [column[rows, None] for column in extras.values()]
        return b"\n".join(map(b",".join, zip(*map(_lines, groups), strict=True))) + b"\n"

    with sink.open() as file:
        file.write(header.encode())
        file.writelines(thread_map(text, blocks(len(cloud), _ROWS_A_WRITE), "writing CSV"))
    if len(cloud) >= _SPREADSHEET_ROWS:
        message = f"Excel and LibreOffice load only the first {_SPREADSHEET_ROWS - 1:,} splats"
        context.report.add("warning", "count", message)


def _lines(table: NDArray[Any]) -> list[bytes]:
    """Each row's numbers, with commas between them."""
    # A JSON array of numbers is nearly CSV already, and orjson prints one ten times as fast as
    # numpy.savetxt does.
    text = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY)
    if not (finite := np.isfinite(table)).all():
        # JSON has null for all three. These spellings are the ones that splat-transform reads.
        words = [
            b"Infinity" if v > 0 else b"-Infinity" if v < 0 else b"NaN" for v in table[~finite]
        ]
        text = text.replace(b"null", b"%s") % tuple(words)
    return text[2:-2].split(b"],[")


def _numeric_extras(cloud: GaussianCloud, report: Report) -> dict[str, NDArray[Any]]:
    """The extra columns that hold numbers, under titles that are safe and distinct."""
    extras: dict[str, NDArray[Any]] = {}
    dropped, renamed = [], []
    for name, column in cloud.extras.items():
        if column.dtype.kind not in "biuf" or column.dtype.itemsize > 8:
            dropped.append(f"the column {name}, which does not hold numbers")
            continue
        title = " ".join(name.split()) or "_"
        while title in extras or title == NOT_ACTIVATED or columns.RESERVED.fullmatch(title):
            title += "_"
        if title != name:
            renamed.append(f"the column {name!r} is now called {title}")
        dtype = np.uint8 if column.dtype == bool else column.dtype.newbyteorder("=")
        extras[title] = column.astype(dtype, copy=False)
    report_columns("dropped", dropped, report)
    report_columns("changed", renamed, report)
    return extras
