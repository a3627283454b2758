"""The first pass over a clip: the range of each splat's values, and what the frames are like."""

import math
from dataclasses import dataclass, field

import numpy as np

from convertkit.maths import bounds
from convertkit.runtime import NARROW_ROWS, allocate, blocks
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    OPACITY,
    POSITION,
    ROTATION,
    SCALE,
    Attribute,
    Floats,
)
from convertkit_plugins.splat4d.sample_kernels import widen
from convertkit_plugins.splat4d.samples import Samples

_NEVER_SEEN = {ROTATION: (127, 0, 0, 0), SCALE: (-10, -10, -10)}
_PROBED_SPLATS = 256
_MEASURED_SPLATS = 16_384
_PROBED_FRAMES = 8  # One frame in so many is compared with the frame before it.


def _nothing() -> Samples:
    return {each: np.empty((0, each.channels), np.float32) for each in ATTRIBUTES}


@dataclass
class Survey:
    """The ranges of the splats, in the input's order. `add` every frame in turn, then `finish`."""

    count: int = 0
    low: Samples = field(default_factory=_nothing)
    high: Samples = field(default_factory=_nothing)
    first: Samples = field(default_factory=_nothing)
    """Each splat as it first appears."""
    counts: list[int] = field(default_factory=list)
    """The splats in each frame."""
    box: list[float] = field(default_factory=list)
    """The least x, y, z and then the greatest."""
    radius: float = 0.0
    """How far from the middle of the scene half of the splats reach."""
    splat_size: float = 0.0
    """The median σ of the splats' longest axes."""
    _previous: Samples = field(default_factory=_nothing)
    _unseen: bool = True
    _jumps: list[dict[Attribute, float]] = field(default_factory=list)

    def is_untracked(self, error_bounds: dict[Attribute, float]) -> bool:
        """Whether splats often seem unrelated to those of the same index in the frame before."""
        unrelated = sum(
            any(jump > 2 * error_bounds[each] for each, jump in frame.items())
            for frame in self._jumps
        )
        return 4 * unrelated > len(self._jumps)

    def add(self, frame: Samples) -> None:
        count = len(frame[POSITION])
        if count > self.count:
            self._grow(count)
        for attribute, values in frame.items():
            widen(values.ravel(), self.low[attribute].ravel(), self.high[attribute].ravel())
        self.low[OPACITY][count : self.count] = 0
        if self._unseen:
            self._see(frame, count)
        if len(self.counts) % _PROBED_FRAMES == 1:
            self._jumps.append({each: self._jump(frame, each) for each in (POSITION, SCALE)})
        self._previous = frame
        self.counts.append(count)

    def _grow(self, count: int) -> None:
        if count > len(self.low[POSITION]):
            room = max(count, self.count * 3 // 2)  # A clip may grow in every frame.
            for samples in (self.low, self.high, self.first):
                for attribute, old in samples.items():
                    samples[attribute] = grown = allocate((room, attribute.channels))
                    grown[: len(old)], grown[len(old) :] = old, np.nan
        if self.counts:
            self.low[OPACITY][self.count : count] = self.first[OPACITY][self.count : count] = 0
        self.count, self._unseen = count, True

    def _see(self, frame: Samples, count: int) -> None:
        for attribute, values in frame.items():
            for rows in blocks(count, NARROW_ROWS):
                first = self.first[attribute][rows]
                np.copyto(first, values[rows], where=np.isnan(first))
        self._unseen = bool(np.isnan(self.first[POSITION][: self.count, 0]).any())

    def _jump(self, frame: Samples, attribute: Attribute) -> float:
        """How much a typical splat differs from the one that had its index in the frame before.

        It is 0 if the two are far more alike than strangers are.
        """
        now, before = frame[attribute], self._previous[attribute]
        count = min(len(now), len(before))
        rows = slice(0, count, max(1, count // _PROBED_SPLATS))
        pairs = np.stack([now[rows], before[rows]]).astype(np.float64)
        now, before = pairs[:, ~np.isnan(pairs).any((0, 2))]
        if len(now) < 16:
            return 0
        strangers = np.roll(before, len(before) // 2, 0)
        own, other = _scatter(now - before), _scatter(now - strangers)
        return own if own > other / 2 else 0

    def finish(self) -> None:
        for samples in (self.low, self.high, self.first):
            for attribute in ATTRIBUTES:
                samples[attribute] = samples[attribute][: self.count]
        self.box = [*bounds(self.low[POSITION])[0], *bounds(self.high[POSITION])[1]]
        self._measure_sizes()
        if self._unseen:  # Splats that are valid in no frame get harmless values.
            unseen = np.isnan(self.first[POSITION][:, 0])
            for samples in (self.low, self.high, self.first):
                for attribute, values in samples.items():
                    values[unseen] = _NEVER_SEEN.get(attribute, 0)

    def _measure_sizes(self) -> None:
        rows = np.arange(0, self.count, self.count // _MEASURED_SPLATS + 1)
        rows = rows[self.high[OPACITY][rows, 0] > 0]  # Padding and invalid splats are never seen.
        if len(rows):
            ends = np.concatenate([self.low[POSITION][rows], self.high[POSITION][rows]], dtype="f8")
            distances = np.linalg.norm(ends - np.median(ends, 0), axis=1)
            self.splat_size = math.exp(np.median(self.high[SCALE][rows].max(1)))
            self.radius = float(np.median(distances)) + self.splat_size


def _scatter(differences: Floats) -> float:
    """The typical size of the differences, once any motion of the whole scene is taken out."""
    middle = len(differences) // 2
    common = np.sort(differences, 0)[middle]
    return float(np.sort(np.abs(differences - common).max(1))[middle])
