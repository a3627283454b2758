"""A gzip member made of pieces that are deflated and inflated on all threads.

No piece refers to an earlier one, and each ends in a sync flush, which leaves the stream on a byte
boundary. Any gzip reader takes the result for one ordinary stream.
"""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from convertkit.runtime import allocate, blocks, thread_map

PIECE_BYTES = 1 << 20
"""The most that a piece holds before it is deflated."""

# No name, no time and an unknown system, so that the bytes are the same everywhere.
_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_SYNC_FLUSH = b"\x00\x00\xff\xff"
_LAST_BLOCK = b"\x03\x00"
_TRAILER = struct.Struct("<II")


def piece_rows(count: int, width: int) -> list[slice]:
    """The rows in each piece of an array. A reader relies on these to inflate pieces in place."""
    return blocks(count, PIECE_BYTES // width)


class Piece(NamedTuple):
    deflated: bytes | memoryview
    size: int
    """Of the plain bytes, as the checksum is."""
    checksum: int


def write_pieces(file: BinaryIO, pieces: Iterable[Piece]) -> None:
    checksum = size = 0
    file.write(_HEADER)
    for piece in pieces:
        checksum = zlib_ng.crc32_combine(checksum, piece.checksum, piece.size)
        size += piece.size
        file.write(piece.deflated)
    file.write(_LAST_BLOCK + _TRAILER.pack(checksum, size % 2**32))


def inflate_pieces(data: memoryview, sizes: Sequence[int]) -> NDArray[np.uint8] | None:
    """The content of a file of pieces of these sizes; None for any other, or for a damaged one.

    Pieces are found by the bytes of their sync flush. Those can also occur by chance, and the
    caller then reads the file as one stream.
    """
    starts = [0, *accumulate(sizes)]
    if data[: len(_HEADER)] != _HEADER or data[-14:-8] != _SYNC_FLUSH + _LAST_BLOCK:
        return None
    checksum, stated_size = _TRAILER.unpack(data[-_TRAILER.size :])
    if stated_size != starts[-1] % 2**32:
        return None
    body = data[len(_HEADER) : -len(_LAST_BLOCK) - _TRAILER.size]
    ends = [0, *_flush_ends(body, len(sizes) + 1)]
    if len(ends) != len(starts) or ends[-1] != len(body):
        return None
    content = allocate(starts[-1], np.uint8)

    def fill(piece: int) -> int | None:
        plain = _inflate(body[ends[piece] : ends[piece + 1]], sizes[piece])
        if plain is None or len(plain) != sizes[piece]:
            return None
        content[starts[piece] : starts[piece + 1]] = np.frombuffer(plain, np.uint8)
        return zlib_ng.crc32(plain)

    found = 0
    for size, own in zip(sizes, thread_map(fill, range(len(sizes)), "reading SPZ"), strict=True):
        if own is None:
            return None
        found = zlib_ng.crc32_combine(found, own, size)
    return content if found == checksum else None


def _flush_ends(body: memoryview, most: int) -> list[int]:
    """Where the bytes of a sync flush end, for the first `most` of them."""
    width, flush = len(_SYNC_FLUSH), np.frombuffer(_SYNC_FLUSH, np.uint32)

    def search(part: slice) -> list[int]:
        ends = []
        for start in range(part.start, part.start + width):
            text = body[start : part.stop + width - 1]
            words = np.frombuffer(text[: len(text) // width * width], np.uint32)
            ends += (start + width * (np.flatnonzero(words == flush)[:most] + 1)).tolist()
        return sorted(ends)

    return list(islice(chain.from_iterable(thread_map(search, blocks(len(body), 2 << 20))), most))


def _inflate(piece: memoryview, size: int) -> bytes | None:
    inflater = zlib_ng.decompressobj(-15)
    try:
        plain = inflater.decompress(piece, size + 1)
        # If the piece really ended between two blocks, a last block now ends the stream.
        ends_well = not inflater.unconsumed_tail and not inflater.decompress(_LAST_BLOCK, 1)
    except zlib_ng.error:  # type: ignore[misc]
        return None
    return plain if ends_well and inflater.eof and not inflater.unused_data else None
