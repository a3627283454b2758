"""Writes compressed PLY, filling its three tables side by side."""

from itertools import accumulate

import numpy as np

from convertkit import GaussianCloud
from convertkit.codecs.ply import header_bytes
from convertkit.codecs.ply_comments import comments_for
from convertkit.plugin import Context, Sink
from convertkit.runtime import (
    NARROW_ROWS,
    allocate,
    copy_rows,
    map_blocks,
    thread_map,
)
from convertkit_plugins.compressed_ply.chunking import Bulk, is_chunked, spatial_order
from convertkit_plugins.compressed_ply.encode import encode_chunks
from convertkit_plugins.compressed_ply.layout import (
    CHUNK,
    chunk_count,
    standard_elements,
    whole_chunks,
)

_DISPLACED = (
    "splats that moved by over 1% of the scene's radius, because they share a chunk with far "
    "outliers; --crop-box or --remove-floaters can take those out"
)


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    elements = standard_elements(len(cloud), cloud.sh_degree)
    header = header_bytes(elements, comments_for(cloud))
    if len(cloud) == 0:
        sink.write(header)
        return
    positions = allocate((len(cloud), 3))
    map_blocks(
        lambda rows: copy_rows(positions[rows], cloud.positions[rows]), len(cloud), size=NARROW_ROWS
    )
    bulk, order, report = Bulk.of(positions), None, context.report
    if context.options["order"] == "spatial" and not is_chunked(positions):
        order = spatial_order(cloud, positions, bulk)
        context.reordered(order, "neighbours put together, which keeps each chunk's box small")
    arrays = cloud.positions, cloud.log_scales, cloud.rotations, cloud.opacity_logits, cloud.sh_dc
    rest, width = cloud.sh_rest, cloud.sh_rest[0].size
    if rest[0].flags.c_contiguous:  # One long row is copied faster than three short ones.
        rest = rest.reshape(len(rest), 1, width)

    def write_chunks(part: slice) -> None:
        rows = np.arange(part.start, part.stop) if order is None else order[part]
        bounds = np.empty((chunk_count(len(rows)), 3, 2, 3), np.float32)
        words = np.empty((len(rows), 4), np.uint32)
        sh, is_2dgs = np.empty(len(rows) * width, np.uint8), cloud.render_mode == "2dgs"
        scales, harmonics = encode_chunks(*arrays, rest, rows, is_2dgs, bounds, words, sh)
        displaced = bulk.displaced(positions, rows, bounds[:, 0])
        report.add("clamped", "scales", "log scales outside ±20", scales)
        report.add("changed", "positions", _DISPLACED, displaced)
        report.add("clamped", "sh", "SH coefficients outside ±4", harmonics)
        first_rows = part.start // CHUNK, part.start, part.start
        for table, data in enumerate([bounds, words, sh][: len(elements)]):
            put(starts[table] + first_rows[table] * row_bytes[table], data.data)

    row_bytes = [element.dtype().itemsize for element in elements]
    sizes = (element.count * size for element, size in zip(elements, row_bytes, strict=True))
    starts = list(accumulate(sizes, initial=len(header)))
    with sink.open_sized(starts[-1]) as put:
        put(0, header)
        list(thread_map(write_chunks, whole_chunks(len(cloud)), "writing compressed PLY"))
