"""A set of voxels, held as vertical runs, so that its cost follows its surface and not its volume.

A voxel's key packs its x, z and y into one integer. Voxels above one another then have consecutive
keys, a set is a sorted list of intervals, and moving it is one addition.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.runtime import allocate, thread_map

Ints: TypeAlias = NDArray[np.int64]

BITS = 21
"""For each coordinate."""
STEPS = (1 << 2 * BITS, 1, 1 << BITS)
"""What a step along x, y or z adds to a key."""
BLOCK = 4
"""The edge of the format's blocks, in voxels."""
_LAST = (1 << BITS) - 1
_SLAB_RUNS = 1 << 18


def keys_of(cells: ArrayLike) -> Ints:
    """(...,) from coordinates (..., 3)."""
    return np.asarray(np.asarray(cells, np.int64) @ np.array(STEPS))


def cells_of(keys: Ints) -> Ints:
    """(..., 3) from keys (...,)."""
    return np.stack([keys >> 2 * BITS, keys & _LAST, keys >> BITS & _LAST], -1)


def counting_from(firsts: Ints, counts: Ints) -> Ints:
    """Each first number and those that follow it: [5, 9] and [2, 3] give [5, 6, 9, 10, 11]."""
    before = np.cumsum(counts) - counts
    return np.asarray(np.repeat(firsts - before, counts) + np.arange(counts.sum()))


