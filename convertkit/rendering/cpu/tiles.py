"""The footprints of one view: gathers, sorts and blends those of each tile."""

from __future__ import annotations

from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.cpu import lenses
from convertkit.rendering.cpu.blending import Integers, blend
from convertkit.rendering.cpu.projection import (
    BLUE,
    BOTTOM,
    DEPTH,
    GREEN,
    LEFT,
    LEVEL,
    RED,
    RIGHT,
    TILE_HEIGHT,
    TILE_WIDTH,
    TOP,
    A,
    B,
    D,
    E,
    F,
    X,
    Y,
    project,
)
from convertkit.rendering.cpu.table import BLOCKS_IN_WORD, Floats, lanes
from convertkit.runtime import blocks
from convertkit.runtime.kernels import INT, kernel, reads, writes
from convertkit.runtime.lanes import (
    bit_count,
    greater,
    lesser,
    load,
    lowest_bit,
    prefetch,
    store,
)
from convertkit.runtime.sorting import radix_sort


class Tile(NamedTuple):
    rows: slice
    columns: slice

    @property
    def size(self) -> tuple[int, int]:
        return self.columns.stop - self.columns.start, self.rows.stop - self.rows.start

    @property
    def cells(self) -> int:
        return 8 * -(-self.size[0] // 4)


def tiles_of(size: tuple[int, int]) -> list[Tile]:
    columns = blocks(size[0], TILE_WIDTH)
    return [Tile(rows, each) for rows in blocks(size[1], TILE_HEIGHT) for each in columns]


class Painted(NamedTuple):
    """A tile, with all that went into it. `blending` describes `state` and `strokes`."""

    state: Floats
    strokes: Integers
    footprints: Floats
    """Those that reach the tile, flat, and with places that are given from its corner."""
    members: NDArray[np.uint32]
    """The number of each among all the view's footprints."""


@kernel(reads("u8", 2), INT, INT, writes("i8", 2))
def _count(bits: NDArray[np.uint64], first: int, end: int, counts: Integers) -> None:
    """How many footprints each tile has in a range of words. `bits` has rows, then columns."""
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            in_row, in_column, count = (
                bits[row, first:end],
                bits[len(counts) + column, first:end],
                0,
            )
            for word in range(len(in_row)):
                count += bit_count(in_row[word] & in_column[word])
            counts[row, column] = count


@kernel(
    reads("u8", 1),
    reads("u8", 1),
    reads("f4", 1),
    INT,
    INT,
    writes("u4", 1),
    writes("f4", 1),
    writes("i8", 1),
    wide=True,
)
def _gather(
    in_row: NDArray[np.uint64],
    in_column: NDArray[np.uint64],
    footprints: Floats,
    left: int,
    top: int,
    members: NDArray[np.uint32],
    gathered: Floats,
    keys: Integers,
) -> int:
    """Copy a tile's footprints, sort their keys, and give the most strokes that they can make.

    A key is the depth, as an integer of the same order, above the footprint's place in `gathered`.
    """
    count = 0
    for word in range(len(in_row)):
        bits = np.int64(in_row[word] & in_column[word])
        while bits:
            members[np.uint64(count)] = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            count += 1

    limits = np.zeros(48, np.float32)  # the corner, then the least and the greatest of each value
    for value in range(16):
        limits[16 + value], limits[32 + value] = -np.inf, np.inf
    for value in (X, LEFT, RIGHT):
        limits[value] = left
    for value in (Y, TOP, BOTTOM):
        limits[value] = top
    limits[16 + LEFT] = limits[16 + TOP] = 0
    limits[32 + RIGHT], limits[32 + BOTTOM] = TILE_WIDTH - 1, TILE_HEIGHT - 1
    corner, least, most = load(limits, 0), load(limits, 16), load(limits, 32)

    strokes, nearest, farthest, unsorted = 0, 1 << 31, -1 << 31, np.empty(count, np.int64)
    for slot in range(count):
        prefetch(footprints, 16 * members[np.uint64(min(slot + 24, count - 1))])
        at = 16 * np.int64(members[slot])
        store(gathered, 16 * slot, lesser(greater(load(footprints, at) - corner, least), most))
        depth: Any = np.int64(np.float32(footprints[at + DEPTH]).view(np.int32))
        depth ^= depth >> 63 & 0x7FFF_FFFF
        nearest, farthest = min(nearest, depth), max(farthest, depth)
        unsorted[slot] = depth << 32 | slot
        wide = min(footprints[at + RIGHT] - footprints[at + LEFT], np.float32(TILE_WIDTH))
        strokes += (int(wide) + 40) >> 5
    radix_sort(unsorted, nearest, farthest, keys)
    return strokes


class Projected:
    """The footprints of one view, and a bit for each in every row and column of tiles."""

    def __init__(self, camera: Floats, footprints: Floats) -> None:
        self.discs, self.camera = camera[lenses.MODE] == lenses.DISCS, camera
        self.memory, self._footprints = footprints, footprints.reshape(-1)
        rows = -(-int(camera[lenses.HEIGHT]) // TILE_HEIGHT)
        columns = -(-int(camera[lenses.WIDTH]) // TILE_WIDTH)
        self._bits = np.zeros((rows + columns, len(footprints) // BLOCKS_IN_WORD), np.uint64)
        self._in_rows, self._in_columns = self._bits[:rows], self._bits[rows:]
        self._counts, self._lock = np.zeros((rows, columns), np.int64), Lock()

    def take_in(self, table: Floats, first: int, wrapped: bool) -> None:
        """Project part of a table into the footprints from the block `first` on."""
        bits = self._in_rows.view(np.uint16), self._in_columns.view(np.uint16)
        project(table, self.camera, wrapped, first, self.memory, *bits)
        counts = np.empty_like(self._counts)
        _count(self._bits, first // BLOCKS_IN_WORD, (first + len(table)) // BLOCKS_IN_WORD, counts)
        with self._lock:
            self._counts += counts

    def paint(self, tile: Tile, *, depths: bool = False) -> Painted:
        """With `depths`, each splat's depth takes the place of its red."""
        left, top = tile.columns.start, tile.rows.start
        row, column = top // TILE_HEIGHT, left // TILE_WIDTH
        bits, count = (self._in_rows[row], self._in_columns[column]), self._counts.item(row, column)
        members, keys = np.empty(count, np.uint32), np.empty(count, np.int64)
        memory = lanes(4 * tile.cells + count, cleared=False)
        state, footprints = memory[count:].reshape(-1, 4, 16), memory[:count].reshape(-1)
        most = _gather(*bits, self._footprints, left, top, members, footprints, keys)
        if depths:
            footprints[RED::16] = footprints[DEPTH::16]
        strokes = np.empty(2 * most + 2, np.int64)
        made = blend(footprints, keys, *tile.size, self.discs, state, strokes)
        return Painted(state, strokes[: 2 * made], footprints, members)

    def listed(self, count: int) -> tuple[Floats, Integers, NDArray[np.uint16]]:
        """What `project_cloud` gives, for a cloud of `count` splats."""
        anywhere = np.bitwise_or.reduce(self._in_rows).view(np.uint8)
        visible = np.flatnonzero(np.unpackbits(anywhere, count=count, bitorder="little"))
        found = self._footprints.reshape(-1, 16)[visible]
        footprints = np.zeros((count, 12), np.float32)
        footprints[visible] = found[:, [X, Y, A, B, B, D, E, F, LEVEL, RED, GREEN, BLUE]]
        footprints[:, [4] if self.discs else [4, 6, 7]] = 0
        keys = found[:, DEPTH].view(np.int32).astype(np.int64) << 32 | visible
        order = keys.argsort()
        return footprints, keys[order], found[order, LEFT:].astype(np.uint16)
