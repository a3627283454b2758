"""The first pass over a clip: the range of each splat's values, and what the frames are like."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import bounds, median_of
from convertkit.runtime import NARROW_ROWS, map_blocks
from convertkit_plugins.splat4d.layout import OPACITY, POSITION, SCALE, Attribute
from convertkit_plugins.splat4d.sample_kernels import widen_levels, widen_reals
from convertkit_plugins.splat4d.samples import Frame, Samples, extended

_PROBED_SPLATS = 256
_MEASURED_SPLATS = 16_384
_PROBED_FRAMES = 8  # One frame in so many is compared with the frame before it.


class Survey:
    """The ranges of the splats, in the input's order. First `add` every frame in turn."""

    def __init__(self) -> None:
        self.count = 0
        self.low: Samples = {}
        self.high: Samples = {}
        self.first: Samples = {}
        """Each splat as it first appears, but with its opacity in the first frame."""
        self.seen = np.zeros(0, np.bool_)
        """Which splats have been valid in any frame."""
        self.counts: list[int] = []
        """The splats in each frame."""
        self._previous: Frame | None = None
        self._jumps: list[dict[Attribute, float]] = []

    def is_untracked(self, error_bounds: dict[Attribute, float]) -> bool:
        """Whether splats often seem unrelated to those of the same index in the frame before."""
        unrelated = sum(
            any(jump > 2 * error_bounds[each] for each, jump in frame.items())
            for frame in self._jumps
        )
        return 4 * unrelated > len(self._jumps)

    def add(self, frame: Frame, changed: Collection[Attribute]) -> None:
        """Take the next frame, which has a row for every splat so far."""
        count = len(frame.samples[POSITION])
        if not self.counts:
            self.low, self.high, self.first = (extended(frame.samples, count) for _ in range(3))
            self.seen = np.ones(count, np.bool_) if frame.present is None else frame.present.copy()
        elif count > self.count:
            self.low, self.high, self.first = (
                extended(each, count) for each in (self.low, self.high, self.first)
            )
            self.seen = np.append(self.seen, np.zeros(count - self.count, np.bool_))
        self.count = count
        if not self.seen.all():
            self._see(frame)

        def widen(rows: slice) -> None:
            for each in changed:
                arrays = frame.samples[each][rows], self.low[each][rows], self.high[each][rows]
                (widen_levels if each.levels else widen_reals)(*map(np.ravel, arrays))

        map_blocks(widen, count, size=NARROW_ROWS)
        if self._previous and len(self.counts) % _PROBED_FRAMES == 1:
            pair = self._previous, frame
            self._jumps.append({each: _jump(*pair, each) for each in (POSITION, SCALE)})
        self._previous = frame
        self.counts.append(frame.splats)

    def _see(self, frame: Frame) -> None:
        """Start the ranges of the splats that appear for the first time."""
        new = ~self.seen if frame.present is None else frame.present & ~self.seen
        rows = np.flatnonzero(new)
        for attribute, values in frame.samples.items():
            if attribute is not OPACITY:  # Until now, they were invisible.
                for samples in (self.low, self.high, self.first):
                    samples[attribute][rows] = values[rows]
        self.seen |= new

    @cached_property
    def box(self) -> list[float]:
        """The least x, y, z and then the greatest."""
        rows = slice(None) if self.seen.all() else self.seen
        return [*bounds(self.low[POSITION][rows])[0], *bounds(self.high[POSITION][rows])[1]]

    def sizes(self) -> tuple[float, float]:
        """The median σ of the splats' longest axes, and how far from the middle half of them reach.

        Both are 0 if no splat is ever visible.
        """
        rows = np.arange(0, self.count, self.count // _MEASURED_SPLATS + 1)
        rows = rows[self.high[OPACITY][rows, 0] > 0]  # Padding and invalid splats are never seen.
        if not len(rows):
            return 0, 0
        ends = np.concatenate([self.low[POSITION][rows], self.high[POSITION][rows]], dtype="f8")
        distances = np.linalg.norm(ends - median_of(ends), axis=1, keepdims=True)
        splat_size = math.exp(median_of(self.high[SCALE][rows].max(1, keepdims=True))[0])
        return splat_size, float(median_of(distances)[0]) + splat_size


def _jump(earlier: Frame, later: Frame, attribute: Attribute) -> float:
    """How much a typical splat differs from the one that had its index in the frame before.

    It is 0 if the two are far more alike than strangers are.
    """
    count = min(earlier.splats, later.splats)
    rows = np.arange(0, count, max(1, count // _PROBED_SPLATS))
    for frame in (earlier, later):
        rows = rows if frame.present is None else rows[frame.present[rows]]
    if len(rows) < 16:
        return 0
    before, now = (each.samples[attribute][rows].astype(np.float64) for each in (earlier, later))
    strangers = np.roll(before, len(before) // 2, 0)
    own, other = _scatter(now - before), _scatter(now - strangers)
    return own if own > other / 2 else 0


def _scatter(differences: NDArray[np.float64]) -> float:
    """The typical size of the differences, once any motion of the whole scene is taken out."""
    middle = len(differences) // 2
    common = np.sort(differences, 0)[middle]
    return float(np.sort(np.abs(differences - common).max(1))[middle])
