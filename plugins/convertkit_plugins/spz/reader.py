"""Reads SPZ. The file is decompressed at once, and its splats are decoded as they are needed."""

from typing import Any

import numpy as np

from convertkit import GaussianCloud, Report
from convertkit.maths import Similarity
from convertkit.model.cloud import decoded_on_demand, transform_cloud
from convertkit.plugin import Context, RenderMode, Source
from convertkit.runtime import allocate, blocks
from convertkit_plugins.spz.decode import decoder
from convertkit_plugins.spz.header import (
    ANTIALIASED,
    COORDINATE_SYSTEM,
    DETAIL_TREE,
    EXTENSION_NAMES,
    HAS_EXTENSIONS,
    Header,
    declared_frame,
    parse_extensions,
)
from convertkit_plugins.spz.payload import Bare, Payload, open_payload


def _render_mode(header: Header) -> RenderMode:
    return "antialiased" if header.flags & ANTIALIASED else "plain"


def inspect(source: Source, context: Context) -> dict[str, Any]:
    with open_payload(source) as payload:
        payload.check_size()
        header = payload.header
    return {
        "version": header.version,
        "count": header.count,
        "sh_degree": header.sh_degree,
        "render_mode": _render_mode(header),
        **({"fractional_bits": header.fractional_bits} if header.version > 1 else {}),
    }


def read(source: Source, context: Context) -> GaussianCloud:
    with open_payload(source) as payload:
        cloud, extensions, unread = read_stored(payload, context)
    report = context.report
    report.add("dropped", "trailing_bytes", "bytes after the splats", unread + payload.trailing)
    _report_unused(extensions, report)
    if frame := declared_frame(extensions):
        report.add("info", "axes", f"the file names its axes as {frame}, and is read as rdf")
    frame = frame or context.options["axes"]
    if frame in ("unchanged", "rdf"):
        return cloud
    return transform_cloud(cloud, Similarity.between_frames(frame, "rdf"))


def read_stored(payload: Payload, context: Context) -> tuple[GaussianCloud, dict[int, bytes], int]:
    """The splats in the file's own axes, the extensions, and how many bytes are neither."""
    header = payload.header
    payload.check_size()
    context.limits.check("splats", header.count)
    context.limits.check("decompressed_bytes", header.array_bytes)
    cloud = decoded_on_demand(
        header.count,
        header.sh_degree,
        decoder(header, payload.arrays()),
        all_valid=header.version > 1,  # Version 1's half floats can be NaN.
        strided=True,
        render_mode=_render_mode(header),
    )
    if header.flags & DETAIL_TREE and isinstance(payload, Bare):
        cloud = _leaves(cloud, payload, context.report)
    rest = payload.finish(context.limits)
    if header.flags & HAS_EXTENSIONS:
        return cloud, parse_extensions(rest), 0
    return cloud, {}, len(rest)


def _leaves(tree: GaussianCloud, payload: Bare, report: Report) -> GaussianCloud:
    """The finest level of Spark's tree; a parent would be drawn over its children."""
    is_leaf = allocate(len(tree), np.bool_)
    for rows in blocks(len(tree)):
        counts = payload.take(2 * (rows.stop - rows.start), "child counts")
        is_leaf[rows] = np.frombuffer(counts, "<u2") == 0
    for rows in blocks(len(tree)):
        payload.take(4 * (rows.stop - rows.start), "child indices")
    parents = len(tree) - int(np.count_nonzero(is_leaf))
    report.add("dropped", "detail_levels", "merged splats of the coarser levels of detail", parents)
    return tree[is_leaf]


def _report_unused(extensions: dict[int, bytes], report: Report) -> None:
    unused = [kind for kind in extensions if kind != COORDINATE_SYSTEM]
    if unused:
        names = [EXTENSION_NAMES.get(kind, f"{kind:#010x}") for kind in unused[:8]]
        more = " and others" if len(unused) > len(names) else ""
        report.add("dropped", "extensions", f"the SPZ extensions {', '.join(names)}{more}")
