"""Writes bits, lowest first. A writer's state is its place, its pending bits and their count."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import subroutine

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Words: TypeAlias = NDArray[np.uint64]


@subroutine
def flush(out: Bytes, end: int, bits: int, count: int) -> tuple[int, int, int]:
    """Move the whole bytes of `bits` to `out`. Always storing eight is faster than a loop."""
    for byte in range(8):
        out[np.uint64(end) + np.uint64(byte)] = bits >> (8 * byte)
    return end + (count >> 3), bits >> (count & ~7), count & 7


@subroutine
def store(out: Bytes, start: int, value: int, length: int) -> None:
    """Write exactly `length` bytes, for a header whose following bytes are already in place."""
    for byte in range(length):
        out[start + byte] = value >> (8 * byte)


@subroutine
def highest_bit(value: int) -> int:
    bit = 0
    while value >> bit > 1:
        bit += 1
    return bit
