"""Decodes the texels of one meta.json into a cloud's floats, a block at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from convertkit.model.cloud import Block
from convertkit.runtime.kernels import INT, kernel, reads, writes
from convertkit_plugins.sog.positions import Grid
from convertkit_plugins.sog.rotations import Floats, rotation_of_texel
from convertkit_plugins.sog.texels import Texels
from convertkit_plugins.sog.textures import Textures

_ROLES = ("means_l", "means_u", "scales", "quats", "sh0")


def decoder(textures: Textures) -> Callable[[slice, Block], None]:
    meta = textures.meta
    coordinates = Grid(meta.mins, meta.maxs).decoded()
    harmonics = np.zeros(256) if meta.harmonics is None else meta.harmonics
    tables = np.array([*meta.scales, *meta.colors, meta.logits, harmonics], np.float32)

    def decode(rows: slice, block: Block) -> None:
        low, high, scales, turns, colors = (textures[role][rows] for role in _ROLES)
        _decode_splats(
            low, high, scales, turns, colors, coordinates, tables, meta.version, *block[:5]
        )
        if meta.harmonics is None:
            block.sh_rest[...] = 0
        else:
            _decode_harmonics(textures.labels(rows), textures.centroids, tables[-1], block.sh_rest)

    return decode


@kernel(
    *[reads("u1", 2)] * 5,
    *(reads("f4", 2), reads("f4", 2), INT),
    *(writes("f4", 2), writes("f4", 2), writes("f4", 2), writes("f4", 1), writes("f4", 2)),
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


@kernel(reads("u4", 1), reads("u1", 3), reads("f4", 1), writes("f4", 3))
def _decode_harmonics(
    labels: NDArray[np.uint32], centroids: NDArray[np.uint8], codebook: Floats, rest: Floats
) -> None:
    """A label past the palette, and any band that the palette lacks, decodes to zeros."""
    for splat, label in enumerate(labels):
        stored = min(rest.shape[2], centroids.shape[1]) if label < len(centroids) else 0
        for index in range(stored):
            for channel in range(3):
                rest[splat, channel, index] = codebook[centroids[label, index, channel]]
        for index in range(stored, rest.shape[2]):
            for channel in range(3):
                rest[splat, channel, index] = 0
