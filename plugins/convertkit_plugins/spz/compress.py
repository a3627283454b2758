"""Writes the two containers, a piece at a time and on all threads."""

import struct
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from convertkit.runtime import blocks, task, thread_count, thread_map
from convertkit_plugins.spz.gzip_pieces import best_strategy, deflate, piece_rows, write_pieces
from convertkit_plugins.spz.header import Header
from convertkit_plugins.spz.payload import V4_HEADER_BYTES, V4_TABLE_ENTRY

Encoder = Callable[[str, slice], tuple[memoryview, int]]
"""The bytes of some rows of the named array, and how many values were clamped."""

Clamped = list[tuple[str, int]]
"""For each piece: the name of its array, and how many of its values were clamped."""

_SAMPLE_BYTES = 1 << 16
_PIECES_A_SAMPLE = 8
_MOST_ZSTD_WORKERS = 4  # each takes about 80 MB


def write_gzip(file: BinaryIO, header: Header, encode: Encoder, extensions: bytes) -> Clamped:
    """Versions 2 and 3. Neighbouring pieces of an array share the strategy that suits the first."""
    clamped: Clamped = []
    groups = []
    for name in header.widths:
        pieces = piece_rows(header.count, header.widths[name])
        groups += [(name, pieces[part]) for part in blocks(len(pieces), _PIECES_A_SAMPLE)]

    def choose(group: tuple[str, list[slice]]) -> int:
        name, (first, *_) = group
        stop = min(first.stop, first.start + _SAMPLE_BYTES // header.widths[name])
        return best_strategy(encode(name, slice(first.start, stop))[0])

    def pack(piece: tuple[str, slice, int]) -> tuple[memoryview, bytes]:
        name, rows, strategy = piece
        plain, count = encode(name, rows)
        clamped.append((name, count))
        return plain, deflate(plain, strategy)

    strategies = zip(groups, thread_map(choose, groups), strict=True)
    work = [(name, rows, strategy) for (name, group), strategy in strategies for rows in group]
    before, after = [header.pack()], [extensions] if extensions else []
    write_pieces(
        file,
        chain(
            ((plain, deflate(plain)) for plain in before),
            thread_map(pack, work, "writing SPZ"),
            ((plain, deflate(plain)) for plain in after),
        ),
    )
    return clamped


def write_streams(file: BinaryIO, header: Header, encode: Encoder, extensions: bytes) -> Clamped:
    """Version 4, with one zstd frame for each array."""
    import zstandard

    table_offset = V4_HEADER_BYTES + len(extensions)
    start = replace(header, streams=len(header.widths)).pack() + struct.pack("<I", table_offset)
    file.write(start.ljust(V4_HEADER_BYTES, b"\0") + extensions)
    file.write(bytes(V4_TABLE_ENTRY.size * len(header.widths)))
    # zstd gives the same bytes for any number of workers from 1 up.
    workers = min(thread_count(), _MOST_ZSTD_WORKERS)
    compressor = zstandard.ZstdCompressor(12, threads=workers, write_checksum=True)
    table, clamped = b"", []
    with task("writing SPZ", header.array_bytes) as advance:
        for name, width in header.widths.items():
            stream, offset = compressor.compressobj(header.count * width), file.tell()
            for rows in piece_rows(header.count, width):
                plain, count = encode(name, rows)
                clamped.append((name, count))
                file.write(stream.compress(plain))
                advance(len(plain))
            file.write(stream.flush())
            table += V4_TABLE_ENTRY.pack(file.tell() - offset, header.count * width)
    file.seek(table_offset)
    file.write(table)
    return clamped
