"""The kernel that fills the three tables of a compressed PLY.

The arithmetic is float64, as in splat-transform, so that the words agree with its own.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.rotations import split_smallest_three
from convertkit.maths.harmonics import C0
from convertkit.runtime.kernels import BOOL, inline, kernel, reads, writes
from convertkit.runtime.lanes import WIDTH, if_above, least, load, prefetch
from convertkit_plugins.compressed_ply.layout import CHUNK, FIELDS, SCALE_LIMIT

Floats: TypeAlias = NDArray[np.float32]
_AHEAD = 12
"""Rows are scattered in memory, so they are fetched this many before their turn."""
_STRIDE = CHUNK + WIDTH
"""Rows that lay a power of two apart would compete for the same few places in the cache."""
_LIMIT = np.float32(SCALE_LIMIT)
_ROWS = reads("f4", 2, strided=True)


@inline
def _code(fraction: float, top: int) -> np.int32:
    return np.int32(fraction * top + 0.5)


@inline
def _rotation_word(w: float, x: float, y: float, z: float) -> int:
    index, a, b, c = split_smallest_three(w, x, y, z)
    factor = math.sqrt(0.5 / (w * w + x * x + y * y + z * z))
    word = index << 30 | _code(a * factor + 0.5, 1023) << 20 | _code(b * factor + 0.5, 1023) << 10
    return int(word | _code(c * factor + 0.5, 1023))


@inline
def _copy_row(source: Floats, target: Floats, start: int, count: int) -> None:
    for index in range(count):
        target[np.uint64(start + index)] = source[index]


@kernel(
    *(_ROWS, _ROWS, _ROWS, reads("f4", 1, strided=True), _ROWS, reads("f4", 3, strided=True)),
    *(reads("i8", 1), BOOL),
    *(writes("f4", 4), writes("u4", 2), writes("u1", 1)),
)
def encode_chunks(
    positions: Floats,
    log_scales: Floats,
    rotations: Floats,
    logits: Floats,
    dc: Floats,
    rest: Floats,
    rows: NDArray[np.int64],
    is_2dgs: bool,
    bounds: Floats,
    words: NDArray[np.uint32],
    sh: NDArray[np.uint8],
) -> tuple[int, int]:
    """Encode the splats in `rows`, and count the scales and the SH values that were clamped.

    `bounds` is (chunks, 3 groups, least and greatest, 3 axes), and `words` is (N, 4). A chunk's
    splats are gathered first, so that each is fetched once and all the arithmetic is in long loops.
    """
    values, packed = np.empty((14, _STRIDE), np.float32), np.empty((4, CHUNK), np.int32)
    width = rest.shape[1] * rest.shape[2]
    harmonics = np.empty(CHUNK * width, np.float32)
    clamped_scales = clamped_sh = 0
    for chunk in range(len(bounds)):
        first, count = chunk * CHUNK, min(CHUNK, len(rows) - chunk * CHUNK)
        # Asked for in a tight loop, the pages of many splats are looked up at once.
        for later in rows[first + _AHEAD : first + _AHEAD + CHUNK]:
            prefetch(positions[np.uint64(later)], 0)
        for slot in range(CHUNK):
            # A short chunk is filled up with its last splat, which leaves the bounds as they are.
            row = np.uint64(rows[first + min(slot, count - 1)])
            upcoming = np.uint64(rows[min(first + slot + _AHEAD, len(rows) - 1)])
            prefetch(log_scales[upcoming], 0)
            prefetch(rotations[upcoming], 3)
            prefetch(dc[upcoming], 2)
            for axis in range(3):
                values[axis, slot] = positions[row, axis]
                values[3 + axis, slot] = log_scales[row, axis]
                values[6 + axis, slot] = dc[row, axis]
            for axis in range(4):
                values[9 + axis, slot] = rotations[row, axis]
            values[13, slot] = logits[row]
            if rest.shape[2] == 45:  # With a constant count, the copy is a few vector moves.
                for index in (0, 16, 32):
                    prefetch(rest[upcoming, 0], index + 8)
                _copy_row(rest[row, 0], harmonics, slot * 45, 45)
                continue
            for part in range(rest.shape[1]):
                prefetch(rest[upcoming, part], 0)
                prefetch(rest[upcoming, part], rest.shape[2] - 1)
                _copy_row(
                    rest[row, part], harmonics, slot * width + part * rest.shape[2], rest.shape[2]
                )

        for axis in range(3):
            # The reader makes the third axis of a 2DGS scene flat again.
            flat = np.float32(-np.inf if is_2dgs and axis == 2 else 0)
            for slot in range(CHUNK):
                scale = values[3 + axis, slot]
                clamped_scales += (abs(scale) > _LIMIT) & (scale != flat) & (slot < count)
                values[3 + axis, slot] = min(max(scale, -_LIMIT), _LIMIT)
                values[6 + axis, slot] = values[6 + axis, slot] * C0 + 0.5
        for slot in range(CHUNK):
            packed[0, slot] = packed[2, slot] = 0
            packed[3, slot] = _code(1 / (1 + math.exp(-np.float64(values[13, slot]))), 255)
        for slot in range(CHUNK):
            w, x = np.float64(values[9, slot]), np.float64(values[10, slot])
            y, z = np.float64(values[11, slot]), np.float64(values[12, slot])
            packed[1, slot] = _rotation_word(w, x, y, z)
        for index in range(9):
            word, shift, top = FIELDS[index]
            lows = highs = load(values, index * _STRIDE)
            for start in range(index * _STRIDE, index * _STRIDE + CHUNK, WIDTH):
                some = load(values, start)
                lows, highs = if_above(lows, some, some, lows), if_above(some, highs, some, highs)
            low, high = least(lows), -least(highs * -1)
            bounds[chunk, index // 3, 0, index % 3] = low
            bounds[chunk, index // 3, 1, index % 3] = high
            span = np.float64(high) - low if high > low else 1.0
            target, factor = packed[word], np.int32(1 << shift)
            for slot in range(CHUNK):
                target[slot] |= _code((np.float64(values[index, slot]) - low) / span, top) * factor
        out = words[first:]
        for slot in range(count):
            for word in range(4):
                out[slot, word] = packed[word, slot]

        codes, outside = sh[first * width :], np.int32(0)
        for index in range(count * width):
            level = harmonics[index] * np.float32(32)
            outside = np.int32(outside + (abs(level) > np.float32(128)))
            level = min(max(level, np.float32(-128)), np.float32(127))
            codes[index] = np.int32(np.floor(level)) + 128
        clamped_sh += int(outside)
    return clamped_scales, clamped_sh
