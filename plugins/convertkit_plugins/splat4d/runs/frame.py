"""Whole frames, made of pieces that do not depend on one another."""

import struct
from collections.abc import Sequence
from functools import cache

import numpy as np
import zstandard

from convertkit.runtime import blocks, thread_map
from convertkit.runtime.kernels import INT, kernel, reads, writes
from convertkit_plugins.splat4d.runs.bits import Bytes, Ints, store
from convertkit_plugins.splat4d.runs.literals import write_literals
from convertkit_plugins.splat4d.runs.sequences import (
    OFFSET,
    SHORTEST_RUN,
    coding_table,
    mark_runs,
    split_runs,
    write_sequences,
)

BLOCK_SYMBOLS = 16_380
"""A multiple of every count of channels, which fits the 14 bits of a literals header."""
_PIECE_SYMBOLS = 16 * BLOCK_SYMBOLS  # for one thread at a time

# The magic number, the flags for a checksum and a size of four bytes, and a window of 128 KiB.
_HEADER = struct.Struct("<4sBBI")
_FLAGS, _WINDOW = 0x84, 7 << 3
_LAST_BLOCK = b"\1\0\0"  # an empty one
_STORE_ONLY = -(1 << 17)  # libzstd's fastest level

_coding = cache(lambda: coding_table(BLOCK_SYMBOLS))


def compress_runs(planes: Sequence[Bytes], offset: int) -> bytes:
    """The planes, one after another, with runs of bytes that repeat the one `offset` before."""

    def compress(piece: Bytes) -> memoryview:
        # A block that does not shrink is stored as it is, but is first coded in full.
        out = np.empty(len(piece) + 4 * BLOCK_SYMBOLS, np.uint8)
        return out[: _write_blocks(piece, offset, _coding(), out)].data

    pieces = [plane[rows] for plane in planes for rows in blocks(len(plane), _PIECE_SYMBOLS)]
    header = _HEADER.pack(zstandard.FRAME_HEADER, _FLAGS, _WINDOW, sum(map(len, planes)))
    return b"".join([header, *thread_map(compress, pieces), _LAST_BLOCK, _checksum(pieces)])


def _checksum(pieces: list[Bytes]) -> bytes:
    """libzstd offers its XXH64 only as the end of a frame, so one is made and thrown away."""
    frame = zstandard.ZstdCompressor(_STORE_ONLY, write_checksum=True).compressobj()
    for piece in pieces:
        frame.compress(piece.data)
    return frame.flush()[-4:]


@kernel(reads("u1", 1), INT, reads("i4", 2), writes("u1", 1))
def _write_blocks(symbols: Bytes, offset: int, coding: Ints, out: Bytes) -> int:
    """Fill `out` with blocks, none of them marked as the last, and give their length."""
    literals = np.empty(BLOCK_SYMBOLS, np.uint8)
    sequences = np.empty((3, BLOCK_SYMBOLS // SHORTEST_RUN), np.int32)
    scratch, tables = np.empty((6, 256), np.int32), np.empty((3, 3, 256), np.int32)
    marks, edges = np.empty(BLOCK_SYMBOLS // 64 + 2, np.uint64), np.empty(BLOCK_SYMBOLS, np.int32)
    flags = np.empty(64 * len(marks), np.uint8)
    start, is_stated = 0, False
    for first in range(0, len(symbols), BLOCK_SYMBOLS):
        block = symbols[first : first + BLOCK_SYMBOLS]
        mark_runs(block, offset, flags, marks)
        kept, runs = split_runs(block, marks, literals, sequences, edges)
        # The first sequence states the offset, plus 3; a 1 then means "as before".
        sequences[OFFSET, :runs] = 1
        sequences[OFFSET, 0] = 1 if is_stated else offset + 3
        end = write_literals(literals[:kept], out, start + 3, scratch, tables[0])
        end = write_sequences(sequences, runs, coding, out, end, scratch, tables)
        compressed = end - start - 3 < len(block)
        is_stated |= compressed and runs > 0
        if not compressed:
            end = start + 3 + len(block)
            for index in range(len(block)):
                out[start + 3 + index] = block[index]
        store(out, start, compressed << 2 | (end - start - 3) << 3, 3)
        start = end
    return start
