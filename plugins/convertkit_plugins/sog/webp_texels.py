"""The loops of `webp` over the texels. A texel is a word of R, G, B and A from the lowest byte up.

A `model` is the five numbers of `webp._Model`. Each band of rows is coded by itself, so that bands
can go to different threads.
"""

import math
from typing import Any

import numpy as np

from convertkit.runtime.kernels import INT, inline, kernel, reads, subroutine, writes
from convertkit_plugins.sog.prefix_codes import (
    ALPHA,
    BLUE,
    CACHE,
    GREEN,
    RED,
    RUNS,
    Integers,
    Words,
    extra_bits,
)

_LONGEST_RUN = 4096
_CACHE_HASH = 0x1E35_A7BD
_FARTHEST_REPEAT = 1 << 20
"""WebP can refer back no more texels than about this."""
_REPEAT = 8


@inline
def _residual(
    texel: Any, guess: Any, green_to_red: int, green_to_blue: int, red_to_blue: int
) -> Any:
    red, green = np.int8(texel - guess), np.int8((texel >> 8) - (guess >> 8))
    blue, alpha = (texel >> 16) - (guess >> 16), (texel >> 24) - (guess >> 24)
    blue = np.int8(blue) - (green_to_blue * green >> 5) - (red_to_blue * red >> 5)
    red_left = red - (green_to_red * green >> 5)
    return np.uint32(
        red_left & 255 | (green & 255) << 8 | (blue & 255) << 16 | np.int8(alpha) << 24
    )


@inline
def _count_bytes(counts: Integers, texel: Any) -> None:
    counts[RED + np.uint8(texel)] += 1
    counts[GREEN + np.uint8(texel >> 8)] += 1
    counts[BLUE + np.uint8(texel >> 16)] += 1
    counts[ALPHA + np.uint8(texel >> 24)] += 1


@kernel(reads("u4", 2), INT, INT, INT, INT)
def sample_bits(pairs: Words, from_left: int, to_red: int, to_blue: int, red_to_blue: int) -> float:
    """The entropy that a model leaves of the second texel of each pair."""
    counts, bits = np.zeros(RUNS, np.int64), 0.0
    for pair in range(len(pairs)):
        guess = pairs[pair, 0] if from_left else np.uint32(0)
        _count_bytes(counts, _residual(pairs[pair, 1], guess, to_red, to_blue, red_to_blue))
    for count in counts:
        bits += count * math.log2(len(pairs) / count) if count else 0
    return bits


@subroutine
def _residuals(texels: Words, first: int, height: int, model: Integers) -> Words:
    """Those of up to `height` rows from the `first` on."""
    kept, to_red, to_blue, red_to_blue = np.uint32(-model[0]), model[1], model[2], model[3]
    end, width = min(first + height, len(texels)), texels.shape[1]
    residuals = np.empty((end - first) * width, np.uint32)
    for y in range(first, end):
        row, out = texels[y], residuals[(y - first) * width :]
        # A row's first texel is predicted from the one above, and the image's from opaque black.
        above = texels[y - 1, 0] if y else np.uint32(0xFF00_0000)
        out[0] = _residual(row[0], above & kept, to_red, to_blue, red_to_blue)
        later, rest = row[1:], out[1:]
        for x in range(len(later)):
            rest[x] = _residual(later[x], row[x] & kept, to_red, to_blue, red_to_blue)
    return residuals


@subroutine
def _shortcut(residuals: Words, at: int, cache: Integers, bits: int) -> tuple[Any, Any, Any]:
    """A symbol that stands for whole texels, or else 0; its extra bits; and how many texels."""
    texel, length = np.int64(residuals[at]), 0
    if at and residuals[at - 1] == texel:
        most = min(_LONGEST_RUN, len(residuals) - at)
        while length < most and residuals[at + length] == texel:
            length += 1
    if length > 1:
        extra = 0
        while length - 1 >> extra > 3:
            extra += 1
        return RUNS + 2 * extra + (length - 1 >> extra), length - 1 & (1 << extra) - 1, length
    argb = texel & 0xFF00_FF00 | texel >> 16 & 255 | (texel & 255) << 16
    place = (argb * _CACHE_HASH & 0xFFFF_FFFF) >> 32 - bits
    is_cached, cache[place] = cache[place] == texel, texel
    return (CACHE + place) * is_cached, 0, 1


