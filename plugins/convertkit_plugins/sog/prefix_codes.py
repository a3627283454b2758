"""The bit stream of lossless WebP, and its Huffman codes (RFC 9649, §3.7).

Bits go into 32-bit words from the lowest up. A `position` counts the bits written so far, and the
words after it are zero. Counts and tables have the symbols of all four codes in one row: the bytes
of red, blue, alpha and green, then the lengths of runs and the places in the cache, which share
green's code.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import allocate
from convertkit.runtime.kernels import INT, inline, kernel, reads, subroutine, writes

Words: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[np.int64]

RED, BLUE, ALPHA, GREEN, RUNS, CACHE = 0, 256, 512, 768, 1024, 1048
"""Where each kind of symbol starts."""
_LENGTH_ORDER = (17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
"""The order in which the code for code lengths lists its own lengths."""
_BITS_A_GROUP, _BITS_A_CODE_LENGTH = 200, 2.5


class BitWriter:
    def __init__(self) -> None:
        self.words: Words = np.zeros(0, np.uint32)
        self.position = 0

    def put(self, *fields: tuple[int, int]) -> None:
        """Each field is a value and its number of bits."""
        for value, bits in fields:
            word, shift = divmod(self.position, 32)
            self.skip_to(self.position + bits)
            self.words[word] |= value << shift & 0xFFFF_FFFF
            self.words[word + 1] = value << shift >> 32

    def put_codes(self, counts: Integers) -> Words:
        """Write the codes for each row of `counts`, and give their tables."""
        tables, start = np.zeros(counts.shape, np.uint32), self.position
        self.skip_to(start + 8 * counts.size)  # A code's length takes up to 7 bits.
        self.position = _put_codes(counts, tables, self.words, start)
        return tables

    def skip_to(self, position: int) -> None:
        """Make room for bits that the caller writes into `words`."""
        if len(self.words) < position // 32 + 2:
            written, self.words = self.words, allocate(position // 32 + 64, np.uint32)
            self.words[: len(written)] = written
        self.position = position


def coded_bits(counts: Integers, tables: Words) -> Integers:
    """Exactly how many bits the symbols of each row of `counts` take."""
    bits = np.empty(len(counts), np.int64)
    _count_bits(counts, tables, bits)
    return bits


@inline
def extra_bits(symbol: Any) -> Any:
    """How many bits follow a symbol; they give the rest of a run's length."""
    return max(symbol - RUNS - 2, 0) >> 1 if symbol < CACHE else 0


@kernel(reads("i8", 2), reads("u4", 2), writes("i8", 1))
def _count_bits(counts: Integers, tables: Words, bits: Integers) -> None:
    for row in range(len(counts)):
        bits[row] = 0
        for symbol in range(counts.shape[1]):
            bits[row] += counts[row, symbol] * ((tables[row, symbol] >> 16) + extra_bits(symbol))


@subroutine
def _estimate(counts: Integers) -> float:
    """About the bits of one group's codes and of all that they hold."""
    bits = float(_BITS_A_GROUP)
    for start in (RED, BLUE, ALPHA, GREEN):
        code, total = counts[start : len(counts) if start == GREEN else start + 256], 0
        for count in code:
            total += count
        for count in code:
            if 0 < count < total:  # No symbol takes less than a bit, unless it is the only one.
                bits += count * max(math.log2(total / count), 1) + _BITS_A_CODE_LENGTH
    for symbol in range(RUNS, CACHE):
        bits += counts[symbol] * extra_bits(symbol)
    return bits


@kernel(writes("i8", 2), writes("i8", 1))
def group_bands(counts: Integers, groups: Integers) -> float:
    """Join consecutive bands wherever codes of their own would not pay for themselves.

    Fills in each band's group, leaves the groups' counts in the first rows, and estimates the bits.
    """
    joint, group = np.empty(counts.shape[1], np.int64), 0
    closed, bits, groups[0] = 0.0, _estimate(counts[0]), 0
    for band in range(1, len(counts)):
        for symbol in range(len(joint)):
            joint[symbol] = counts[group, symbol] + counts[band, symbol]
        alone, together = _estimate(counts[band]), _estimate(joint)
        kept = joint
        if together < bits + alone:
            bits = together
        else:
            closed, bits, group, kept = closed + bits, alone, group + 1, counts[band]
        for symbol in range(len(joint)):
            counts[group, symbol] = kept[symbol]
        groups[band] = group
    return closed + bits


