"""Sequences, which are zstd's triples of a count of literals, an offset and a match's length."""

import numpy as np

from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import lowest_bit
from convertkit_plugins.splat4d.runs.bits import Bytes, Ints, Words, flush, highest_bit
from convertkit_plugins.splat4d.runs.fse import build_states, normalize, step, write_distribution

LITERALS, OFFSET, MATCH = 0, 1, 2
"""The rows of an array of sequences, in the order in which a block describes their codes."""
SHORTEST_RUN = 3
_GATHER_BITS = np.uint64(0x0102_0408_1020_4080)  # Times this, eight 0s and 1s become the top byte.

# The least value of each number, and the extra bits of each of its codes (3.1.1.3.2.1.1).
_CODES = (
    (0, [*[0] * 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, *range(6, 17)]),
    (1, [*range(16)]),
    (3, [*[0] * 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, *range(7, 17)]),
)


def coding_table(largest: int) -> Ints:
    """(3, largest + 1): a value's code, its count of extra bits << 6, and those bits << 12."""
    values = np.arange(largest + 1)
    rows = []
    for least, extra_bits in _CODES:
        widths = np.array(extra_bits)
        starts = least + np.cumsum(1 << widths) - (1 << widths)
        codes = np.maximum(np.searchsorted(starts, values, "right") - 1, 0)
        rows.append(codes | widths[codes] << 6 | (values - starts[codes]) << 12)
    return np.array(rows, np.int32)


@subroutine
def mark_runs(block: Bytes, offset: int, flags: Bytes, marks: Words) -> None:
    """Set a bit in `marks` for each byte that is in a run. Both arrays reach past the block."""
    flags[:] = 0
    later, same = block[offset:], flags[offset:]
    for index in range(len(later)):
        same[index] = later[index] == block[index]
    octets, packed = flags.view(np.uint64), marks.view(np.uint8)
    for index in range(len(octets)):
        packed[index] = octets[index] * _GATHER_BITS >> np.uint64(56)
    one, two, before = np.uint64(1), np.uint64(2), np.uint64(0)
    for index in range(len(marks) - 1):
        word, after = marks[index], marks[index + 1]
        # Where three repeats in a row begin, which is the shortest run.
        starts = (
            word & (word >> one | after << np.uint64(63)) & (word >> two | after << np.uint64(62))
        )
        carried = before >> np.uint64(63) | before >> np.uint64(62)
        marks[index], before = starts | starts << one | starts << two | carried, starts


@subroutine
def split_runs(
    block: Bytes, marks: Words, literals: Bytes, sequences: Ints, edges: Ints
) -> tuple[int, int]:
    """Split a block into literals and the lengths of sequences, and give the number of each."""
    kept = count = inside = 0
    for index in range(len(block) // 64 + 1):
        first, word = 64 * index, int(np.int64(marks[index]))
        rest, changes, inside = ~word, word ^ (word << 1 | inside), word >> 63 & 1
        if first + 64 > len(block):
            rest &= (1 << len(block) - first) - 1
        while rest:
            literals[np.uint64(kept)] = block[np.uint64(first + lowest_bit(rest))]
            kept, rest = kept + 1, rest & rest - 1
        while changes:
            edges[np.uint64(count + 1)] = first + lowest_bit(changes)
            count, changes = count + 1, changes & changes - 1
    edges[0] = 0
    for index in range(count // 2):
        before, start, end = edges[2 * index], edges[2 * index + 1], edges[2 * index + 2]
        sequences[LITERALS, index], sequences[MATCH, index] = start - before, end - start
    return kept, count // 2


@subroutine
def write_sequences(
    sequences: Ints, total: int, coding: Ints, out: Bytes, end: int, scratch: Ints, tables: Ints
) -> int:
    """The sequences section (3.1.1.3.2). `coding` gives each number's code and extra bits."""
    if total >= 128:
        out[end], end = 128 + (total >> 8), end + 1
    out[end], end = total & 255, end + 1
    if not total:
        return end
    modes, end = end, end + 1
    out[modes] = 0
    counts, accuracies, states = scratch[0], scratch[1], scratch[2]
    for kind in range(3):
        counts[:64] = 0
        numbers, codes, symbols = sequences[kind], coding[kind], 0
        for index in range(total):
            numbers[index] = coded = codes[np.uint64(numbers[index])]
            counts[np.uint64(coded & 63)] += 1
        for symbol in range(64):
            symbols = symbol + 1 if counts[symbol] else symbols
        symbol = numbers[total - 1] & 63
        varied = counts[symbol] < total
        accuracy = min(max(highest_bit(total) - 1, 6), 8) if varied else 0
        normalize(counts, symbols, total, 1 << accuracy)
        # Mode 2 has an FSE table; mode 1 has just the one code that occurs.
        out[modes] |= (2 if varied else 1) << (6 - 2 * kind)
        out[end] = symbol
        end = write_distribution(counts, accuracy, out, end) if varied else end + 1
        build_states(counts, symbols, accuracy, tables[kind], scratch[3])
        accuracies[kind] = accuracy
        states[kind] = tables[kind, 0, tables[kind, 1, symbol] + counts[symbol]]
    bits = count = 0
    # In local variables, the three states stay in registers.
    of_literals, of_offsets, of_matches = tables[LITERALS], tables[OFFSET], tables[MATCH]
    a, b, c = int(states[LITERALS]), int(states[OFFSET]), int(states[MATCH])
    for back in range(total):
        place = np.uint64(total - 1 - back)
        literals, offset, match = (
            sequences[LITERALS, place],
            sequences[OFFSET, place],
            sequences[MATCH, place],
        )
        if back:
            b, bits, count = step(of_offsets, b, np.uint64(offset & 63), bits, count)
            c, bits, count = step(of_matches, c, np.uint64(match & 63), bits, count)
            a, bits, count = step(of_literals, a, np.uint64(literals & 63), bits, count)
        # At most 7 bits were pending, the states take 24, and the extra bits take under 30.
        bits, count = bits | (literals >> 12) << count, count + (literals >> 6 & 63)
        bits, count = bits | (match >> 12) << count, count + (match >> 6 & 63)
        bits, count = bits | (offset >> 12) << count, count + (offset >> 6 & 63)
        end, bits, count = flush(out, end, bits, count)
    states[LITERALS], states[OFFSET], states[MATCH] = a, b, c
    for kind in (MATCH, OFFSET, LITERALS):
        bits |= (states[kind] - (1 << accuracies[kind])) << count
        count += accuracies[kind]
    return flush(out, end, bits | 1 << count, count + 8)[0]
