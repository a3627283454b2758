"""Writes the two containers, a piece at a time and on all threads."""

import struct
from collections.abc import Callable
from dataclasses import replace
from typing import BinaryIO

from zlib_ng import zlib_ng

from convertkit.runtime import blocks, task, thread_count, thread_map
from convertkit_plugins.spz.header import Header
from convertkit_plugins.spz.payload import V4_HEADER_BYTES, V4_TABLE_ENTRY

Encoder = Callable[[str, slice], bytes]
"""The bytes of some rows of the named array."""

_PIECE_BYTES = 1 << 20
_SAMPLE_BYTES = 1 << 16
_STRATEGIES = (zlib_ng.Z_HUFFMAN_ONLY, zlib_ng.Z_RLE, zlib_ng.Z_DEFAULT_STRATEGY)  # fastest first
_MOST_ZSTD_WORKERS = 4  # each takes about 80 MB
# No name, no time and an unknown system, so that the bytes are the same everywhere.
_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_LAST_BLOCK = b"\x03\x00"


def _pieces(header: Header, name: str) -> list[slice]:
    return blocks(header.count, _PIECE_BYTES // header.widths[name])


def _deflate(plain: bytes, strategy: int) -> bytes:
    deflater = zlib_ng.compressobj(5, wbits=-15, memLevel=9, strategy=strategy)
    return deflater.compress(plain) + deflater.flush(zlib_ng.Z_SYNC_FLUSH)


def _best_strategy(plain: bytes) -> int:
    """The fastest that packs a sample about as well as any. Few arrays repay a match search."""
    sample = plain[:_SAMPLE_BYTES]
    sizes = {strategy: len(_deflate(sample, strategy)) for strategy in _STRATEGIES}
    return next(each for each, size in sizes.items() if size <= 1.005 * min(sizes.values()))


def write_gzip(file: BinaryIO, header: Header, encode: Encoder, extensions: bytes) -> None:
    """One gzip member, of pieces that are deflated apart and each end on a whole byte."""

    def deflate(piece: bytes | tuple[str, slice]) -> tuple[bytes, bytes]:
        plain = piece if isinstance(piece, bytes) else encode(*piece)
        return plain, _deflate(plain, _best_strategy(plain))

    arrays = [(name, rows) for name in header.widths for rows in _pieces(header, name)]
    pieces: list[bytes | tuple[str, slice]]
    pieces = [header.pack(), *arrays, *([extensions] if extensions else [])]
    checksum = size = 0
    file.write(_GZIP_HEADER)
    for plain, deflated in thread_map(deflate, pieces, "writing SPZ"):
        checksum, size = zlib_ng.crc32(plain, checksum), size + len(plain)
        file.write(deflated)
    file.write(_LAST_BLOCK + struct.pack("<II", checksum, size % 2**32))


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
            for rows in _pieces(header, name):
                file.write(stream.compress(plain := encode(name, rows)))
                advance(len(plain))
            file.write(stream.flush())
            table += V4_TABLE_ENTRY.pack(file.tell() - offset, header.count * width)
    file.seek(table_offset)
    file.write(table)
