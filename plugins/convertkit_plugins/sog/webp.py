"""A lossless WebP encoder for images that hold a list of splats rather than a picture.

Such an image has nothing in common from row to row and next to no repeats, which is where libwebp
spends its time. Predicting each texel from the one before, predicting red and blue from green, and
a Huffman code for each stretch of rows give fewer bytes in a fraction of the time; the figures are
in docs/benchmarks/sog.md. The stream is that of RFC 9649, §3.
"""

import math
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import allocate
from convertkit.runtime.kernels import BOOL, INT, inline, kernel, reads, writes
from convertkit_plugins.sog.prefix_codes import BitWriter, Integers, Words

_SAMPLE = 8192
_MOST_BANDS = 48
_BITS_A_CODE_LENGTH = 2.5
_WHOLE = 32
"""A colour multiplier of 1."""
_PREDICTOR, _COLOR_TRANSFORM, _LEFT, _LARGEST_TILE_BITS = 0, 1, 1, 9


class _Model(NamedTuple):
    from_left: bool
    green_to_red: int = 0
    green_to_blue: int = 0
    red_to_blue: int = 0


def encode_webp(image: NDArray[np.uint8]) -> bytes:
    """From (H, W, 4) bytes."""
    height, width, _ = image.shape
    texels = image.view("<u4")[:, :, 0]
    model = _best_model(texels.reshape(-1))
    tile_bits = min(max(math.ceil(math.log2(height / _MOST_BANDS)), 2), _LARGEST_TILE_BITS)
    residuals, counts = allocate(texels.shape, np.uint32), _no_counts(-(-height >> tile_bits))
    _predict(texels, *model, tile_bits, residuals, counts)
    group_of_band, groups = _grouped(counts)

    # No code averages more than 9 bits a byte; the rest is for the tables.
    out = BitWriter(allocate(texels.size * 5 // 4 + 400 * len(groups) + 400, np.uint32))
    has_alpha = int(image[:, :, 3].min() < 255)
    out.put((0x2F, 8), (width - 1, 14), (height - 1, 14), (has_alpha, 1), (0, 3))
    if model.from_left:
        _put_transform(out, _PREDICTOR, [0, _LEFT, 0, 0])
    if any(model[1:]):
        _put_transform(out, _COLOR_TRANSFORM, [model[3], model[2], model[1], 0])
    out.put((0, 1), (0, 1), (len(groups) > 1, 1))  # no more transforms, no colour cache
    if len(groups) > 1:
        out.put((tile_bits - 2, 3))
        _put_plain_image(out, np.repeat(group_of_band, -(-width >> tile_bits)).astype("<u4") << 8)
    tables = [out.put_codes(group) for group in groups]
    for band, group in enumerate(group_of_band):
        out.put_texels(residuals[band << tile_bits : band + 1 << tile_bits].ravel(), tables[group])
    stream = out.data()
    chunk = b"VP8L" + struct.pack("<I", len(stream)) + stream + bytes(len(stream) % 2)
    return b"RIFF" + struct.pack("<I", len(chunk) + 4) + b"WEBP" + chunk


def _no_counts(bands: int) -> Integers:
    return np.zeros((bands, 4, 256), np.int64)


def _put_transform(out: BitWriter, kind: int, texel: list[int]) -> None:
    """Its image has one value, which takes no bits, so one texel stands for any number."""
    out.put((1, 1), (kind, 2), (_LARGEST_TILE_BITS - 2, 3))
    _put_plain_image(out, np.array(texel).astype(np.uint8).view("<u4"))


def _put_plain_image(out: BitWriter, texels: Words) -> None:
    channels = texels.view(np.uint8).reshape(-1, 4).T
    out.put((0, 1))  # no colour cache
    counts = np.array([np.bincount(channel, minlength=256) for channel in channels])
    out.put_texels(texels, out.put_codes(counts))


def _best_model(texels: Words) -> _Model:
    """The transforms that leave a sample of the texels the least entropy."""
    step = len(texels) // _SAMPLE + 1
    current = texels[1::step]
    pairs = np.column_stack([texels[:-1:step], current])

    def cost(model: _Model) -> float:
        return _sample_bits(pairs, *model)

    starts = [_Model(left, each, each) for left in (False, True) for each in (0, _WHOLE)]
    least, best = min((cost(model), model) for model in starts)
    # Each of these moves is repeated for as long as it pays. The last shifts blue's reference.
    for move in (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, -1):
        for size in (8, -8):
            for _ in range(5):
                factors = (old + size * part for old, part in zip(best[1:], move, strict=True))
                model = _Model(best.from_left, *factors)
                if max(map(abs, model[1:])) > 127 or (bits := cost(model)) > 0.999 * least - 8:
                    break
                least, best = bits, model
    return best


def _grouped(counts: Integers) -> tuple[list[int], list[Integers]]:
    """Join consecutive bands wherever codes of their own would not pay for themselves."""
    group_of_band, groups = [0], [counts[0]]
    for band in counts[1:]:
        if _coded_bits(groups[-1] + band) < _coded_bits(groups[-1]) + _coded_bits(band):
            groups[-1] = groups[-1] + band
        else:
            groups.append(band)
        group_of_band.append(len(groups) - 1)
    return group_of_band, groups


@inline
def _entropy(counts: Integers) -> float:
    """In bits, of all that the four channels' `counts` hold."""
    bits = 0.0
    for channel in range(4):
        total = 0
        for count in counts[channel]:
            total += count
            bits -= count * math.log2(count) if count > 1 else 0
        bits += total * math.log2(max(total, 1))
    return bits


@kernel(reads("i8", 2))
def _coded_bits(counts: Integers) -> float:
    used = 0
    for count in counts.flat:
        used += int(count > 0)
    return _entropy(counts) + 200 + _BITS_A_CODE_LENGTH * used


@inline
def _residual(
    texel: Any, guess: Any, green_to_red: int, green_to_blue: int, red_to_blue: int
) -> Any:
    red, green = np.int8(texel - guess), np.int8((texel >> 8) - (guess >> 8))
    blue, alpha = (texel >> 16) - (guess >> 16), (texel >> 24) - (guess >> 24)
    blue = np.int8(blue) - (green_to_blue * green >> 5) - (red_to_blue * red >> 5)
    red_left = red - (green_to_red * green >> 5)
    return np.uint32(
        red_left & 255 | (green & 255) << 8 | (blue & 255) << 16 | np.int8(alpha) << 24
    )


@inline
def _count(counts: Integers, texel: Any) -> None:
    for channel in range(4):
        counts[channel, np.uint8(texel >> 8 * channel)] += 1


@kernel(reads("u4", 2), BOOL, INT, INT, INT)
def _sample_bits(
    pairs: Words, from_left: bool, to_red: int, to_blue: int, red_to_blue: int
) -> float:
    counts = np.zeros((4, 256), np.int64)
    for pair in range(len(pairs)):
        guess = pairs[pair, 0] if from_left else np.uint32(0)
        _count(counts, _residual(pairs[pair, 1], guess, to_red, to_blue, red_to_blue))
    return _entropy(counts)


@kernel(reads("u4", 2), BOOL, INT, INT, INT, INT, writes("u4", 2), writes("i8", 3))
def _predict(
    texels: Words,
    from_left: bool,
    to_red: int,
    to_blue: int,
    red_to_blue: int,
    tile_bits: int,
    residuals: Words,
    counts: Integers,
) -> None:
    """Fill `residuals`, and count their bytes for each band of rows."""
    kept = np.uint32(0xFFFF_FFFF if from_left else 0)
    for y in range(len(texels)):
        row, out, band = texels[y], residuals[y], counts[y >> tile_bits]
        # A row's first texel is predicted from the one above, and the image's from opaque black.
        above = texels[y - 1, 0] if y else np.uint32(0xFF00_0000)
        out[0] = _residual(row[0], above & kept, to_red, to_blue, red_to_blue)
        later, rest = row[1:], out[1:]
        for x in range(len(later)):
            rest[x] = _residual(later[x], row[x] & kept, to_red, to_blue, red_to_blue)
        for texel in out:
            _count(band, texel)
