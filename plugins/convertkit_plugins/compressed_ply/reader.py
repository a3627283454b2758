"""Reads compressed PLY, with or without colour bounds and SH."""

from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.byte_grids import LOGIT_OF_BYTE
from convertkit.codecs.ply import Header, read_header, read_rows, trailing_bytes
from convertkit.codecs.ply_comments import parse_comments
from convertkit.model.cloud import Block, decoded_on_demand
from convertkit.plugin import Context, Source
from convertkit_plugins.compressed_ply.decode import decode_splats
from convertkit_plugins.compressed_ply.layout import (
    FIELDS,
    QUANTITIES,
    WORDS,
    Layout,
    chunk_count,
    find_layout,
    sh_names,
)


def inspect(source: Source, context: Context) -> dict[str, Any]:
    header = read_header(source, context.limits)
    layout, comments = find_layout(header), parse_comments(header.comments)
    return {
        "count": layout.count,
        "sh_degree": layout.sh_degree,
        "render_mode": comments.render_mode,
        **comments.space.describe(),
        "comments": list(comments.others),
    }


def columns_of(rows: NDArray[Any], names: list[str] | tuple[str, ...]) -> NDArray[Any]:
    """(N, len(names)), whatever their letter case; a view if they are evenly spaced."""
    spellings = {name.lower(): name for name in rows.dtype.names or ()}
    return structured_to_unstructured(rows[[spellings[name] for name in names]])


def read_bounds(source: Source, header: Header, layout: Layout) -> NDArray[np.float64]:
    """(2, 9, chunks): the least and greatest of each quantity."""
    rows = read_rows(source, header, "chunk")[: chunk_count(layout.count)]
    bounds = np.zeros((2, 9, len(rows)))
    bounds[1] = 1
    stored = QUANTITIES if layout.color_bounds else QUANTITIES[:6]
    for target, end in zip(bounds, ("min", "max"), strict=True):
        target[: len(stored)] = columns_of(rows, [f"{end}_{name}" for name in stored]).T
    return bounds


def read(source: Source, context: Context) -> GaussianCloud:
    header = read_header(source, context.limits)
    layout, comments = find_layout(header), parse_comments(header.comments)
    count = layout.count
    context.limits.check("splats", count)
    _report_unread(source, header, layout, context.report)
    low, high = read_bounds(source, header, layout)
    with np.errstate(all="ignore"):
        steps = (high - low) / np.array(FIELDS)[:, 2:]
    grids = np.ascontiguousarray(np.transpose([low, steps], (2, 0, 1)))
    vertices = read_rows(source, header, "vertex")
    sh = read_rows(source, header, "sh") if layout.sh_degree else None
    names, is_2dgs = sh_names(layout.sh_degree), comments.render_mode == "2dgs"

    def decode(rows: slice, block: Block) -> None:
        words = columns_of(vertices[rows], WORDS).astype(np.uint32, copy=False)
        codes = np.empty(0, np.uint8) if sh is None else columns_of(sh[rows], names)
        codes = codes.reshape(len(words), 3, len(names) // 3)
        decode_splats(words, codes, grids, LOGIT_OF_BYTE, rows.start, is_2dgs, *block)

    return decoded_on_demand(
        count,
        layout.sh_degree,
        decode,
        all_valid=bool((np.abs([low, high]) < 1e30).all()),
        strided=True,
        render_mode=comments.render_mode,
        space=comments.space,
        comments=comments.others,
    )


def _report_unread(source: Source, header: Header, layout: Layout, report: Report) -> None:
    used = {element.name: element for element in layout.elements}
    filled = [name for name, each in header.elements.items() if each.count and each.declarations]
    if others := [name for name in filled if name not in used]:
        report.add("dropped", "elements", f"the PLY elements {', '.join(others)}")
    for name, needed in used.items():
        element = header.elements[name]
        columns = [each for each in element.columns if each.lower() not in needed.columns]
        if unread := columns + element.lists:
            report.add("dropped", "extras", f"the '{name}' columns {', '.join(unread)}")
        spare = element.count - needed.count
        report.add("dropped", "elements", f"'{name}' rows that belong to no splat", spare)
    trailing = trailing_bytes(header, source)
    report.add("dropped", "trailing_bytes", "bytes after the last PLY element", trailing)
