"""Cuts a text into blocks, and writes each with Huffman codes of its own, or as it is."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import INT, kernel, reads, subroutine, writes
from convertkit_plugins.spz.deflate.huffman import canonical_codes, code_lengths
from convertkit_plugins.spz.deflate.repeats import (
    HASH_BITS,
    PADDING,
    find_repeats,
    keep_worthwhile,
    tokenise,
)
from convertkit_plugins.spz.deflate.symbols import (
    END_OF_BLOCK,
    EXTRA_BITS,
    FIRST_DISTANCE,
    SYMBOL_BITS,
    SYMBOL_MASK,
    SYMBOLS,
    Bytes,
    Integer,
    Integers,
    Tokens,
)

Words = NDArray[np.uint32]
Cursor = tuple[Integer, Integer]
"""The number of bits written, and those of them that do not fill a word yet."""

_BLOCK = 32768
_MOST_TABLE_BYTES = 1024
_TABLE_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
_UNSEEN_SYMBOL_BITS, _UNSEEN_DISTANCE_BITS = 12, 7


def deflated(plain: Bytes, key_bytes: int, stride: int) -> tuple[memoryview, int]:
    """Raw deflate that ends in a sync flush, and about how many bytes its repeats have saved.

    A repeat is looked for at every `stride`th byte, by the next `key_bytes` (3 to 8).
    """
    text = np.concatenate([plain, np.zeros(PADDING, np.uint8)])
    # No block takes more than its bytes and 6, but its table is written before that is known.
    words = np.empty((len(plain) + 6 * (len(plain) // _BLOCK) + _MOST_TABLE_BYTES) // 4, "<u4")
    size, saved_bits = _deflate(text, key_bytes, stride, np.zeros(1 << HASH_BITS, np.uint16), words)
    return words.view(np.uint8)[:size].data, saved_bits // 8


@subroutine
def _put(words: Words, cursor: Cursor, value: Integer, bits: Integer) -> Cursor:
    """Append at most 32 bits."""
    written, pending = cursor
    pending |= value << (written & 31)
    words[np.uint64(written >> 5)] = pending
    return written + bits, pending >> ((written & 31) + bits & 32)


@subroutine
def _put_stored(words: Words, cursor: Cursor, text: Bytes) -> Cursor:
    cursor = _put(words, cursor, np.int64(0), 3 + -(cursor[0] + 3) % 8)
    cursor = _put(words, cursor, len(text) | (len(text) ^ 0xFFFF) << 16, np.int64(32))
    for byte in text:
        cursor = _put(words, cursor, np.int64(byte), np.int64(8))
    return cursor


@subroutine
def _put_table(words: Words, cursor: Cursor, bits: Integers) -> Cursor:
    """Start a block whose symbols have these `bits`."""
    symbols, distances = FIRST_DISTANCE, SYMBOLS - FIRST_DISTANCE
    while symbols > 257 and not bits[symbols - 1]:
        symbols -= 1
    while not bits[FIRST_DISTANCE + distances - 1]:
        distances -= 1
    # Each entry is a symbol of the table's own code, with the value of its extra bits above it.
    entries, counts, used = np.empty(len(bits), np.int64), np.empty(19, np.int64), 0
    counts[:] = 0
    for first, stop in ((0, symbols), (FIRST_DISTANCE, FIRST_DISTANCE + distances)):
        at = first
        while at < stop:
            same = 1
            while at + same < stop and same < 138 and bits[at + same] == bits[at]:
                same += 1
            if same >= 3 and not bits[at]:
                entry = 17 | same - 3 << 5 if same < 11 else 18 | same - 11 << 5
            elif same >= 3 and at > first and bits[at - 1] == bits[at]:
                same = min(same, 6)
                entry = 16 | same - 3 << 5
            else:
                entry, same = bits[at], 1
            entries[used] = entry
            counts[entry & 31] += 1
            at, used = at + same, used + 1
    own_bits, own_codes, listed = np.empty(19, np.int64), np.empty(19, np.int64), 19
    code_lengths(counts, np.int64(7), own_bits)
    canonical_codes(own_bits, own_codes)
    while not own_bits[_TABLE_ORDER[listed - 1]]:
        listed -= 1
    sizes = symbols - 257 | distances - 1 << 5 | listed - 4 << 10
    cursor = _put(words, cursor, 0b100 | sizes << 3, np.int64(17))
    for index in range(listed):
        cursor = _put(words, cursor, own_bits[_TABLE_ORDER[index]], np.int64(3))
    for entry in entries[:used]:
        symbol = entry & 31
        extra_bits = 0 if symbol < 16 else 7 if symbol == 18 else symbol - 14
        value = own_codes[symbol] | entry >> 5 << own_bits[symbol]
        cursor = _put(words, cursor, value, own_bits[symbol] + extra_bits)
    return cursor


@subroutine
def _put_tokens(words: Words, cursor: Cursor, tokens: Tokens, bits: Integers) -> Cursor:
    codes = np.empty(SYMBOLS, np.int64)
    canonical_codes(bits[:FIRST_DISTANCE], codes[:FIRST_DISTANCE])
    canonical_codes(bits[FIRST_DISTANCE:], codes[FIRST_DISTANCE:])
    for token in tokens:
        symbol, extra = token & SYMBOL_MASK, np.int64(token >> SYMBOL_BITS)
        value = codes[symbol] | extra << bits[symbol]
        cursor = _put(words, cursor, value, bits[symbol] + EXTRA_BITS[symbol])
    return cursor


@subroutine
def _make_codes(tokens: Tokens, bits: Integers, prices: Integers) -> int:
    """Fill in each symbol's bits, and its price in the next block. Gives the bits of the tokens."""
    counts, size = np.empty(SYMBOLS, np.int64), 0
    counts[:] = 0
    for token in tokens:
        counts[token & SYMBOL_MASK] += 1
    for first, stop in ((0, FIRST_DISTANCE), (FIRST_DISTANCE, SYMBOLS)):
        code_lengths(counts[first:stop], np.int64(15), bits[first:stop])
    for symbol in range(SYMBOLS):
        unseen = _UNSEEN_SYMBOL_BITS if symbol < FIRST_DISTANCE else _UNSEEN_DISTANCE_BITS
        prices[symbol] = (bits[symbol] if counts[symbol] else unseen) + EXTRA_BITS[symbol]
        size += counts[symbol] * prices[symbol]
    return size


