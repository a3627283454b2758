"""Writes a cloud, and a tree of merged splats above it, as one `.rad`."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np
from zlib_ng import zlib_ng

from convertkit import GaussianCloud, Report
from convertkit.maths import harmonics
from convertkit.plugin import Context, Sink
from convertkit.runtime import blocks, thread_map
from convertkit_plugins.rad import CHUNK_MAGIC, FILE_MAGIC
from convertkit_plugins.rad.encodings import Array, axis_and_angle_bytes
from convertkit_plugins.rad.layout import Layout, lay_out
from convertkit_plugins.rad.schema import (
    BANDS,
    CHUNK_SPLATS,
    ChunkHeader,
    ChunkRange,
    FileHeader,
    Property,
    padded,
)
from convertkit_plugins.rad.tree import Tree

_SPLAT_ENCODING = {"lodOpacity": True}
_LARGEST_HALF = 65_504
_MOST_SH_IN_BYTES = 2
"""A band of a chunk that has a larger coefficient is stored in half floats."""


class _Column(NamedTuple):
    name: str
    encoding: str
    stored: Array
    largest: float | None = None


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    with sink.open() as file:
        tree = Tree(cloud)
        layout = lay_out(tree)
        leaves = layout.nodes[layout.nodes < len(cloud)]
        context.reordered(leaves, "in the order of Spark's tree")
        chunks = blocks(tree.count, CHUNK_SPLATS)
        # The header lists the chunks' sizes, so room is left for one with the longest numbers.
        room = len(_file_header(tree, [ChunkRange(offset=10**12, bytes=10**8)] * len(chunks)))
        file.seek(8 + padded(room))
        ranges, offset = [], 0
        for chunk in thread_map(
            lambda rows: _chunk(tree, layout, rows, context.report), chunks, "writing .rad"
        ):
            ranges.append(ChunkRange(offset=offset, bytes=len(chunk)))
            offset += file.write(chunk)
        file.seek(0)
        file.write(_framed(FILE_MAGIC, _file_header(tree, ranges).ljust(room)))
    merged = tree.count - len(cloud)
    context.report.add("info", "levels", "merged splats, added for coarser levels", merged)


def _file_header(tree: Tree, ranges: list[ChunkRange]) -> bytes:
    header = FileHeader(
        version=1,
        type="gsplat",
        count=tree.count,
        max_sh=tree.cloud.sh_degree,
        lod_tree=True,
        chunk_size=CHUNK_SPLATS,
        all_chunk_bytes=sum(each.bytes for each in ranges),
        chunks=ranges,
        splat_encoding=_SPLAT_ENCODING,
        convertkit=tree.cloud.space.as_json() or None,
    )
    return msgspec.json.encode(header)


def _framed(magic: bytes, header: bytes) -> bytes:
    return magic + len(header).to_bytes(4, "little") + header.ljust(padded(len(header)), b"\0")


def _chunk(tree: Tree, layout: Layout, rows: slice, report: Report) -> bytes:
    properties, payload = [], bytearray()
    for column in _columns(tree, layout, layout.nodes[rows], report):
        data = _deflated(column.stored)
        entry = Property(
            offset=len(payload),
            bytes=len(data),
            property=column.name,
            encoding=column.encoding,
            compression="gz",
            min=column.largest and -column.largest,
            max=column.largest,
        )
        properties.append(entry)
        payload += data.ljust(padded(len(data)), b"\0")
    header = ChunkHeader(
        version=1,
        base=rows.start,
        count=rows.stop - rows.start,
        payload_bytes=len(payload),
        max_sh=tree.cloud.sh_degree,
        lod_tree=True,
        splat_encoding=_SPLAT_ENCODING,
        properties=properties,
    )
    start = _framed(CHUNK_MAGIC, msgspec.json.encode(header))
    return start + len(payload).to_bytes(8, "little") + payload


def _deflated(stored: Array) -> bytes:
    # Splats seldom repeat one another, so a search for matches costs time and gains little.
    strategy = zlib_ng.Z_RLE if stored.itemsize == 1 else zlib_ng.Z_DEFAULT_STRATEGY
    packer = zlib_ng.compressobj(4, zlib_ng.DEFLATED, -15, 8, strategy)
    return packer.compress(stored.tobytes()) + packer.flush()


def _columns(tree: Tree, layout: Layout, nodes: Array, report: Report) -> Iterator[_Column]:
    is_leaf = nodes < len(tree.cloud)

    def halves(values: Array, steps: int, subject: str) -> Array:
        """Rounded to 1 / `steps`, since few distinct values compress well."""
        past = np.isfinite(values) & (np.abs(values) > _LARGEST_HALF) & is_leaf
        report.add("clamped", subject, "values past the largest half float", int(past.sum()))
        return np.asarray(
            np.rint(values.clip(-_LARGEST_HALF, _LARGEST_HALF) * steps) / steps + 0, "<f2"
        )

    log_scales, rotations, alphas = tree.shapes(nodes)
    colors = tree.harmonics[nodes].T
    centers = tree.centers[nodes].astype("<f4").view(np.uint8).reshape(-1, 3, 4)
    yield _Column("center", "f32_lebytes", centers.T)
    yield _Column("alpha", "f16", halves(_stored_alphas(alphas), 512, "opacity"))
    yield _Column("rgb", "f16", halves(0.5 + harmonics.C0 * colors[0], 255, "color"))
    sizes = np.where(-np.inf == log_scales.T, -np.inf, halves(log_scales.T, 32, "scales"))
    yield _Column("scales", "ln_f16", sizes.astype("<f2"))
    yield _Column("orientation", "oct88r8", axis_and_angle_bytes(rotations))
    for name, band in list(BANDS.items())[: tree.cloud.sh_degree]:
        values = colors[1:][band]
        if (largest := max(1.0, float(np.abs(values).max()))) > _MOST_SH_IN_BYTES:
            yield _Column(name, "f16", halves(values, 128, "sh"))
        else:
            yield _Column(name, "s8", np.rint(values * (127 / largest)).astype(np.int8), largest)
    yield _Column("child_count", "u16", layout.child_counts[nodes].astype("<u2"))
    yield _Column("child_start", "u32", layout.child_starts[nodes].astype("<u4"))


def _stored_alphas(alphas: Array) -> Array:
    """An opacity above 1 is drawn as that many opaque splats in one place, and stored in 1…2."""
    reach = np.sqrt(1 + np.e * np.log(np.maximum(alphas, 1)))
    return np.where(alphas > 1, np.minimum((reach + 3) / 4, 2), alphas)
