"""Rounds values to a codebook, of which less visible splats use only some of the entries."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import Report
from convertkit.codecs.codebook import ENTRIES
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

Floats: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]

_CELLS = 4096


class Indexer:
    """`strides` is (tiers, 3): that tier and channel uses only every nth entry.

    Regular strides keep the differences between indices regular too, which is what compresses.
    An entry that lies far from its neighbours serves a rare value, and every tier may use it.
    """

    def __init__(self, codebook: Floats, strides: NDArray[np.integer], widest_step: float) -> None:
        self.codebook, self._wild = codebook, max(1, 4 * widest_step)
        gaps = np.diff(codebook.astype(np.float64), prepend=-np.inf, append=np.inf)
        typical, numbers = np.sort(gaps)[(len(gaps) - 2) // 2], np.arange(len(codebook))
        self._usable = np.zeros((*strides.shape, ENTRIES), np.uint8)
        self._borders = np.full((*strides.shape, ENTRIES), np.inf, np.float32)
        for place, stride in np.ndenumerate(strides):
            apart = np.maximum(gaps[:-1], gaps[1:]) > 2 * stride * typical
            usable = np.flatnonzero((numbers % stride == 0) | apart | np.isinf(typical))
            halves = codebook[usable] / 2
            self._usable[place][: len(usable)] = usable
            self._borders[place][: len(usable) - 1] = halves[:-1] + halves[1:]

    def fill(self, texels: Bytes, values: Floats, tiers: Bytes) -> int:
        """Put the indices of (N, 3) values into R, G and B, and count those that are far off."""
        return _fill(values, tiers, self.codebook, self._borders, self._usable, self._wild, texels)


def strides_for(codebook: Floats, values: Floats, steps: Floats | float) -> int:
    """The stride that gives these values, on average, the steps that they ask for."""
    if len(codebook) < 2:
        return 1
    gaps = np.diff(codebook.astype(np.float64))
    spacing = gaps.take(np.searchsorted(codebook, values) - 1, mode="clip")
    # A value in a wide gap has an entry of its own, so it says nothing about the stride.
    demand = np.mean(np.minimum(spacing / steps, 3) ** 2)
    return int(np.clip(np.rint(demand**-0.5), 1, 32))


def report_wild(report: Report, subject: str, what: str, count: int) -> None:
    """For values that lie far from the rest, and were too many to get a codebook entry each."""
    report.add("clamped", subject, f"{what} far outside the range of the rest", count)


@inline
def _cell(value: Any, low: Any, density: Any) -> Any:
    place = (value - low) * density
    return np.int64(min(place, np.float32(_CELLS - 1)) if place > 0 else np.float32(0))


@kernel(
    *(reads("f4", 2, strided=True), reads("u1", 1), reads("f4", 1)),
    *(reads("f4", 3), reads("u1", 3), FLOAT, writes("u1", 2)),
)
def _fill(
    values: Floats,
    tiers: Bytes,
    codebook: Floats,
    borders: Floats,
    usable: Bytes,
    wild: float,
    texels: Bytes,
) -> int:
    # A binary search is slow, so a table says where to start for each cell of an even grid.
    low, high = codebook[len(codebook) // 16], codebook[len(codebook) - 1 - len(codebook) // 16]
    low, density = low - (high - low) / np.float32(2), np.float32(_CELLS / 2) / (high - low)
    starts = np.empty((len(borders), 3, _CELLS), np.uint8)
    for tier in range(len(borders)):
        for channel in range(3):
            cell, ladder = 0, borders[tier, channel]
            for place in range(ENTRIES):
                end = _cell(ladder[place], low, density) + 1 if place < ENTRIES - 1 else _CELLS
                starts[tier, channel, cell:end], cell = place, max(cell, end)
    far_off = 0
    for row in range(len(values)):
        for channel in range(3):
            value, ladder = values[row, channel], borders[tiers[row], channel]
            at = np.uint64(starts[tiers[row], channel, np.uint64(_cell(value, low, density))])
            at += np.uint64(ladder[at] < value)
            while ladder[at] < value:
                at += np.uint64(1)
            index = texels[row, channel] = usable[tiers[row], channel, at]
            far_off += abs(codebook[index] - value) > wild
    return far_off
