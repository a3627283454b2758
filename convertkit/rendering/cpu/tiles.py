"""One view of a table: projects it, then gathers, sorts and blends the footprints of each tile."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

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
from convertkit.rendering.cpu.table import Floats, lanes
from convertkit.runtime import blocks, map_blocks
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

_BLOCKS_AT_ONCE = 1024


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


@kernel(reads("u8", 1), reads("u8", 1))
def _count(in_row: NDArray[np.uint64], in_column: NDArray[np.uint64]) -> int:
    count = 0
    for word in range(len(in_row)):
        count += bit_count(in_row[word] & in_column[word])
    return count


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
    """Copy a tile's footprints, and give the most strokes that they can make.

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

    strokes = 0
    for slot in range(count):
        prefetch(footprints, 16 * members[np.uint64(min(slot + 24, count - 1))])
        at = 16 * np.int64(members[slot])
        store(gathered, 16 * slot, lesser(greater(load(footprints, at) - corner, least), most))
        depth = np.int64(np.float32(footprints[at + DEPTH]).view(np.int32))
        keys[slot] = (depth ^ (depth >> 63 & 0x7FFF_FFFF)) << 32 | slot
        wide = min(footprints[at + RIGHT] - footprints[at + LEFT], np.float32(TILE_WIDTH))
        strokes += (int(wide) + 40) >> 5
    return strokes


class Projected:
    """The footprints of one view, and a bit for each in every row and column of tiles."""

    def __init__(self, table: Floats, camera: Floats, footprints: Floats) -> None:
        self.discs = camera[lenses.MODE] == lenses.DISCS
        self._footprints = footprints.reshape(-1)
        rows = len(blocks(int(camera[lenses.HEIGHT]), TILE_HEIGHT))
        columns = len(blocks(int(camera[lenses.WIDTH]), TILE_WIDTH))
        bits = np.zeros((rows + columns, -(-len(footprints) // 4)), np.uint64)
        self._in_rows, self._in_columns = bits[:rows], bits[rows:]
        outputs = footprints, self._in_rows.view(np.uint16), self._in_columns.view(np.uint16)

        def work(some: slice) -> None:
            for wrapped in range(len(footprints) // len(table)):
                project(table, camera, bool(wrapped), some.start, some.stop, *outputs)

        map_blocks(work, len(table), size=_BLOCKS_AT_ONCE)

    def paint(self, tile: Tile, *, depths: bool = False) -> Painted:
        """With `depths`, each splat's depth takes the place of its red."""
        left, top = tile.columns.start, tile.rows.start
        bits = self._in_rows[top // TILE_HEIGHT], self._in_columns[left // TILE_WIDTH]
        count = _count(*bits)
        members, keys = np.empty(count, np.uint32), np.empty(count, np.int64)
        memory = lanes(4 * tile.cells + count, cleared=False)
        state, footprints = memory[count:].reshape(-1, 4, 16), memory[:count].reshape(-1)
        most = _gather(*bits, self._footprints, left, top, members, footprints, keys)
        if depths:
            footprints[RED::16] = footprints[DEPTH::16]
        keys.sort()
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


class Projector:
    """Projects one table. Each view reuses the memory of an earlier one, whose pages are ready."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        self._spare: dict[int, list[Floats]] = {1: [], 2: []}

    @contextmanager
    def through(self, camera: Floats) -> Iterator[Projected]:
        copies = 2 if camera[lenses.LENS] == lenses.EQUIRECT else 1
        try:
            footprints = self._spare[copies].pop()
        except IndexError:
            footprints = lanes(copies * len(self.table), 16, cleared=False)
        yield Projected(self.table, camera, footprints)
        self._spare[copies].append(footprints)
