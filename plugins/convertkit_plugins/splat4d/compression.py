"""Makes streams: the narrowest byte planes, compressed in whichever way suits each stream best."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
import zstandard
from numpy.typing import NDArray

from convertkit.runtime import allocate, blocks, thread_count, thread_map
from convertkit_plugins.splat4d.layout import DELTA, KEY, STATIC, VIEWER_WINDOW_LOG, Attribute
from convertkit_plugins.splat4d.runs.frame import compress_runs
from convertkit_plugins.splat4d.streams import Descriptor, Planes, Stream

Method: TypeAlias = Callable[[Sequence[NDArray[np.uint8]]], bytes]

_LAZY = {"strategy": zstandard.STRATEGY_LAZY2, "search_log": 5, "min_match": 6}
_SETTINGS: dict[int, list[dict[str, int]]] = {
    1: [{"compression_level": 3}],
    2: [{"compression_level": 9, **_LAZY}, {"compression_level": 16}],
    3: [{"compression_level": 19}, {"compression_level": 19, "min_match": 6}],
}
"""The settings of libzstd that each effort tries, beside our own coder of runs."""
_TRIAL_SYMBOLS = 1 << 20
_QUICK_TRIAL_SYMBOLS = {KEY: 1 << 16, STATIC: 1 << 16, DELTA: 1 << 18}
_PIECE_SYMBOLS = 1 << 18
_EMPTY_BLOCK = bytes(3)


class Compressor:
    def __init__(self, effort: int) -> None:
        self._effort = effort
        # libzstd's workers are its own, so it cannot share the cores of the loop that calls it.
        self._threads = thread_count()

    def stream(self, attribute: Attribute, kind: int, planes: Planes) -> Stream:
        """An attribute's symbols of some kind, from their planes (width, symbols)."""
        width, symbols = planes.shape
        trial_symbols = _QUICK_TRIAL_SYMBOLS[kind] if self._effort == 1 else _TRIAL_SYMBOLS
        trial, methods = list(planes[:, :trial_symbols]), self._methods(attribute)
        tried = zip(thread_map(lambda method: method(trial), methods), methods, strict=True)
        payload, method = min(tried, key=lambda each: len(each[0]))
        if symbols > trial_symbols:
            payload = method(list(planes))
        return Stream(Descriptor(attribute.id, kind, width, symbols, len(payload)), payload)

    def _methods(self, attribute: Attribute) -> list[Method]:
        """Runs of a byte suit values that seldom change; runs of a splat, neighbours that agree."""
        offsets = sorted({1, attribute.channels})
        return [
            *(partial(compress_runs, offset=offset) for offset in offsets),
            *(partial(self._libzstd, settings=each) for each in _SETTINGS[self._effort]),
        ]

    def _libzstd(self, planes: Sequence[NDArray[np.uint8]], settings: dict[str, int]) -> bytes:
        parameters = zstandard.ZstdCompressionParameters(
            **{"window_log": VIEWER_WINDOW_LOG, **settings},
            write_checksum=True,
            # zstd gives the same bytes for any number of workers from one up.
            threads=self._threads,
            job_size=1 << (19 + self._effort),
        )
        compressor = zstandard.ZstdCompressor(compression_params=parameters)
        frame = compressor.compressobj(size=sum(map(len, planes)))
        parts: list[bytes] = []
        for plane in planes:
            if parts:  # The planes are unlike, so none shares a Huffman table with the next.
                parts.append(frame.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK))
            parts.append(frame.compress(plane.data))
        return b"".join([*parts, frame.flush()])


def padded(stream: Stream, extra: int) -> Stream:
    """The same symbols in at least `extra` more bytes, and still in one zstd frame."""
    payload = bytes(stream.payload)
    start = zstandard.frame_header_size(payload)
    payload = payload[:start] + _EMPTY_BLOCK * -(-extra // len(_EMPTY_BLOCK)) + payload[start:]
    return Stream(stream.descriptor._replace(length=len(payload)), payload)


def width_of(largest: int) -> int:
    return np.min_scalar_type(largest).itemsize


def planes_of(symbols: NDArray[np.uint32]) -> Planes:
    """(width, symbols), from an array of any shape."""
    symbols = symbols.reshape(-1)
    planes = allocate((width_of(symbols.max(initial=0)), len(symbols)), np.uint8)
    for plane, out in enumerate(planes):
        for piece in blocks(len(symbols), _PIECE_SYMBOLS):
            out[piece] = symbols[piece] >> 8 * plane if plane else symbols[piece]
    return planes
