"""Makes streams: the narrowest planes, under the zstd settings that suit each best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from convertkit.runtime import blocks, thread_count, thread_map
from convertkit_plugins.splat4d.layout import VIEWER_WINDOW_LOG, Attribute
from convertkit_plugins.splat4d.streams import Descriptor, Stream

# Small symbols are full of short matches by chance, which cost more than their Huffman codes.
# These settings find little but runs.
_FEW_MATCHES = {"compression_level": 1, "window_log": 17, "hash_log": 6, "min_match": 7}
_LAZY = {"strategy": zstandard.STRATEGY_LAZY2, "search_log": 5, "min_match": 6}
_SETTINGS: dict[int, list[dict[str, int]]] = {
    1: [_FEW_MATCHES, {"compression_level": 3}],
    2: [_FEW_MATCHES, {"compression_level": 9, **_LAZY}, {"compression_level": 16}],
    3: [_FEW_MATCHES, {"compression_level": 19}, {"compression_level": 19, "min_match": 6}],
}
"""What each effort tries."""
_TRIAL_SYMBOLS = 1 << 20
_PIECE_SYMBOLS = 1 << 18
_EMPTY_BLOCK = bytes(3)


def make_streams(parts: Sequence[tuple[Attribute, int, NDArray[Any]]], effort: int) -> list[Stream]:
    """Compress each attribute's unsigned symbols of some kind, which may have any shape."""
    threads = thread_count()  # A few streams hold most of the bytes, so each gets workers too.
    largest_first = sorted(range(len(parts)), key=lambda index: -parts[index][2].size)
    made = thread_map(lambda index: _stream(*parts[index], effort, threads), largest_first)
    streams = dict(zip(largest_first, made, strict=True))
    return [streams[index] for index in range(len(parts))]


def _stream(
    attribute: Attribute, kind: int, symbols: NDArray[Any], effort: int, threads: int
) -> Stream:
    symbols = symbols.reshape(-1)
    width = np.min_scalar_type(symbols.max(initial=0)).itemsize
    trial = symbols[:_TRIAL_SYMBOLS]
    payload, settings = min(
        ((_compress(trial, width, each, effort, threads), each) for each in _SETTINGS[effort]),
        key=lambda tried: len(tried[0]),
    )
    if len(trial) < len(symbols):
        payload = _compress(symbols, width, settings, effort, threads)
    return Stream(Descriptor(attribute.id, kind, width, len(symbols), len(payload)), payload)


def estimated_size(symbols: NDArray[np.uint32]) -> int:
    width = np.min_scalar_type(symbols.max(initial=0)).itemsize
    return len(_compress(symbols.reshape(-1), width, _FEW_MATCHES, 1, 0))


def padded(stream: Stream, extra: int) -> Stream:
    """The same symbols in at least `extra` more bytes, and still in one zstd frame."""
    payload = bytes(stream.payload)
    start = zstandard.frame_header_size(payload)
    payload = payload[:start] + _EMPTY_BLOCK * -(-extra // len(_EMPTY_BLOCK)) + payload[start:]
    return Stream(stream.descriptor._replace(length=len(payload)), payload)


def _compress(
    symbols: NDArray[Any], width: int, settings: dict[str, int], effort: int, threads: int
) -> bytes:
    parameters = zstandard.ZstdCompressionParameters(
        **{"window_log": VIEWER_WINDOW_LOG, **settings},
        write_checksum=True,
        # zstd gives the same bytes for any number of workers from one up.
        threads=threads,
        job_size=1 << (19 + effort),
    )
    compressor = zstandard.ZstdCompressor(compression_params=parameters)
    frame = compressor.compressobj(size=len(symbols) * width)
    parts = []
    for plane in range(width):
        if plane:  # Planes are unlike, so none shares a Huffman table with the next.
            parts.append(frame.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))
        for piece in blocks(len(symbols), _PIECE_SYMBOLS):
            shifted = symbols[piece] >> 8 * plane if plane else symbols[piece]
            parts.append(frame.compress(shifted.astype(np.uint8).data))
    return b"".join([*parts, frame.flush()])
