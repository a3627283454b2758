"""Turns a block into tokens. `prices` are the bits of each symbol, with its extra bits."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import bit_count, lowest_bit
from convertkit_plugins.spz.deflate.symbols import (
    END_OF_BLOCK,
    FIRST_DISTANCE,
    LONGEST,
    SHORTEST,
    SYMBOL_MASK,
    WINDOW,
    Bytes,
    Integer,
    Integers,
    Tokens,
    distance_token,
    length_token,
)

PADDING = 8
"""The bytes that must follow a text, since it is read a word at a time."""
HASH_BITS = 17

_MIXER = 0x2545_F491_4F6C_DD1D
_LOW_BITS = 0x7F7F_7F7F_7F7F_7F7F
_ONES = 0x0101_0101_0101_0101
_RUN_BYTES = 4
"""A run of one byte costs about as much as this many of that byte."""
_RUN_BITS = 5
"""About what it costs to take up a run again that a repeat has cut."""


@subroutine
def _word(text: Bytes, at: Integer) -> int:
    """Eight bytes, which LLVM reads with one load."""
    word = 0
    for byte in range(8):
        word |= int(np.int64(text[np.uint64(at + byte)])) << 8 * byte
    return word


@subroutine
def _nonzero_bytes(word: int) -> int:
    """The top bit of each byte that is not 0."""
    return ((word & _LOW_BITS) + _LOW_BITS | word) & ~_LOW_BITS


@subroutine
def _repeat_start(text: Bytes, at: int, distance: int, earliest: int) -> int:
    while at > earliest and at >= distance + 8:
        difference = _word(text, at - 8) ^ _word(text, at - 8 - distance)
        if difference:
            marks = _nonzero_bytes(difference) >> 7 & _ONES
            for shift in (8, 16, 32):
                marks |= marks >> shift
            at -= 8 - bit_count(marks)
            break
        at -= 8
    return max(at, earliest)


@subroutine
def _repeat_length(text: Bytes, at: int, distance: Integer, stop: int) -> int:
    length, most = 0, min(stop - at, LONGEST)
    while length < most:
        difference = _word(text, at + length) ^ _word(text, at + length - distance)
        if difference:
            length += lowest_bit(difference) >> 3
            break
        length += 8
    return min(length, most)


@subroutine
def find_repeats(
    text: Bytes,
    start: int,
    stop: int,
    key_bytes: int,
    stride: int,
    last_seen: NDArray[np.uint16],
    found: Integers,
) -> int:
    """At every `stride`th byte, see whether the next `key_bytes` stood there before.

    Gives the number of entries in `found`, each a place above 16 bits of distance.
    """
    count, unused_bits = 0, 64 - 8 * key_bytes
    later_bytes = -1 << unused_bits + 8
    for at in range(start + -start % stride, stop, stride):
        key = _word(text, at) << unused_bits
        slot = np.uint64(key * _MIXER) >> np.uint64(64 - HASH_BITS)
        # The table never points before the text, since it starts as zeros and only ages.
        distance = (at - last_seen[slot]) & WINDOW - 1
        last_seen[slot] = at
        found[np.uint64(count)] = at << 16 | distance
        # A key that is mostly runs of one byte is seldom worth a repeat.
        is_mixed = bit_count(_nonzero_bytes(key ^ key << 8) & later_bytes) >= key_bytes // 4
        count += (_word(text, at - distance) << unused_bits == key) & is_mixed
    return count


@subroutine
def keep_worthwhile(
    text: Bytes, start: int, stop: int, found: Integers, prices: Integers, repeats: Integers
) -> tuple[int, int]:
    """List the repeats that save bits, each with its length above it; count them and the bits."""
    # The bits that the block takes up to each byte without repeats. A long run's tail is free.
    is_paid, spent = np.empty(stop - start, np.uint8), np.empty(stop - start + 1, np.int32)
    is_paid[:] = 1
    for at in range(max(start, _RUN_BYTES), stop):
        differs = False
        for back in range(1, _RUN_BYTES + 1):
            differs |= text[np.uint64(at - back)] != text[np.uint64(at)]
        is_paid[np.uint64(at - start)] = differs
    spent[0] = total = 0
    for place in range(stop - start):
        total += prices[text[np.uint64(start + place)]] * is_paid[place]
        spent[place + 1] = total

    kept, all_saved, covered = 0, 0, start
    for entry in found:
        at, distance = entry >> 16, entry & 0xFFFF
        if at < covered or not distance:
            continue
        end = at + _repeat_length(text, at, distance, stop)
        at = _repeat_start(text, at, distance, max(covered, end - LONGEST))
        price = prices[length_token(max(end - at, SHORTEST)) & SYMBOL_MASK]
        price += prices[distance_token(distance) & SYMBOL_MASK]
        price += _RUN_BITS * ((_word(text, end - 1) ^ _word(text, end)) & 0xFFFFFF == 0)
        saved = spent[np.uint64(end - start)] - spent[np.uint64(at - start)] - price
        if (saved > 0) & (end - at >= SHORTEST):
            repeats[np.uint64(kept)] = end - at << 48 | at << 16 | distance
            kept, all_saved, covered = kept + 1, all_saved + saved, end
    return kept, all_saved


@subroutine
def tokenise(
    text: Bytes, start: int, stop: int, repeats: Integers, prices: Integers, tokens: Tokens
) -> int:
    """The repeats, with runs and literals between them. Gives the number of tokens."""
    at, used = start, 0
    if start == 0:
        tokens[0], at, used = text[0], 1, 1
    for index in range(len(repeats) + 1):
        gap_end = repeats[index] >> 16 & 0xFFFFFFFF if index < len(repeats) else stop
        while at < gap_end:
            word = _word(text, at - 1)
            byte = word >> 8 & 255
            if (word ^ word >> 8) & 0xFFFFFF == 0:
                length = _repeat_length(text, at, np.int64(1), gap_end)
                token = length_token(max(length, SHORTEST))
                price = prices[token & SYMBOL_MASK] + prices[FIRST_DISTANCE]
                if length >= SHORTEST and price < length * prices[byte]:
                    tokens[np.uint64(used)], tokens[np.uint64(used + 1)] = token, FIRST_DISTANCE
                    at, used = at + length, used + 2
                    continue
            tokens[np.uint64(used)] = byte
            at, used = at + 1, used + 1
        if index < len(repeats):
            length = repeats[index] >> 48
            tokens[np.uint64(used)] = length_token(length)
            tokens[np.uint64(used + 1)] = distance_token(repeats[index] & 0xFFFF)
            at, used = at + length, used + 2
    tokens[used] = END_OF_BLOCK
    return used + 1
