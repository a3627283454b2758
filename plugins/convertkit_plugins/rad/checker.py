"""Finds what would stop Spark from loading or streaming a `.rad`, or make it draw wrongly."""

from collections.abc import Iterator

import numpy as np

from convertkit.plugin import Context, Fault, Source
from convertkit.runtime import allocate
from convertkit_plugins.rad.container import Chunk, File
from convertkit_plugins.rad.encodings import Array
from convertkit_plugins.rad.reader import leaves_of
from convertkit_plugins.rad.schema import CHUNK_SPLATS, padded

_REWRITE = "convert it to .rad with convertkit"
_MOST_HEADER_BYTES = 1 << 20


def check(source: Source, context: Context) -> Iterator[Fault]:
    file = File(source, context)
    header = file.header
    leaves_of(file, context)
    if file.chunks_start > _MOST_HEADER_BYTES:
        yield Fault("its header is over 1 MiB, so Spark cannot stream it", _REWRITE, "warning")
    if len(header.chunks) > 1 and file.chunk_size != CHUNK_SPLATS:
        message = f"its chunks hold {file.chunk_size:,} splats; Spark streams only {CHUNK_SPLATS:,}"
        yield Fault(message, _REWRITE, "warning")
    starts, counts = allocate((2, header.count), np.int64)
    for number in range(len(header.chunks)):
        chunk = file.chunk(number)
        if not _is_packed(chunk):
            yield Fault(f"the properties of chunk {number} do not fill it in order", _REWRITE)
        if (chunk.header.max_sh, chunk.header.lod_tree) != (header.max_sh, header.lod_tree):
            yield Fault(f"chunk {number} has another maxSh or lodTree than the file", _REWRITE)
        if header.lod_tree:
            rows = slice(chunk.header.base, chunk.header.base + chunk.header.count)
            starts[rows] = chunk.values("child_start", 1)[0]
            counts[rows] = chunk.values("child_count", 1)[0]
    if not header.lod_tree:
        yield Fault("it has no tree, so Spark cannot stream it", _REWRITE, "warning")
    elif header.count and (cause := _tree_fault(starts, counts)):
        yield Fault(cause, _REWRITE)


def _is_packed(chunk: Chunk) -> bool:
    end = 0
    for each in chunk.header.properties:
        if each.offset != end:
            return False
        end += padded(each.bytes)
    return end == chunk.payload_bytes == chunk.header.payload_bytes


def _tree_fault(starts: Array, counts: Array) -> str | None:
    parents = np.flatnonzero(counts)
    parents = parents[starts[parents].argsort()]
    ends = np.append(1, starts[parents] + counts[parents])
    if ends[-1] != len(starts) or (ends[:-1] != starts[parents]).any():
        return "not every splat after the first is the child of exactly one other"
    # Each pass doubles how far up the tree `above` reaches. Only a cycle never gets to the root.
    above = np.append(0, np.repeat(parents, counts[parents]))
    for _ in range(len(above).bit_length()):
        if not (above := above[above]).any():
            return None
    return f"{np.count_nonzero(above):,} splats cannot be reached from the root"
