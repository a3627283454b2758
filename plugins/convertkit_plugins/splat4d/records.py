"""Takes samples straight from frames that were read as `.splat` records, without their floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import Report
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks
from convertkit.runtime.kernels import kernel, reads, writes
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    COLOR,
    OPACITY,
    POSITION,
    ROTATION,
    SCALE,
    Attribute,
    Bytes,
    Words,
)
from convertkit_plugins.splat4d.samples import Samples, in_range

_BYTES_OF = {
    POSITION: slice(0, 12),
    SCALE: slice(12, 24),
    COLOR: slice(24, 27),
    OPACITY: slice(27, 28),
    ROTATION: slice(28, 32),
}
_RECORD_BYTES = 32
_STRIDE = 512  # words: whole records, and enough of them for vector instructions
_NO_BYTES = np.empty(0, np.uint8)


class Unpacker:
    """Most clips keep some attributes as they are, so each frame shares those with the first."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._first = first
        self._shared = _unpack(first, ATTRIBUTES)
        scales = self._shared[SCALE]
        # Scales that have to be clamped are not shared, so that each frame reports its own.
        self._shares_scales = in_range(scales, Report()) is scales

    def samples(self, records: NDArray[Any], report: Report) -> Samples:
        own = _unpack(records, self._differing(records))
        samples = self._shared | own
        if SCALE in own or not self._shares_scales:
            samples[SCALE] = in_range(samples[SCALE], report)
        return samples

    def _differing(self, records: NDArray[Any]) -> list[Attribute]:
        if len(records) != len(self._first):
            return [*ATTRIBUTES]
        bits = np.zeros(_RECORD_BYTES, np.uint8)
        _mark_differences(
            records.view(np.uint32), self._first.view(np.uint32), bits.view(np.uint32)
        )
        return [each for each in ATTRIBUTES if bits[_BYTES_OF[each]].any()]


def _unpack(records: NDArray[Any], attributes: Sequence[Attribute]) -> Samples:
    samples = {each: allocate((len(records), each.channels), each.dtype) for each in attributes}

    def unpack(rows: slice) -> None:
        outputs = {each: values[rows].view(np.uint8).ravel() for each, values in samples.items()}
        _split(
            records[rows].view(np.uint32), *(outputs.get(each, _NO_BYTES) for each in ATTRIBUTES)
        )
        if SCALE in samples:
            np.log(scales := samples[SCALE][rows], out=scales)

    with np.errstate(divide="ignore"):
        map_blocks(unpack, len(records), size=NARROW_ROWS)
    return samples


@kernel(reads("u4", 1), reads("u4", 1), writes("u4", 1))
def _mark_differences(words: Words, others: Words, out: Words) -> None:
    """Set each bit of one record that differs between any two at the same place."""
    sums = np.zeros(_STRIDE, np.uint32)
    for first in range(0, len(words), _STRIDE):
        own, other = words[first : first + _STRIDE], others[first:]
        for i in range(len(own)):
            sums[i] |= own[i] ^ other[i]
    for i in range(_STRIDE):
        out[i & 7] |= sums[i]


@kernel(reads("u4", 1), *[writes("u1", 1)] * 5)
def _split(
    words: Words, positions: Bytes, rotations: Bytes, colors: Bytes, alphas: Bytes, scales: Bytes
) -> None:
    """Copy each field of the records to an array of its own, unless that array is empty."""
    places, sizes = positions.view(np.uint32), scales.view(np.uint32)
    turns = rotations.view(np.uint32)
    for splat in range(len(words) // 8):
        at, to = 8 * splat, 3 * splat
        if len(places):
            places[to], places[to + 1], places[to + 2] = words[at], words[at + 1], words[at + 2]
        if len(sizes):
            sizes[to], sizes[to + 1], sizes[to + 2] = words[at + 3], words[at + 4], words[at + 5]
        rgba = words[at + 6]
        if len(colors):
            colors[to], colors[to + 1], colors[to + 2] = rgba, rgba >> 8, rgba >> 16
        if len(alphas):
            alphas[splat] = rgba >> 24
        if len(turns):
            turns[splat] = words[at + 7]
