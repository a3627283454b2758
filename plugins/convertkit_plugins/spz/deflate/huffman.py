"""Huffman codes as deflate wants them."""

import numpy as np

from convertkit.runtime.kernels import subroutine
from convertkit_plugins.spz.deflate.symbols import Integer, Integers


@subroutine
def code_lengths(counts: Integers, longest: Integer, bits: Integers) -> None:
    """Fill in the bits of each symbol; 0 for one that does not occur."""
    leaves, used = np.empty(len(counts), np.int64), 0
    for symbol in range(len(counts)):
        bits[symbol] = 0
        # Some inflaters refuse a code that has fewer than two symbols.
        if counts[symbol] or used + len(counts) - symbol <= 2:
            leaves[used] = counts[symbol] << 9 | symbol
            used += 1
    for gap in (57, 23, 10, 4, 1):  # Shell's sort, since numba's own is slow to compile.
        for index in range(gap, used):
            leaf, place = leaves[index], index
            while place >= gap and leaves[place - gap] > leaf:
                leaves[place] = leaves[place - gap]
                place -= gap
            leaves[place] = leaf

    # The leaves come first, and then the joints, which are made in order of weight too.
    weights, depths = np.empty(2 * used, np.int64), np.empty(2 * used, np.int64)
    root, least_weight = 2 * used - 2, 1
    while True:
        for leaf in range(used):
            weights[leaf] = max(leaves[leaf] >> 9, least_weight)
        leaf, joint = 0, used
        for parent in range(used, root + 1):
            weights[parent] = 0
            for _ in range(2):
                if leaf < used and (joint == parent or weights[leaf] <= weights[joint]):
                    child, leaf = leaf, leaf + 1
                else:
                    child, joint = joint, joint + 1
                weights[parent] += weights[child]
                depths[child] = parent  # It stands here until the parent's depth is known.
        depths[root] = 0
        for node in range(root - 1, -1, -1):
            depths[node] = depths[depths[node]] + 1
        if depths[0] <= longest:
            break
        least_weight *= 2  # Counting the rarest symbols as commoner makes the tree flatter.
    for leaf in range(used):
        bits[leaves[leaf] & 511] = depths[leaf]


@subroutine
def canonical_codes(bits: Integers, codes: Integers) -> None:
    """Fill in the code of each symbol, with its first bit lowest."""
    following = np.empty(17, np.int64)
    following[:] = 0
    for length in bits:
        following[length + 1] += length > 0
    for length in range(1, 16):
        following[length] = (following[length - 1] + following[length]) << 1
    for symbol in range(len(bits)):
        code, turned = following[bits[symbol]], 0
        following[bits[symbol]] += 1
        for _ in range(bits[symbol]):
            code, turned = code >> 1, turned << 1 | code & 1
        codes[symbol] = turned
