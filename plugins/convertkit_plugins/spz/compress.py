"""Writes the two containers, a piece at a time and on all threads."""

import struct
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

from convertkit.runtime import task, thread_count, thread_map
from convertkit_plugins.spz.encode import Bytes
from convertkit_plugins.spz.gzip_pieces import Piece, piece_rows, write_pieces
from convertkit_plugins.spz.header import Header
from convertkit_plugins.spz.packing import pack_bytes, pack_rows
from convertkit_plugins.spz.payload import V4_HEADER_BYTES, V4_TABLE_ENTRY

Encoder = Callable[[str, slice], Bytes]
"""The bytes of some rows of the named array."""

_MOST_ZSTD_WORKERS = 4  # each takes about 80 MB


def write_gzip(file: BinaryIO, header: Header, encode: Encoder, extensions: bytes) -> None:
    """Versions 2 and 3."""

    def pack(piece: tuple[str, slice]) -> Piece:
        name, rows = piece
        return pack_rows(encode(name, rows), name, header.widths[name])

    work = [
        (name, rows)
        for name, width in header.widths.items()
        for rows in piece_rows(header.count, width)
    ]
    before, after = [pack_bytes(header.pack())], [pack_bytes(extensions)] if extensions else []
    write_pieces(file, chain(before, thread_map(pack, work, "writing SPZ"), after))


def write_streams(file: BinaryIO, header: Header, encode: Encoder, extensions: bytes) -> None:
    """Version 4, with one zstd frame for each array."""
    import zstandard

    table_offset = V4_HEADER_BYTES + len(extensions)
    start = replace(header, streams=len(header.widths)).pack() + struct.pack("<I", table_offset)
    file.write(start.ljust(V4_HEADER_BYTES, b"\0") + extensions)
    file.write(bytes(V4_TABLE_ENTRY.size * len(header.widths)))
    # zstd gives the same bytes for any number of workers from 1 up.
    workers = min(thread_count(), _MOST_ZSTD_WORKERS)
    compressor = zstandard.ZstdCompressor(12, threads=workers, write_checksum=True)
    table = b""
    with task("writing SPZ", header.array_bytes) as advance:
        for name, width in header.widths.items():
            stream, offset = compressor.compressobj(header.count * width), file.tell()
            for rows in piece_rows(header.count, width):
                plain = encode(name, rows).reshape(-1).data
                file.write(stream.compress(plain))
                advance(len(plain))
            file.write(stream.flush())
            table += V4_TABLE_ENTRY.pack(file.tell() - offset, header.count * width)
    file.seek(table_offset)
    file.write(table)
