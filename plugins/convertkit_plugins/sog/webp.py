"""A lossless WebP encoder for images that hold a list of splats rather than a picture.

Such an image has nothing in common from row to row and next to no distant repeats, which is where
libwebp spends its time. Predicting each texel from the one before, predicting red and blue from
green, and a Huffman code for each stretch of rows give fewer bytes in a fraction of the time; the
figures are in docs/benchmarks/sog.md. The stream is that of RFC 9649, §3.
"""

import math
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import blocks, thread_map
from convertkit_plugins.sog.prefix_codes import (
    CACHE,
    BitWriter,
    Integers,
    Words,
    coded_bits,
    group_bands,
)
from convertkit_plugins.sog.webp_texels import count_symbols, put_symbols, sample_bits

_RIFF = struct.Struct("<4sI8sI")
_SAMPLE = 8192
_MOST_BANDS = 48
_PIECE = 1 << 18
"""About how many texels a thread takes at a time."""
_WHOLE = 32
"""A colour multiplier of 1."""
_CACHE_BITS = (6, 9)
_PREDICTOR, _COLOR_TRANSFORM, _LEFT, _LARGEST_TILE_BITS = 0, 1, 1, 9


class _Model(NamedTuple):
    from_left: bool = False
    green_to_red: int = 0
    green_to_blue: int = 0
    red_to_blue: int = 0
    cache_bits: int = 0
    """If not 0, a run or a recent texel takes one symbol in place of four."""


class _Tally(NamedTuple):
    bits: float
    model: _Model
    counts: Integers
    """A row for each band."""
    groups: Integers
    """Each band's group, whose bands share their codes."""
    group_counts: Integers


class _Bands:
    """An image in bands of rows, a few of which make a piece for one thread."""

    def __init__(self, texels: Words, tile_bits: int) -> None:
        self._texels, self._rows = texels, 1 << tile_bits
        self._count = -(-len(texels) // self._rows)
        self._pieces = blocks(self._count, -(-_PIECE // (texels.shape[1] * self._rows)))

    def _piece(self, bands: slice, model: _Model) -> tuple[Words, int, int, Integers]:
        return self._texels, bands.start * self._rows, self._rows, np.array(model, np.int64)

    def tally(self, model: _Model) -> _Tally:
        counts = np.zeros((self._count, CACHE + (1 << model.cache_bits)), np.int64)

        def count(bands: slice) -> None:
            count_symbols(*self._piece(bands, model), counts[bands])

        list(thread_map(count, self._pieces))
        summed, groups = counts.copy(), np.empty(len(counts), np.int64)
        bits = group_bands(summed, groups)
        return _Tally(bits, model, counts, groups, summed[: groups[-1] + 1])

    def append_to(self, out: BitWriter, tally: _Tally) -> None:
        """Write the codes and the texels. The counts say where each piece starts."""
        tables = out.put_codes(tally.group_counts)[tally.groups]
        starts = np.cumsum([out.position, *coded_bits(tally.counts, tables)]).tolist()
        out.skip_to(starts[-1])

        def put(bands: slice) -> tuple[int, int]:
            first, shift = divmod(starts[bands.start], 32)
            own = np.zeros(starts[bands.stop] // 32 - first + 1, np.uint32)
            put_symbols(*self._piece(bands, tally.model), tables[bands], own, shift)
            out.words[first + 1 : first + len(own)] = own[1:]
            return first, own[0]

        # A piece's first word is also the last of the piece before.
        for place, word in list(thread_map(put, self._pieces)):
            out.words[place] |= word


def encode_webp(image: NDArray[np.uint8]) -> memoryview:
    """From (H, W, 4) bytes."""
    height, width, _ = image.shape
    texels = image.view("<u4")[:, :, 0]
    tile_bits = min(max(math.ceil(math.log2(height / _MOST_BANDS)), 2), _LARGEST_TILE_BITS)
    bands, plain = _Bands(texels, tile_bits), _best_model(texels.reshape(-1))
    tally = min(
        map(bands.tally, dict.fromkeys([plain, _with_best_cache(texels, plain)])), key=_bits
    )

    out, has_alpha = BitWriter(), int(texels.min() < 0xFF00_0000)
    out.skip_to(8 * _RIFF.size)
    out.put((0x2F, 8), (width - 1, 14), (height - 1, 14), (has_alpha, 1), (0, 3))
    _put_model(out, tally.model)
    out.put((int(tally.groups[-1] > 0), 1))
    if tally.groups[-1]:
        out.put((tile_bits - 2, 3))
        _put_plain_image(out, np.repeat(tally.groups, -(-width >> tile_bits)).astype("<u4") << 8)
    bands.append_to(out, tally)
    size = -(-out.position // 8) - _RIFF.size
    file = out.words.view(np.uint8)[: _RIFF.size + size + size % 2].data
    _RIFF.pack_into(file, 0, b"RIFF", len(file) - 8, b"WEBPVP8L", size)
    return file


def _bits(tally: _Tally) -> float:
    return tally.bits


def _put_model(out: BitWriter, model: _Model) -> None:
    if model.from_left:
        _put_transform(out, _PREDICTOR, [0, _LEFT, 0, 0])
    if any(model[1:4]):
        _put_transform(out, _COLOR_TRANSFORM, [model[3], model[2], model[1], 0])
    out.put((0, 1))  # no more transforms
    out.put((1 | model.cache_bits << 1, 5) if model.cache_bits else (0, 1))


def _put_transform(out: BitWriter, kind: int, texel: list[int]) -> None:
    """Its image has one value, which takes no bits, so one texel stands for any number."""
    out.put((1, 1), (kind, 2), (_LARGEST_TILE_BITS - 2, 3))
    _put_plain_image(out, np.array(texel).astype(np.uint8).view("<u4"))


def _put_plain_image(out: BitWriter, texels: Words) -> None:
    out.put((0, 1))  # no colour cache
    row = _Bands(texels[None], 0)
    row.append_to(out, row.tally(_Model()))


def _best_model(texels: Words) -> _Model:
    """The transforms that leave a sample of the texels the least entropy."""
    step = len(texels) // _SAMPLE + 1
    current = texels[1::step]
    pairs = np.column_stack([texels[:-1:step], current])

    def cost(model: _Model) -> float:
        return sample_bits(pairs, *model[:4])

    starts = [_Model(left, each, each) for left in (False, True) for each in (0, _WHOLE)]
    least, best = min((cost(model), model) for model in starts)
    # Each of these moves is repeated for as long as it pays. The last shifts blue's reference.
    for move in (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, -1):
        for size in (8, -8):
            for _ in range(5):
                factors = (old + size * part for old, part in zip(best[1:4], move, strict=True))
                model = _Model(best.from_left, *factors)
                if max(map(abs, model[1:4])) > 127 or (bits := cost(model)) > 0.999 * least - 8:
                    break
                least, best = bits, model
    return best


def _with_best_cache(texels: Words, model: _Model) -> _Model:
    """Judged on a sample of the rows. A cache is slower, so it must promise a clear gain."""
    sample = texels[:: texels.size // (2 * _SAMPLE) + 1].copy()
    band = _Bands(sample, len(sample).bit_length())
    best = min((band.tally(model._replace(cache_bits=bits)) for bits in _CACHE_BITS), key=_bits)
    return best.model if best.bits < 0.99 * band.tally(model).bits else model
