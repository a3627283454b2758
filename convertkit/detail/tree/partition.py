"""Decides which splats go into which tile, and which are far background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.runtime import (
    NARROW_ROWS,
    allocate,
    copy_rows,
    map_blocks,
    packed,
    take_rows,
    thread_map,
)
from convertkit.runtime.kernels import FLOAT, INT, kernel, reads, writes

Rows = NDArray[np.uint32]

_SAMPLE = 4096
_FAR = 4.0
"""The background starts at this many times the radius that holds nine tenths of the splats."""
_MOST_BACKGROUND_SHARE = 0.01
_MOST_BACKGROUND = 100_000
"""A viewer loads the environment first and always draws it, so it has to stay small."""


@dataclass(frozen=True, eq=False)
class Cell:
    """A node of a k-d tree: the rows of its splats, and its two halves unless it is a leaf."""

    rows: Rows
    halves: tuple["Cell", ...] = ()

    def leaves(self) -> list["Cell"]:
        return self.parts(0)

    def parts(self, most: int) -> list["Cell"]:
        """The largest cells that are leaves or have at most so many splats."""
        if not self.halves or len(self.rows) <= most:
            return [self]
        return [part for half in self.halves for part in half.parts(most)]


def split_background(cloud: GaussianCloud, rows: Rows) -> tuple[Rows, Rows]:
    """`rows` as those of the scene proper and those of the environment.

    The environment takes the splats that lie or reach far outside the scene, such as the sky. In
    a tile, they would stretch its box so far that a viewer always took the tile to be near.
    """
    most = min(int(len(rows) * _MOST_BACKGROUND_SHARE), _MOST_BACKGROUND)
    if not most:
        return rows, rows[:0]
    sample = cloud[_sample_of(rows)]
    center = np.median(sample.positions, 0)
    limit = _FAR * np.percentile(_reach(sample, center), 90)
    reach = allocate(len(cloud))

    def measure(block: slice) -> None:
        reach[block] = _reach(cloud[block], center)

    map_blocks(measure, len(cloud), size=NARROW_ROWS)
    far = np.flatnonzero((reach > limit)[rows])
    far = np.sort(far[np.argsort(-reach[rows[far]], kind="stable")[:most]])
    return (np.delete(rows, far) if len(far) else rows), rows[far]


def _reach(cloud: GaussianCloud, center: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far from `center` each splat ends, taking it to be a ball."""
    offsets = packed(cloud.positions) - center
    x, y, z = packed(cloud.log_scales).T
    radii = 3 * np.exp(np.maximum(np.maximum(x, y), z))
    return np.asarray(np.sqrt(np.einsum("na,na->n", offsets, offsets)) + radii)


def split_into_cells(positions: NDArray[np.float32], rows: Rows, most: int) -> Cell:
    """Halve the splats across their widest axis, again and again, until no cell has over `most`.

    Within a leaf, rows keep their order.
    """
    # Each splat's position and the bits of its row, and as much room again to sort them into.
    points = allocate((2, len(rows), 4))

    def fill(block: slice) -> None:
        copy_rows(points[0, block, :3], take_rows(positions, rows[block]))
        points[0, block, 3].view(np.uint32)[:] = rows[block]

    def halved(part: tuple[slice, int]) -> Cell:
        span, side = part
        own, middle = points[side, span], (span.start + span.stop) // 2
        if len(own) <= most:
            ordered[span] = own[:, 3].view(np.uint32)
            return Cell(ordered[span])
        _halve(own, points[1 - side, span])
        halves = [(slice(span.start, middle), 1 - side), (slice(middle, span.stop), 1 - side)]
        return Cell(ordered[span], tuple(thread_map(halved, halves)))

    ordered = allocate(len(rows), np.uint32)
    map_blocks(fill, len(rows), size=NARROW_ROWS)
    return halved((slice(0, len(rows)), 0))


def _halve(points: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Put exactly half of the points first, even if many are level with the middle one."""
    # Percentiles, so that a few strays do not choose the axis.
    sample = np.sort(points[:: len(points) // _SAMPLE + 1, :3].T).astype(np.float64)
    strays, half = sample.shape[1] // 20, len(points) // 2
    axis = int(np.argmax(sample[:, -1 - strays] - sample[:, strays]))
    ranked = allocate(len(points))
    ranked[:] = points[:, axis]
    ranked.partition(half)
    ties = int(np.count_nonzero(ranked[:half] == ranked[half]))
    _deal(points.view(np.uint32), axis, ranked[half], ties, out.view(np.uint32))


@kernel(reads("u4", 2), INT, FLOAT, INT, writes("u4", 2))
def _deal(points: Rows, axis: int, median: float, ties: int, out: Rows) -> None:
    """The first `ties` points that are level with the median go to the lower half."""
    lower, upper = 0, len(points) // 2
    for i in range(len(points)):
        value = np.uint32(points[i, np.uint64(axis)]).view(np.float32)
        is_tied = int((value == median) & (ties > 0))
        is_low = int((value < median) | is_tied)
        place = np.uint64(upper + is_low * (lower - upper))
        for column in range(4):
            out[place, column] = points[i, column]
        lower, upper, ties = lower + is_low, upper + 1 - is_low, ties - is_tied


def _sample_of(rows: Rows) -> Rows:
    return rows[:: len(rows) // _SAMPLE + 1]
