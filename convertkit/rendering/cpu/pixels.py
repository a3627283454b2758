"""Between a tile's state, which `blending` describes, and pixels in row order."""

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.cpu.table import Floats
from convertkit.rendering.cpu.tiles import Tile
from convertkit.rendering.renderer import Picture
from convertkit.runtime.kernels import inline, kernel, reads, writes

_ZERO, _HALF, _ONE, _FULL = map(np.float32, (0, 0.5, 1, 255))


@kernel(reads("f4", 3), writes("f4", 3, strided=True), writes("f4", 2, strided=True))
def to_floats(state: Floats, color: Floats, coverage: Floats) -> None:
    """Fill the tile's part of a picture: as many channels as `color` has, and coverage."""
    for y in range(coverage.shape[0]):
        for x in range(coverage.shape[1]):
            cell, lane = (x >> 2 << 3) | y >> 2, (y & 3) << 2 | (x & 3)
            for channel in range(color.shape[2]):
                color[y, x, channel] = state[cell, channel, lane]
            coverage[y, x] = _ONE - state[cell, 3, lane]


def state_of(picture: Picture, tile: Tile) -> Floats:
    """The reverse of `to_floats`."""
    (width, height), pixels = tile.size, np.zeros((4, 32, tile.cells // 2), np.float32)
    pixels[:3, :height, :width] = picture.color[tile].transpose(2, 0, 1)
    pixels[3, :height, :width] = 1 - picture.coverage[tile]
    return pixels.reshape(4, 8, 4, -1, 4).transpose(3, 1, 0, 2, 4).copy().reshape(-1, 4, 16)


@inline
def _byte(value: np.float32) -> np.int32:
    return np.int32(min(value, _FULL) + _HALF)


@kernel(
    reads("f4", 3),
    reads("f4", 1),
    writes("u4", 1),
    writes("u4", 2, strided=True),
    fastmath=True,
)
def to_rgba(
    state: Floats, background: Floats, cell_pixels: NDArray[np.uint32], rows: NDArray[np.uint32]
) -> None:
    """Fill `rows` with RGBA bytes, as `Picture.rgba` does. `cell_pixels`, (16,), is scratch."""
    red, green, blue, opacity = background[0], background[1], background[2], background[3]
    height, width = rows.shape
    for top in range(0, height, 4):
        for left in range(0, width, 4):
            cell = state[np.uint64(2 * left + (top >> 2))]
            for lane in range(len(cell_pixels)):
                behind = cell[3, lane] * opacity
                cover = _ONE - cell[3, lane] + behind
                gain = _FULL / cover if cover > _ZERO else _ZERO
                cell_pixels[lane] = (
                    _byte((cell[0, lane] + behind * red) * gain)
                    | _byte((cell[1, lane] + behind * green) * gain) << 8
                    | _byte((cell[2, lane] + behind * blue) * gain) << 16
                    | _byte(cover * _FULL) << 24
                )
            if top + 4 <= height and left + 4 <= width:
                for lane in range(16):
                    place = np.uint64(top + (lane >> 2)), np.uint64(left + (lane & 3))
                    rows[place] = cell_pixels[lane]
            else:
                for y in range(min(4, height - top)):
                    for x in range(min(4, width - left)):
                        rows[top + y, left + x] = cell_pixels[4 * y + x]