@kernel(reads("u4", 2), INT, INT, reads("i8", 1), writes("i8", 2))
def count_symbols(
    texels: Words, first: int, height: int, model: Integers, counts: Integers
) -> None:
    """Fill a row of `counts` for each band of `height` rows, from the `first` row on."""
    for band in range(len(counts)):
        residuals, own = _residuals(texels, first + band * height, height, model), counts[band]
        if not model[4]:
            for texel in residuals:
                _count_bytes(own, texel)
            continue
        at, cache = 0, np.full(1 << model[4], -1)
        while at < len(residuals):
            symbol, _, length = _shortcut(residuals, at, cache, model[4])
            if symbol:
                own[symbol] += 1
            else:
                _count_bytes(own, residuals[at])
            at += length


@inline
def _joined(first: Any, second: Any) -> tuple[Any, Any]:
    """The bits of two table entries, one after the other, and their number."""
    first, second = np.int64(first), np.int64(second)
    return first & 0xFFFF | (second & 0xFFFF) << (first >> 16), (first >> 16) + (second >> 16)


@inline
def _pushed(words: Words, state: tuple[Any, Any, Any], code: tuple[Any, Any]) -> Any:
    """The state is the word being filled, its bits so far, and their number."""
    word, pending, filled = state[0], state[1] | code[0] << state[2], state[2] + code[1]
    # Storing every time, and stepping on only when the word is full, avoids a branch.
    words[np.uint64(word)] = pending
    return word + (filled >> 5), pending >> (filled & 32), filled & 31


@subroutine
def _pushed_bytes(words: Words, state: tuple[Any, Any, Any], table: Words, texel: Any) -> Any:
    green, red = table[GREEN + np.uint8(texel >> 8)], table[RED + np.uint8(texel)]
    blue, alpha = table[BLUE + np.uint8(texel >> 16)], table[ALPHA + np.uint8(texel >> 24)]
    return _pushed(words, _pushed(words, state, _joined(green, red)), _joined(blue, alpha))


@kernel(reads("u4", 2), INT, INT, reads("i8", 1), reads("u4", 2), writes("u4", 1), INT)
def put_symbols(
    texels: Words,
    first: int,
    height: int,
    model: Integers,
    tables: Words,
    words: Words,
    shift: int,
) -> None:
    """Write what `count_symbols` counted, from bit `shift`, with a table for each band."""
    state = 0, 0, shift
    for band in range(len(tables)):
        residuals, table = _residuals(texels, first + band * height, height, model), tables[band]
        if not model[4]:
            for texel in residuals:
                state = _pushed_bytes(words, state, table, texel)
            continue
        at, cache = 0, np.full(1 << model[4], -1)
        while at < len(residuals):
            symbol, extra, length = _shortcut(residuals, at, cache, model[4])
            if symbol:
                code = _joined(table[symbol], extra | extra_bits(symbol) << 16)
                state = _pushed(words, state, code)
            else:
                state = _pushed_bytes(words, state, table, residuals[at])
            at += length
    words[state[0]] = state[1]


@kernel(reads("u4", 1))
def repeated_share(texels: Words) -> float:
    """About how much of the image is stretches that came before, other than runs of one texel."""
    seen, tried, repeats = np.zeros(1 << 16, np.int32), 0, 0
    for at in range(len(texels) - _REPEAT):
        # A stretch is sampled by what it holds, so that its repeats are sampled too.
        key = np.uint32((texels[at] * 31 + texels[at + 1]) * _CACHE_HASH)
        if key >> 26 == 1:
            for texel in texels[at + 2 : at + _REPEAT]:
                key = np.uint32((key ^ texel) * _CACHE_HASH)
            before, seen[key >> 16], tried = seen[key >> 16], at, tried + 1
            same = 0 < at - before < _FARTHEST_REPEAT
            changes = 0
            for step in range(_REPEAT):
                same &= texels[before + step] == texels[at + step]
                changes += texels[at + step] != texels[at + step + 1]
            repeats += same and changes > _REPEAT // 2
    return repeats / max(tried, 1)
