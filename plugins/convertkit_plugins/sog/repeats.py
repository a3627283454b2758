"""Finds splats that are exactly alike in some of their values."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.codebook import distinct
from convertkit.runtime import allocate, map_blocks
from convertkit.runtime.kernels import kernel, reads, writes

Floats: TypeAlias = NDArray[np.float32]
Hashes: TypeAlias = NDArray[np.uint64]

_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)


def row_hashes(*arrays: Floats) -> Hashes:
    """64 bits for each row of some (N, ...) arrays; too many for two unlike rows to share."""
    hashes = allocate(len(arrays[0]), np.uint64)

    def mix(rows: slice) -> None:
        for array in arrays:
            block = array[rows].view(np.uint32)
            _mix(block.reshape(len(block), -1), hashes[rows])

    map_blocks(mix, len(hashes))
    return hashes


def distinct_values(values: Floats, most: int, floor: float = -np.inf) -> Floats | None:
    """The ascending values in an array, once raised to `floor`, unless there are over `most`."""
    if len(distinct(values[:4096])) > most:
        return None
    parts = map_blocks(
        lambda rows: distinct(np.maximum(values[rows], floor))[: most + 1], len(values)
    )
    found = distinct(np.concatenate(parts))
    return found if len(found) <= most else None


@kernel(reads("u4", 2, strided=True), writes("u8", 1))
def _mix(words: NDArray[np.uint32], hashes: Hashes) -> None:
    for first in range(0, len(hashes), 64):
        # Column by column through a few rows, so that their multiplications overlap.
        block, states = words[first : first + 64], hashes[first : first + 64]
        for column in range(words.shape[1]):
            for row in range(len(block)):
                mixed = (states[row] ^ np.uint64(block[row, column])) * _MULTIPLIER + _MULTIPLIER
                states[row] = mixed ^ mixed >> np.uint64(29)