@subroutine
def _put(words: Words, position: int, value: Any, bits: Any) -> int:
    shifted = np.int64(value) << (position & 31)
    words[position >> 5] |= shifted & 0xFFFF_FFFF
    words[(position >> 5) + 1] = shifted >> 32
    return position + np.int64(bits)  # type: ignore[return-value]


@subroutine
def _fill_table(counts: Integers, longest: int, table: Words) -> None:
    """A canonical Huffman code: each entry is a symbol's bits, then 16 bits up, its length."""
    symbols, used = np.empty(len(counts), np.int64), 0
    for symbol in range(len(counts)):  # an insertion sort by count
        if counts[symbol]:
            place, used = used, used + 1
            while place and counts[symbols[place - 1]] > counts[symbol]:
                symbols[place], place = symbols[place - 1], place - 1
            symbols[place] = symbol
    weights, depths = np.empty(2 * used, np.int64), np.empty(2 * used, np.int64)
    floor, deepest = 1, longest + 1
    while deepest > longest:  # Raising the rarest counts flattens a tree that is too deep.
        for leaf in range(used):
            weights[leaf] = max(counts[symbols[leaf]], floor)
        leaf, branch = 0, used
        for node in range(used, 2 * used - 1):
            weights[node] = 0
            for _ in range(2):
                if leaf < used and (branch == node or weights[leaf] <= weights[branch]):
                    child, leaf = leaf, leaf + 1
                else:
                    child, branch = branch, branch + 1
                weights[node] += weights[child]
                depths[child] = node  # its parent, until the loop below
        depths[2 * used - 2] = deepest = 0
        for node in range(2 * used - 3, -1, -1):
            depths[node] = depths[depths[node]] + 1
            deepest = max(deepest, int(depths[node]))
        floor *= 2
    for leaf in range(used):
        table[symbols[leaf]] = depths[leaf] << 16
    # Codes count up within each length, and a code's highest bit is written first.
    firsts = np.zeros(longest + 2, np.int64)
    for leaf in range(used):
        firsts[depths[leaf] + 1] += 2
    for length in range(1, longest + 1):
        firsts[length] += 2 * firsts[length - 1]
    for symbol in range(len(counts)):
        length, bits = table[symbol] >> 16, 0
        code, firsts[length] = firsts[length], firsts[length] + 1
        for _ in range(length):
            code, bits = code >> 1, 2 * bits + (code & 1)
        table[symbol] |= bits


@subroutine
def _put_code(counts: Integers, table: Words, words: Words, position: int) -> int:
    first, last = len(counts), 0
    for symbol in range(len(counts)):
        if counts[symbol]:
            first, last = min(first, symbol), symbol
    if first == last:  # A code of one symbol takes no bits to use.
        return _put(words, position, 0b101 | last << 3, 11)
    _fill_table(counts, 15, table)
    # The lengths are Huffman coded too. An extra count gives that code at least two symbols.
    length_counts, length_table = np.zeros(19, np.int64), np.zeros(19, np.uint32)
    length_counts[0] = 1
    for symbol in range(last + 1):
        length_counts[table[symbol] >> 16] += 1
    _fill_table(length_counts, 7, length_table)
    position = _put(words, position, (19 - 4) << 1, 5)
    for length in _LENGTH_ORDER:
        position = _put(words, position, length_table[length] >> 16, 3)
    # Only the lengths up to the last used symbol follow; their number less 2 takes 8 or 12 bits.
    pairs = 3 if last < 256 else 5
    position = _put(words, position, 1 | pairs << 1 | (last - 1) << 4, 6 + 2 * pairs)
    for symbol in range(last + 1):
        entry = length_table[table[symbol] >> 16]
        position = _put(words, position, entry & 0xFFFF, entry >> 16)
    return position


@kernel(reads("i8", 2), writes("u4", 2), writes("u4", 1), INT)
def _put_codes(counts: Integers, tables: Words, words: Words, position: int) -> int:
    # One flat loop, since a loop over the four codes would be unrolled, and slow to compile.
    for number in range(4 * len(counts)):
        group, start = number // 4, (GREEN, RED, BLUE, ALPHA)[number % 4]
        code = slice(start, counts.shape[1] if start == GREEN else start + 256)
        position = _put_code(counts[group, code], tables[group, code], words, position)
        if start == ALPHA:  # The code for distances has one symbol: the texel to the left.
            position = _put(words, position, 0b1001, 4)
    return position
