"""A cloud laid out for vector code.

A *table* is float32 (blocks, rows, 16). A block holds sixteen splats, one in each lane, and a row
holds one of their values. So a kernel reads each block from one stretch of memory.
"""

import math
import weakref
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering.fitting import FIELDS
from convertkit.runtime import allocate, blocks, map_blocks
from convertkit.runtime.kernels import INT, kernel, reads, writes
from convertkit.runtime.lanes import load, prefetch, store, transpose

Floats: TypeAlias = NDArray[np.float32]

BOOST, POSITION, LOG_SCALE, ROTATION, LOGIT, SH_DC, SH_REST = 0, 1, 4, 7, 11, 12, 15
"""The first row of each field. `BOOST` is log₂ of an opacity above 1, else 0 or `LEFT_OUT`."""
FIRST_ROW = dict(zip(FIELDS, (POSITION, LOG_SCALE, ROTATION, LOGIT, SH_DC, SH_REST), strict=True))
LEFT_OUT = -1000
BLOCKS_IN_WORD = 4
"""So many blocks have one 64-bit word in a set with a bit for each splat."""

# `allocate` soon turns to temporary files, whose pages are slow to write again and again. So the
# renderer keeps this much in private memory first.
_MOST_PRIVATE_BYTES, _SMALL_BYTES = 640 << 20, 4 << 20
_SPLATS_IN_CACHE = 16_384

_private: dict[int, int] = {}


def lanes(*shape: int, cleared: bool = True) -> Floats:
    """float32 (*shape, 16), each row of which lies in one cache line."""
    size = 16 * math.prod(shape)
    make: Any = np.zeros if cleared else np.empty
    if 4 * size < _SMALL_BYTES:
        spare = make(size + 16, np.float32)
    elif 4 * size + sum(_private.copy().values()) > _MOST_PRIVATE_BYTES:
        spare = allocate(size + 16)
    else:
        spare = make(size + 16, np.float32)
        _private[id(spare)] = spare.nbytes
        weakref.finalize(spare, _private.pop, id(spare))
    start = -spare.ctypes.data // 4 % 16
    return spare[start : start + size].reshape(*shape, 16)  # type: ignore[no-any-return]


def block_count(splats: int) -> int:
    """It is above 0, and a multiple of `BLOCKS_IN_WORD`."""
    return BLOCKS_IN_WORD * max(1, -(-splats // (16 * BLOCKS_IN_WORD)))


@kernel(reads("f4", 3, strided=True), INT, writes("f4", 3))
def _pack(values: Floats, first_row: int, table: Floats) -> None:
    width = values.shape[2]
    for first in range(0, len(values), 16):
        block = np.uint64(first >> 4)
        for part in range(values.shape[1]):
            for column in range(width):
                row = np.uint64(first_row + part * width + column)
                for lane in range(min(16, len(values) - first)):
                    table[block, row, lane] = values[np.uint64(first + lane), part, column]


@kernel(reads("f4", 2, strided=True), INT, writes("f4", 3), wide=True)
def _pack_wide(values: Floats, first_row: int, table: Floats) -> None:
    """For whole blocks of splats that have sixteen values or more, side by side."""
    square, pitch, width = np.empty(256, np.float32), values.strides[0] // 4, values.shape[1]
    for block in range(len(values) >> 4):
        for some in range(0, width, 16):
            column = min(some, width - 16)
            for lane in range(16):
                start = pitch * (16 * block + lane) + column
                prefetch(values, start + 32 * pitch)
                store(square, 16 * lane, load(values, start))
            transpose(square, 0, table, 16 * (table.shape[1] * block + first_row + column))


def pack(values: Floats, first_row: int, table: Floats) -> None:
    """Put (N,), (N, A) or (N, A, B) values into the rows of a table from `first_row` on."""
    if (
        values.ndim == 3
        and values[:1].size >= 16
        and values[0].flags.c_contiguous
        and not values.strides[0] % 4
    ):
        _pack_wide(values.reshape(len(values), -1), first_row, table)
        values, table = values[len(values) & -16 :], table[len(values) >> 4 :]
    _pack(values[(slice(None), *[None] * (3 - values.ndim))], first_row, table)


@kernel(reads("f4", 3), INT, reads("f4", 1), writes("f4", 2))
def _unpack(table: Floats, first_row: int, wanted: Floats, values: Floats) -> None:
    for i in range(len(values)):
        kept = np.int32(
            wanted[i] > 0
        )  # Multiplying the bits clears a NaN too, and needs no branch.
        for column in range(values.shape[1]):
            bits = np.float32(table[i >> 4, np.uint64(first_row + column), i & 15]).view(np.int32)
            values[i, column] = np.int32(bits * kept).view(np.float32)


def unpack_into(
    values: Floats, table: Floats, first_row: int, wanted: Floats | None = None
) -> None:
    """The reverse of `pack`, for C-ordered `values`. They are 0 where `wanted` is not above 0."""
    wanted = np.ones(len(values), np.float32) if wanted is None else wanted
    _unpack(table, first_row, wanted, values.reshape(len(values), math.prod(values.shape[1:])))


def unpack(table: Floats, first_row: int, shape: tuple[int, ...]) -> Floats:
    values = allocate(shape)

    def fill(rows: slice) -> None:
        unpack_into(values[rows], table[rows.start // 16 :], first_row)

    map_blocks(fill, len(values), size=4096)
    return values


def new_table(cloud: GaussianCloud, count: int) -> Floats:
    """`count` blocks for splats like the cloud's, not yet filled."""
    return lanes(count, SH_REST + 3 * cloud.sh_rest.shape[2], cleared=False)


def fill_table(table: Floats, cloud: GaussianCloud) -> None:
    """`table` has `block_count` blocks for the cloud."""
    table[-BLOCKS_IN_WORD:] = 0
    table[-BLOCKS_IN_WORD:, BOOST] = LEFT_OUT
    for rows in blocks(len(cloud), _SPLATS_IN_CACHE):
        part, some = cloud[rows], table[rows.start // 16 :]
        boost = np.zeros(len(part), np.float32)
        if part.linear_alphas is not None:
            boost = np.log2(part.linear_alphas.clip(1, 1e30))
        pack(np.where(part.valid(), boost, LEFT_OUT), BOOST, some)
        for name, row in FIRST_ROW.items():
            pack(getattr(part, name), row, some)