class Box(NamedTuple):
    """The voxels from `low` (3,) up to but without `high`."""

    low: Ints
    high: Ints

    @property
    def size(self) -> Ints:
        return self.high - self.low

    def holds(self, cells: NDArray[np.number]) -> NDArray[np.bool_]:
        return np.asarray(((self.low <= cells) & (cells < self.high)).all(-1))

    def grown(self, margin: ArrayLike) -> Box:
        return Box(self.low - np.asarray(margin), self.high + np.asarray(margin))

    def within(self, other: Box) -> Box:
        return Box(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    def in_whole_blocks(self) -> Box:
        return Box(self.low // BLOCK * BLOCK, -(-self.high // BLOCK) * BLOCK)


@dataclass(frozen=True)
class Voxels:
    """Run i has the keys from `starts[i]` up to but without `ends[i]`. Runs rise, and are apart."""

    starts: Ints
    ends: Ints

    @classmethod
    def covered(cls, starts: Ints, ends: Ints, times: int = 1) -> Voxels:
        """What lies in at least `times` of these intervals, which may come in any order."""
        # The stable sort is a merge sort, and so is quick on a few sorted lists joined together.
        starts, ends = np.sort(starts, kind="stable"), np.sort(ends, kind="stable")
        starts, ends = starts[times - 1 :], ends[: max(0, len(ends) - times + 1)]
        real = starts < ends
        starts, ends = starts[real], ends[real]
        apart = np.ones(len(starts) + 1, bool)
        apart[1:-1] = starts[1:] > ends[:-1]
        return cls(starts[apart[:-1]], ends[apart[1:]])

    @classmethod
    def at(cls, keys: Ints) -> Voxels:
        return cls.covered(keys, keys + 1)

    @classmethod
    def filling(cls, box: Box) -> Voxels:
        x, z = (np.arange(box.low[axis], box.high[axis]) * STEPS[axis] for axis in (0, 2))
        columns = (x[:, None] + z).ravel()
        return cls(columns + box.low[1], columns + box.high[1])

    @classmethod
    def joined(cls, parts: Iterable[Voxels]) -> Voxels:
        """One list of the runs of parts that follow one another."""
        waiting = list(parts)
        starts, ends = allocate((2, sum(map(len, waiting))), np.int64)
        end = len(starts)
        while waiting:
            part = waiting.pop()
            starts[end - len(part) : end], ends[end - len(part) : end] = part.starts, part.ends
            end -= len(part)
        return cls(starts, ends)

    def __len__(self) -> int:
        """The number of runs."""
        return len(self.starts)

    def __getitem__(self, runs: slice | NDArray[np.bool_]) -> Voxels:
        return Voxels(self.starts[runs], self.ends[runs])

    def __or__(self, other: Voxels) -> Voxels:
        return self._with(other, lambda a, b: _covered_by([a, b], 1))

    def __and__(self, other: Voxels) -> Voxels:
        return self._with(other, lambda a, b: _covered_by([a, b], 2))

    def __sub__(self, other: Voxels) -> Voxels:
        def without(a: Voxels, b: Voxels) -> Voxels:
            most = np.iinfo(np.int64)
            gaps = Voxels(np.append(most.min, b.ends), np.append(b.starts, most.max))
            return _covered_by([a, gaps], 2)

        return self._with(other, without)

    def _with(self, other: Voxels, combine: Callable[[Voxels, Voxels], Voxels]) -> Voxels:
        def work(slab: tuple[int, int]) -> Voxels:
            return combine(self._between(*slab), other._between(*slab))

        return Voxels.joined(thread_map(work, max(self, other, key=len)._slabs()))

    @property
    def count(self) -> int:
        return int((self.ends - self.starts).sum())

    def keys(self) -> Ints:
        return counting_from(self.starts, self.ends - self.starts)

    def bounds(self) -> Box:
        """Of a set that is not empty."""
        lows, highs = [], []
        for at in range(0, len(self), _SLAB_RUNS):
            part = self[at : at + _SLAB_RUNS]
            lows.append(cells_of(part.starts).min(0))
            highs.append(cells_of(part.ends - 1).max(0) + 1)
        return Box(np.min(lows, 0), np.max(highs, 0))

    def contains(self, keys: Ints) -> NDArray[np.bool_]:
        if not len(self):
            return np.zeros(keys.shape, bool)
        run = self.starts.searchsorted(keys, "right") - 1
        return np.asarray((run >= 0) & (keys < self.ends[run]))

    def moved(self, step: int) -> Voxels:
        """With `step` added to every key."""
        return Voxels(self.starts + step, self.ends + step)

    def cropped(self, box: Box) -> Voxels:
        def crop(part: Voxels) -> Voxels:
            cells, columns = cells_of(part.starts), part.starts & ~_LAST
            cells[:, 1] = box.low[1]
            starts = np.maximum(part.starts, columns + box.low[1])
            ends = np.minimum(part.ends, columns + box.high[1])
            return Voxels(starts, ends)[box.holds(cells) & (starts < ends)]

        return self.by_slabs(crop)

    def dilated(self, across: int, upward: int) -> Voxels:
        """Grown by a box: `across` voxels each way in x and z, and `upward` each way in y."""
        grown = Voxels.covered(self.starts - upward, self.ends + upward)
        for step in (STEPS[2], STEPS[0]):
            width = 1
            while more := min(width, 2 * across + 1 - width):
                grown |= grown.moved(more * step)
                width += more
            grown = grown.moved(-across * step)
        return grown

    def coarsened(self, factor: int, *, full: bool = False) -> Voxels:
        """The cubes of `factor` voxels a side that hold any of these, or are `full` of them."""

        def coarsen(part: Voxels) -> Voxels:
            x, low, z = cells_of(part.starts).T
            columns, high = x // factor * STEPS[0] + z // factor * STEPS[2], part.ends & _LAST
            if not full:
                return Voxels.covered(columns + low // factor, columns - -high // factor)
            starts, ends = columns - -low // factor, columns + high // factor
            return Voxels.covered(starts[starts < ends], ends[starts < ends], factor**2)

        return self.by_slabs(coarsen, multiple=factor)

    def by_slabs(
        self, change: Callable[[Voxels], Voxels], *, multiple: int = 1, halo: int = 0
    ) -> Voxels:
        """Apply `change` to a range of x at a time, which bounds the memory that it takes.

        A range starts at a `multiple`, and `change` also sees `halo` voxels on each side of it.
        """

        def work(slab: tuple[int, int]) -> Voxels:
            changed = change(self._between(slab[0] - halo, slab[1] + halo))
            return changed._between(*slab) if halo else changed

        return Voxels.joined(thread_map(work, self._slabs(multiple)))

    def _slabs(self, multiple: int = 1) -> list[tuple[int, int]]:
        """Ranges of x that share out the runs. No voxel is ever near the last x."""
        cuts = np.unique((self.starts[_SLAB_RUNS::_SLAB_RUNS] >> 2 * BITS) // multiple) * multiple
        return list(pairwise([0, *cuts.tolist(), _LAST - BLOCK]))

    def _between(self, low_x: int, high_x: int) -> Voxels:
        return self[slice(*self.starts.searchsorted([low_x * STEPS[0], high_x * STEPS[0]]))]


def _covered_by(sets: Sequence[Voxels], times: int) -> Voxels:
    starts, ends = zip(*((each.starts, each.ends) for each in sets), strict=True)
    return Voxels.covered(np.concatenate(starts), np.concatenate(ends), times)


def cleaned(solid: Voxels) -> Voxels:
    """Without voxels that have no solid neighbour, and with those that have six."""

    def clean(part: Voxels) -> Voxels:
        neighbors = [part.moved(sign * step) for step in STEPS for sign in (-1, 1)]
        return (part & _covered_by(neighbors, 1)) | _covered_by(neighbors, 6)

    return solid.by_slabs(clean, halo=1)