@kernel(reads("u1", 1), INT, INT, writes("u2", 1), writes("u4", 1))
def _deflate(
    text: Bytes, key_bytes: int, stride: int, last_seen: NDArray[np.uint16], words: Words
) -> tuple[int, int]:
    """Gives the bytes written and the bits saved. A block has the prices of the one before."""
    found, repeats = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    bits, prices = np.empty(SYMBOLS, np.int64), np.empty(SYMBOLS, np.int64)
    tokens, total = np.empty(_BLOCK + 1, np.uint32), len(text) - PADDING
    # The first block is done three times, so that a guess at the prices does no lasting harm.
    for symbol in range(SYMBOLS):
        prices[symbol] = (7 if symbol <= END_OF_BLOCK else 4) + EXTRA_BITS[symbol]
    cursor: Cursor = np.int64(0), np.int64(0)
    used = size = saved = all_saved = 0
    for start in range(0, total, _BLOCK):
        stop = min(start + _BLOCK, total)
        count = find_repeats(text, start, stop, key_bytes, stride, last_seen, found)
        for _ in range(1 if start else 3):
            kept, saved = keep_worthwhile(text, start, stop, found[:count], prices, repeats)
            used = tokenise(text, start, stop, repeats[:kept], prices, tokens)
            size = _make_codes(tokens[:used], bits, prices)
        all_saved += saved
        after_table = _put_table(words, cursor, bits)
        if after_table[0] - cursor[0] + size < 8 * (stop - start + 5):
            cursor = _put_tokens(words, after_table, tokens[:used], bits)
        else:
            cursor = _put_stored(words, cursor, text[start:stop])
    cursor = _put_stored(words, cursor, text[:0])
    words[cursor[0] >> 5] = cursor[1]
    return int(cursor[0] >> 3), all_saved
