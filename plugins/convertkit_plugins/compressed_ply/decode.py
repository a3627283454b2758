"""The kernel that turns the words and SH bytes of a compressed PLY into floats."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.rotations import join_smallest_three
from convertkit.maths.harmonics import C0
from convertkit.runtime.kernels import BOOL, INT, inline, kernel, reads, writes
from convertkit_plugins.compressed_ply.layout import CHUNK, FIELDS, SCALE_LIMIT

Floats: TypeAlias = NDArray[np.float32]


@inline
def _component(field: int) -> np.float32:
    return np.float32(((field & 1023) / 1023 - 0.5) * np.sqrt(2))


@inline
def _quantity(
    words: NDArray[np.uint32], splat: int, grid: NDArray[np.float64], index: int
) -> float:
    word, shift, top = FIELDS[index]
    return float((words[splat, word] >> shift & top) * grid[1, index] + grid[0, index])


@kernel(
    *(reads("u4", 2, strided=True), reads("u1", 3, strided=True), reads("f8", 3), reads("f4", 1)),
    *(INT, BOOL),
    *(writes("f4", ndim, strided=True) for ndim in (2, 2, 2, 1, 2, 3)),
)
def decode_splats(
    words: NDArray[np.uint32],
    sh: NDArray[np.uint8],
    grids: NDArray[np.float64],
    logit_of_byte: Floats,
    first: int,
    is_2dgs: bool,
    positions: Floats,
    log_scales: Floats,
    rotations: Floats,
    logits: Floats,
    dc: Floats,
    rest: Floats,
) -> None:
    """Decode the splats from number `first` on.

    `grids` is (chunks, 2, 9): the least value and the step of each quantity, for the whole file.
    """
    for splat in range(len(words)):
        grid = grids[(first + splat) // CHUNK]
        for axis in range(3):
            positions[splat, axis] = _quantity(words, splat, grid, axis)
            log_scales[splat, axis] = _quantity(words, splat, grid, 3 + axis)
            dc[splat, axis] = (_quantity(words, splat, grid, 6 + axis) - 0.5) / C0
        if is_2dgs and log_scales[splat, 2] <= -SCALE_LIMIT:
            log_scales[splat, 2] = -np.inf
        word = words[splat, 1]
        a, b, c = _component(word >> 20), _component(word >> 10), _component(word)
        w, x, y, z = join_smallest_three(word >> 30, a, b, c)
        rotations[splat, 0], rotations[splat, 1], rotations[splat, 2] = w, x, y
        rotations[splat, 3] = z
        logits[splat] = logit_of_byte[words[splat, 3] & 255]
        # A byte stands for the middle of its interval, but the two at the ends stand for ±4.
        for channel in range(3):
            for index in range(rest.shape[2]):
                level = np.float32(sh[splat, channel, index]) - np.float32(127.5)
                level = np.copysign(np.float32(128), level) if abs(level) > 127 else level
                rest[splat, channel, index] = level * np.float32(1 / 32)
