"""Decodes the byte arrays of an SPZ file into a cloud's floats, a block at a time."""

from collections.abc import Callable, Mapping

import numpy as np

from convertkit.codecs.byte_grids import LOGIT_OF_BYTE
from convertkit.codecs.rotations import join_smallest_three
from convertkit.maths import alpha_to_logit
from convertkit.model.cloud import Block
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes
from convertkit_plugins.spz.encode import COLOR_SCALE, SQRT_HALF, Bytes, Floats
from convertkit_plugins.spz.header import DETAIL_TREE, Header

_LEVELS = np.arange(256, dtype=np.float32)
_BATCH = 64
_PLANE = _BATCH * 24
_BYTE_ARRAYS = ("positions", "alphas", "colours", "scales", "rotations", "harmonics")


def decoder(header: Header, arrays: Mapping[str, Bytes]) -> Callable[[slice, Block], None]:
    """`arrays` holds each array of the file by name, as (N, bytes for each splat)."""
    # In Spark's level-of-detail trees, the byte spans opacities from 0 to 2.
    is_tree = header.flags & DETAIL_TREE
    logits = alpha_to_logit(np.arange(256) * 2 / 255) if is_tree else LOGIT_OF_BYTE
    tables = np.array([logits, (_LEVELS / 255 - 0.5) / COLOR_SCALE, _LEVELS / 16 - 10], "f4")
    stored = [arrays.get(name, np.empty((header.count, 0), np.uint8)) for name in _BYTE_ARRAYS]
    unit = 2.0**-header.fractional_bits

    def decode(rows: slice, block: Block) -> None:
        places, alphas, colors, scales, turns, harmonics = (array[rows] for array in stored)
        _decode(places, alphas, colors, scales, turns, harmonics.ravel(), tables, unit, *block)
        if header.version == 1:
            block.positions[...] = arrays["positions"][rows].view("<f2")

    return decode


@inline
def _component(field: int) -> np.float32:
    """A sign bit above nine bits of magnitude."""
    magnitude = SQRT_HALF * np.float32(field & 511) / np.float32(511)
    return -magnitude if field & 512 else magnitude


@inline
def _harmonics(harmonics: Bytes, rest: Floats, wanted: int) -> None:
    """One long loop parts the channels of a batch of splats, and then each splat takes its own."""
    stored = len(harmonics) // (3 * len(rest))
    planes = np.empty((3, _PLANE), np.float32)
    for start in range(0, len(rest), _BATCH):
        count, codes = min(_BATCH, len(rest) - start), harmonics[3 * stored * start :]
        for place in range(count * stored):
            for channel in range(3):
                level = np.float32(codes[3 * place + channel])
                planes[channel, place] = level * np.float32(1 / 128) - np.float32(1)
        for splat in range(count):
            for channel in range(3):
                source, target = planes[channel, splat * stored :], rest[start + splat, channel]
                for index in range(wanted):
                    target[index] = source[index]


@kernel(
    *[reads("u1", 2)] * 5,
    *(reads("u1", 1), reads("f4", 2), FLOAT),
    *(writes("f4", ndim, strided=True) for ndim in (2, 2, 2, 1, 2, 3)),
)
def _decode(
    places: Bytes,
    alphas: Bytes,
    colors: Bytes,
    scales: Bytes,
    turns: Bytes,
    harmonics: Bytes,
    tables: Floats,
    unit: float,
    positions: Floats,
    log_scales: Floats,
    rotations: Floats,
    logits: Floats,
    dc: Floats,
    rest: Floats,
) -> None:
    for splat in range(len(logits)):
        logits[splat] = tables[0, alphas[splat, 0]]
        for axis in range(3):
            dc[splat, axis] = tables[1, colors[splat, axis]]
            log_scales[splat, axis] = tables[2, scales[splat, axis]]
            if places.shape[1] == 9:
                low = places[splat, 3 * axis] + 256 * places[splat, 3 * axis + 1]
                positions[splat, axis] = (low + 65536 * np.int8(places[splat, 3 * axis + 2])) * unit
        first, second, third = turns[splat, 0], turns[splat, 1], turns[splat, 2]
        if turns.shape[1] == 3:
            step, one = np.float32(1) / np.float32(127.5), np.float32(1)
            index, a, b, c = 3, first * step - one, second * step - one, third * step - one
        else:
            word = first + (second << 8) + (third << 16) + (turns[splat, 3] << 24)
            index = np.int64(word >> 30)  # type: ignore[assignment]
            a, b, c = _component(word >> 20), _component(word >> 10), _component(word)
        x, y, z, w = join_smallest_three(index, a, b, c)
        rotations[splat, 0], rotations[splat, 1], rotations[splat, 2] = w, x, y
        rotations[splat, 3] = z
    if rest.shape[2] == 15:  # With a constant count, the copies are a few vector moves.
        _harmonics(harmonics, rest, 15)
    elif rest.shape[2]:
        _harmonics(harmonics, rest, rest.shape[2])
