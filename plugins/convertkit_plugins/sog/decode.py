"""Decodes the texels of one meta.json into a cloud's floats, a block at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from convertkit.model.cloud import Block
from convertkit.runtime import allocate, map_blocks
from convertkit.runtime.kernels import INT, inline, kernel, reads, writes
from convertkit.runtime.lanes import prefetch
from convertkit_plugins.sog.positions import Grid
from convertkit_plugins.sog.rotations import Floats, rotation_of_texel
from convertkit_plugins.sog.texels import Texels
from convertkit_plugins.sog.textures import Textures

_ROLES = ("means_l", "means_u", "scales", "quats", "sh0")
_AHEAD = 12
"""An entry is fetched this many splats before its turn."""


def decoder(textures: Textures) -> Callable[[slice, Block], None]:
    meta = textures.meta
    coordinates = Grid(meta.mins, meta.maxs).decoded()
    tables = np.array([*meta.scales, *meta.colors, meta.logits], np.float32)
    entries, size, _ = textures.centroids.shape
    # One more entry, of zeros, stands for any label past the palette.
    palette = allocate((entries + 1, 3, size))
    if meta.harmonics is not None:
        codebook = meta.harmonics
        map_blocks(
            lambda rows: _decode_entries(textures.centroids[rows], codebook, palette[rows]), entries
        )

    def decode(rows: slice, block: Block) -> None:
        low, high, scales, turns, colors = (textures.of(role)[rows] for role in _ROLES)
        _decode_splats(
            low, high, scales, turns, colors, coordinates, tables, meta.version, *block[:5]
        )
        if meta.harmonics is None:
            block.sh_rest[...] = 0
        else:
            _copy_entries(textures.labels(rows), palette, block.sh_rest)

    return decode


@kernel(
    *[reads("u1", 2)] * 5,
    *(reads("f4", 2), reads("f4", 2), INT),
    *(writes("f4", axes, strided=True) for axes in (2, 2, 2, 1, 2)),
)
def _decode_splats(
    low: Texels,
    high: Texels,
    scales: Texels,
    turns: Texels,
    colors: Texels,
    coordinates: Floats,
    tables: Floats,
    version: int,
    positions: Floats,
    log_scales: Floats,
    rotations: Floats,
    logits: Floats,
    dc: Floats,
) -> None:
    for splat in range(len(logits)):
        for axis in range(3):
            positions[splat, axis] = coordinates[axis, low[splat, axis] + 256 * high[splat, axis]]
            log_scales[splat, axis] = tables[axis, scales[splat, axis]]
            dc[splat, axis] = tables[3 + axis, colors[splat, axis]]
        logits[splat] = tables[6, colors[splat, 3]]
        texel = turns[splat, 0], turns[splat, 1], turns[splat, 2], turns[splat, 3]
        w, x, y, z = rotation_of_texel(texel, version)
        rotations[splat, 0], rotations[splat, 1], rotations[splat, 2] = w, x, y
        rotations[splat, 3] = z


@kernel(reads("u1", 3), reads("f4", 1), writes("f4", 3))
def _decode_entries(centroids: NDArray[np.uint8], codebook: Floats, palette: Floats) -> None:
    for entry in range(len(centroids)):
        for index in range(centroids.shape[1]):
            for channel in range(3):
                palette[entry, channel, index] = codebook[centroids[entry, index, channel]]


@inline
def _copy(labels: NDArray[np.uint32], palette: Floats, rest: Floats, stored: int) -> None:
    last = len(palette) - 1
    for splat in range(len(labels)):
        upcoming = palette[min(labels[min(splat + _AHEAD, len(labels) - 1)], last)]
        for channel in range(3):
            prefetch(upcoming[channel], 0)
        prefetch(upcoming[2], stored - 1)
        for channel in range(3):
            source, target = palette[min(labels[splat], last), channel], rest[splat, channel]
            for index in range(stored):
                target[index] = source[index]


@kernel(reads("u4", 1), reads("f4", 3), writes("f4", 3, strided=True))
def _copy_entries(labels: NDArray[np.uint32], palette: Floats, rest: Floats) -> None:
    """Any band that the palette lacks decodes to zeros."""
    stored = min(rest.shape[2], palette.shape[2])
    if stored == 15:  # With a constant count, the copies are a few vector moves.
        _copy(labels, palette, rest, 15)
    else:
        _copy(labels, palette, rest, stored)
    if stored < rest.shape[2]:
        rest[:, :, stored:] = 0
