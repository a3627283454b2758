"""The loops that run over every value of every frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.harmonics import C0
from convertkit.runtime.kernels import kernel, reads, writes
from convertkit_plugins.splat4d.layout import Bytes, Floats

_LEVELS_PER_DC = 255 * C0


@kernel(reads("f4", 2, strided=True), writes("f4", 2))
def copy_triples(field: Floats, out: Floats) -> None:
    for row in range(len(out)):
        out[row, 0], out[row, 1], out[row, 2] = field[row, 0], field[row, 1], field[row, 2]


@kernel(reads("f4", 1), writes("u1", 1))
def color_levels(harmonics: Floats, out: Bytes) -> int:
    """The bytes of `color_bytes`. Gives how many were clamped."""
    clamped = 0
    for index in range(len(out)):
        level = harmonics[index] * np.float32(_LEVELS_PER_DC) + np.float32(127.5)
        level = level + np.float32(0.5)
        clamped += (level < np.float32(0)) | (level >= np.float32(256))
        out[index] = np.int32(min(max(level, np.float32(0)), np.float32(255)))
    return clamped


@kernel(reads("f4", 1), writes("u1", 1))
def rotation_levels(components: Floats, out: Bytes) -> bool:
    """128 + 128·q, and whether every q is already a byte's value and so needs no normalising.

    A quaternion made only of quarters may have been typed by hand, and counts as off the grid.
    """
    off_grid = False
    for index in range(len(out)):
        level = components[index] * np.float32(128)
        code = np.int32(min(max(level, np.float32(-128)), np.float32(127)))
        off_grid |= np.float32(code) != level
        out[index] = code + 128
    quaternions = out.view(np.uint32)
    for index in range(len(quaternions)):
        off_grid |= quaternions[index] & 0x1F1F1F1F == 0
    return not off_grid


def _widen(values: NDArray[Any], low: NDArray[Any], high: NDArray[Any]) -> None:
    """Extend each range to hold its value."""
    for index in range(len(values)):
        value, least, most = values[index], low[index], high[index]
        low[index] = value if value < least else least
        high[index] = value if value > most else most


widen_reals = kernel(reads("f4", 1), writes("f4", 1), writes("f4", 1))(_widen)
widen_levels = kernel(reads("u1", 1), writes("u1", 1), writes("u1", 1))(_widen)
