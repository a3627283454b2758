"""Deflate's two alphabets as one: literals, the end of a block, lengths, and then distances.

A token is a symbol, with the value of its extra bits above it. A repeat takes two tokens.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import subroutine

Bytes = NDArray[np.uint8]
Integer = int | np.int64
"""A constant is passed as `np.int64`, since numba compiles a helper anew for each literal."""
Integers = NDArray[np.int64]
Tokens = NDArray[np.uint32]

SHORTEST, LONGEST, WINDOW = 3, 258, 32768
END_OF_BLOCK, FIRST_DISTANCE, SYMBOLS = 256, 286, 316
SYMBOL_BITS = 9
SYMBOL_MASK = (1 << SYMBOL_BITS) - 1

_LENGTH_EXTRA = [max(index // 4 - 1, 0) for index in range(28)]
_DISTANCE_EXTRA = [max(index // 2 - 1, 0) for index in range(30)]
EXTRA_BITS = np.array([0] * 257 + _LENGTH_EXTRA + [0] + _DISTANCE_EXTRA, np.uint8)
"""By symbol."""

_LENGTH_SYMBOLS = np.arange(257, 285).repeat([1 << bits for bits in _LENGTH_EXTRA])
_LENGTH_SYMBOLS[-1] += 1
_NEAR_SYMBOLS = np.arange(286, 302).repeat([1 << bits for bits in _DISTANCE_EXTRA[:16]])
"""For the distances up to 256. Farther ones follow the same pattern in steps of 128."""


@subroutine
def length_token(length: int) -> int:
    symbol = _LENGTH_SYMBOLS[np.uint64(length - SHORTEST)]
    return _token(symbol, length - SHORTEST)


@subroutine
def distance_token(distance: int) -> int:
    is_far = distance > 256
    symbol = _NEAR_SYMBOLS[np.uint64(distance - 1 >> 7 * is_far)] + 14 * is_far
    return _token(symbol, distance - 1)


@subroutine
def _token(symbol: int, offset: int) -> int:
    extra = offset & (1 << np.int64(EXTRA_BITS[np.uint64(symbol)])) - 1
    return int(symbol | extra << SYMBOL_BITS)
