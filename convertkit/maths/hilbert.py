"""The Hilbert curve, along which each cell of a grid is next to the one before."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import kernel, reads, writes


def hilbert_keys(codes: NDArray[np.uint16]) -> NDArray[np.uint64]:
    """The place of (3, N) codes, to 15 bits, on a Hilbert curve, which never jumps."""
    keys = np.empty(codes.shape[1], np.uint64)
    _follow(np.asarray(codes, np.uint16), _hilbert_table(), keys)
    return keys


@kernel(reads("u2", 2, strided=True), reads("u2", 1), writes("u8", 1))
def _follow(codes: NDArray[np.uint16], table: NDArray[np.uint16], keys: NDArray[np.uint64]) -> None:
    for point in range(len(keys)):
        x, y, z = np.int64(codes[0, point]), np.int64(codes[1, point]), np.int64(codes[2, point])
        key = found = 0
        for shift in range(13, 0, -3):
            cell = (x >> shift & 7) << 6 | (y >> shift & 7) << 3 | z >> shift & 7
            found = table[np.uint64(found & ~511 | cell)]
            key = key << 9 | found & 511
        keys[point] = key


@cache
def _hilbert_table() -> NDArray[np.uint16]:
    """From a state and 3 bits of x, y and z, the next state and 9 bits of the key.

    A state is the corner at which the curve enters a cube, and how far its axes are rolled.
    """

    def rolled(bits: NDArray[np.intp], left: NDArray[np.intp]) -> NDArray[np.intp]:
        return (bits << left % 3 | bits >> 3 - left % 3) & 7

    place_of_corner = np.array([0, 1, 3, 2, 7, 6, 4, 5])
    entry_of_place = np.array([0, 0, 0, 3, 3, 6, 6, 5])
    roll_of_place = np.array([0, 1, 1, 2, 2, 1, 1, 0])
    roll, entry, x, y, z = np.indices((3, 8, 8, 8, 8)).reshape(5, -1)
    key = np.zeros_like(x)
    for bit in (2, 1, 0):
        corner = (x >> bit & 1) << 2 | (y >> bit & 1) << 1 | z >> bit & 1
        place = place_of_corner[rolled(corner ^ entry, -roll - 1)]
        entry = entry ^ rolled(entry_of_place[place], roll + 1)
        roll = (roll + roll_of_place[place] + 1) % 3
        key = key << 3 | place
    return ((roll * 8 + entry) << 9 | key).astype(np.uint16)
