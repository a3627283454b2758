"""The symbols that are in no run, under a Huffman code (RFC 8878, 4.2)."""

import numpy as np

from convertkit.runtime.kernels import subroutine
from convertkit_plugins.splat4d.runs.bits import Bytes, Ints, flush, store
from convertkit_plugins.splat4d.runs.fse import build_states, normalize, step, write_distribution

_LONGEST_CODE = 11
_FEWEST_FOR_HUFFMAN = 32
_WEIGHT_ACCURACY = 6


@subroutine
def _code_lengths(counts: Ints, symbols: int, lengths: Ints, leaves: Ints, nodes: Ints) -> int:
    """Huffman's algorithm. Rare symbols are counted as commoner until no code is too long."""
    used = 0
    for symbol in range(symbols):
        lengths[symbol] = 0
        if counts[symbol]:
            nodes[used], used = counts[symbol] << 8 | symbol, used + 1
    for leaf in range(used):  # Sorting by counting the lesser keys needs no branches.
        key, rank = nodes[leaf], np.int32(0)
        for other in range(used):
            rank = np.int32(rank + (nodes[other] < key))
        leaves[rank] = key
    floor, longest = 1, _LONGEST_CODE + 1
    while longest > _LONGEST_CODE:
        # Nodes are made lightest first. Once it has been joined, each holds its parent's number.
        leaf = waiting = 0
        for node in range(used - 1):
            nodes[node] = 0
            for _ in range(2):
                weight = max(leaves[min(leaf, used - 1)] >> 8, floor)
                if leaf < used and (waiting == node or weight <= nodes[waiting]):
                    lengths[leaves[leaf] & 255], leaf = node, leaf + 1
                else:
                    weight, nodes[waiting], waiting = nodes[waiting], node, waiting + 1
                nodes[node] += weight
        nodes[used - 2] = 0
        for node in range(used - 3, -1, -1):  # and then its depth
            nodes[node] = nodes[nodes[node]] + 1
        for leaf in range(used):
            lengths[leaves[leaf] & 255] = nodes[lengths[leaves[leaf] & 255]] + 1
        floor, longest = floor * 2, nodes[0] + 1
    return longest


@subroutine
def _write_weights(weights: Ints, out: Bytes, start: int, scratch: Ints, table: Ints) -> int:
    """The description of a Huffman table (4.2.1). Gives `start` if neither form can hold it."""
    total = len(weights)
    if total <= 128:
        out[start] = 127 + total
        for index in range(total):
            byte = start + 1 + index // 2
            out[byte] = out[byte] | weights[index] if index & 1 else weights[index] << 4
        return start + 1 + (total + 1) // 2
    counts, states = scratch[0], scratch[4]
    counts[:] = 0
    for weight in weights:
        counts[weight] += 1
    if counts[weights[0]] == total:
        return start
    normalize(counts, _LONGEST_CODE + 1, total, 1 << _WEIGHT_ACCURACY)
    end = write_distribution(counts, _WEIGHT_ACCURACY, out, start + 1)
    build_states(counts, _LONGEST_CODE + 1, _WEIGHT_ACCURACY, table, scratch[3])
    bits = count = 0
    for index in range(total - 1, -1, -1):
        weight, lane = weights[index], index & 1  # Two states take the weights in turn.
        if index >= total - 2:
            states[lane] = table[0, table[1, weight] + counts[weight]]
        else:
            states[lane], bits, count = step(table, states[lane], np.uint64(weight), bits, count)
            end, bits, count = flush(out, end, bits, count)
    for lane in (1, 0):
        bits |= (states[lane] - (1 << _WEIGHT_ACCURACY)) << count
        count += _WEIGHT_ACCURACY
    end = flush(out, end, bits | 1 << count, count + 8)[0]
    out[start] = end - start - 1
    return end if end - start <= 128 else start


@subroutine
def write_literals(literals: Bytes, out: Bytes, start: int, scratch: Ints, table: Ints) -> int:
    """The literals section (3.1.1.3.1): four Huffman streams where that pays, else plain bytes."""
    # A header holds its type (0 plain, 1 one byte repeated, 2 Huffman), its form << 2, the number
    # of literals << 4 and, for Huffman, the number of bytes after it.
    counts, lengths, codes = scratch[0], scratch[1], scratch[2]
    total, symbols = len(literals), 0
    counts[:] = 0
    for literal in literals:
        counts[literal] += 1
    for symbol in range(256):
        symbols = symbol + 1 if counts[symbol] else symbols
    if counts[literals[0]] == total:
        return flush(out, start, 1 | 3 << 2 | total << 4 | int(literals[0]) << 24, 32)[0]
    if total >= _FEWEST_FOR_HUFFMAN:
        longest = _code_lengths(counts, symbols, lengths, scratch[3], scratch[4])
        place = 0
        for length in range(longest, 0, -1):
            for symbol in range(symbols):
                if lengths[symbol] == length:
                    codes[symbol] = place >> (longest - length)
                    place += 1 << (longest - length)
        weights = scratch[5, : symbols - 1]  # The last symbol's weight is implied.
        for symbol in range(symbols - 1):
            weights[symbol] = longest + 1 - lengths[symbol] if lengths[symbol] else 0
        sizes = _write_weights(weights, out, start + 4, scratch, table)
        end, quarter = sizes + 6, (total + 3) // 4
        for stream in range(4):
            part = literals[stream * quarter : (stream + 1) * quarter]
            first, bits, count = end, 0, 0
            for index in range(len(part) - 1, -1, -1):
                literal = part[np.uint64(index)]
                bits, count = bits | codes[literal] << count, count + lengths[literal]
                if index & 3 == 0:
                    end, bits, count = flush(out, end, bits, count)
            end = flush(out, end, bits | 1 << count, count + 8)[0]
            if stream < 3:
                store(out, sizes + 2 * stream, end - first, 2)
        if end - start < total and sizes > start + 4:
            store(out, start, 2 | 2 << 2 | total << 4 | (end - start - 4) << 18, 4)
            return end
    store(out, start, 3 << 2 | total << 4, 3)
    for index in range(total):
        out[start + 3 + index] = literals[index]
    return start + 3 + total
