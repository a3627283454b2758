"""Decides which splats share a chunk.

A position is one of 1,024 or 2,048 steps across its chunk's box, so one far outlier makes the
positions of 255 other splats coarse.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.maths import morton_order
from convertkit.runtime import NARROW_ROWS, map_blocks, packed
from convertkit_plugins.compressed_ply.layout import CHUNK, FIELDS, chunk_count

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.int64]

_TOPS = np.array(FIELDS)[:3, 2]
_LARGEST = float(np.finfo(np.float32).max)
_SAMPLE = 4096
_OUTLYING = 16
"""An outlier lies more than this many of the bulk's radii from its centre."""
_TOLERANCE = 0.01
"""A splat may move by this share of the bulk's radius, or of its own distance if that is more."""


@dataclass(frozen=True)
class Bulk:
    """The ball that holds nine tenths of the splats."""

    center: NDArray[np.float64]
    radius: float

    @classmethod
    def of(cls, positions: Floats) -> "Bulk":
        sample = positions[:: len(positions) // _SAMPLE + 1].astype(np.float64)
        center = np.sort(sample, 0)[len(sample) // 2]
        distances = np.sort(np.linalg.norm(sample - center, axis=1))
        # Where nearly all splats lie at one point, there is no bulk to tell outliers from.
        return cls(center, float(distances[len(sample) * 9 // 10]) or np.inf)

    def outliers(self, positions: Floats) -> Rows:
        reach = min(_OUTLYING * self.radius, _LARGEST)
        # numpy is fast along long rows only, so all the coordinates are taken as one row.
        centers = np.tile(self.center.astype(np.float32), min(len(positions), NARROW_ROWS // 2))

        def find(rows: slice) -> Rows:
            values = positions[rows].ravel()
            offsets = values - centers[: len(values)]
            found = np.flatnonzero(np.abs(offsets, out=offsets) > reach) // 3
            return np.asarray(found[np.diff(found, prepend=-1) > 0] + rows.start)

        return np.concatenate(map_blocks(find, len(positions), size=NARROW_ROWS // 2))

    def displaced(self, positions: Floats, rows: Rows, boxes: Floats) -> int:
        """How many of the splats in `rows` their chunks' `boxes` (chunks, 2, 3) move too far."""
        steps = np.subtract(boxes[:, 1], boxes[:, 0], dtype=np.float64) / _TOPS
        count = 0
        for chunk in np.flatnonzero(np.linalg.norm(steps, axis=1) / 2 > _TOLERANCE * self.radius):
            points = positions[rows[chunk * CHUNK : (chunk + 1) * CHUNK]].astype(np.float64)
            allowed = np.maximum(self.radius, np.linalg.norm(points - self.center, axis=1))
            errors = np.linalg.norm(_rounding_errors(points), axis=1)
            count += int(np.count_nonzero(errors > _TOLERANCE * allowed))
        return count


def is_chunked(positions: Floats) -> bool:
    """Whether the splats came from a compressed PLY in this order, which then loses nothing."""
    for chunk in np.linspace(0, chunk_count(len(positions)) - 2, 8, dtype=int):
        points = positions[chunk * CHUNK : (chunk + 1) * CHUNK].astype(np.float64)
        if len(points) < CHUNK or not np.ptp(points, axis=0).any():
            return False
        if (np.abs(_rounding_errors(points)) > 2.0**-23 * np.abs(points).max(0)).any():
            return False
    return True


def spatial_order(cloud: GaussianCloud, positions: Floats, bulk: Bulk) -> Rows:
    """Morton order, with the outliers in chunks of their own at the end.

    Every chunk but the last must be full. So up to 255 other splats have to share a chunk with
    outliers, and those that show least are chosen. `positions` must be a writable copy.
    """
    outliers = bulk.outliers(positions)
    if len(outliers) == 0 or len(cloud) <= CHUNK:
        return morton_order(positions)
    is_inner = np.ones(len(cloud), np.bool_)
    is_inner[outliers] = False
    spare = (len(cloud) - len(outliers)) % CHUNK
    fillers = _least_prominent(cloud, is_inner, spare)
    is_inner[fillers] = False
    # The nearest outliers come first, so that the fillers get the smallest box that they can.
    distances = np.abs(positions[outliers] - bulk.center).max(1)
    by_distance = outliers[np.argsort(distances, kind="stable")]
    nearest, farther = np.split(by_distance, [-spare % CHUNK])
    outer = [np.concatenate([fillers, nearest]), farther]
    outer = [group[morton_order(positions[group])] for group in outer]
    # The outer splats are ordered with the rest, at an inner one's place, and then left out.
    moved = np.concatenate(outer)
    places, positions[moved] = positions[moved], positions[is_inner.argmax()]
    order = morton_order(positions)
    positions[moved] = places
    inner = map_blocks(
        lambda rows: order[rows][is_inner[order[rows]]], len(order), size=NARROW_ROWS
    )
    return np.concatenate([*inner, moved], out=order)


def _least_prominent(cloud: GaussianCloud, allowed: NDArray[np.bool_], count: int) -> Rows:
    """Of the `allowed` splats, the `count` with the least product of opacity and area."""

    def least(rows: Rows, prominence: Floats) -> tuple[Rows, Floats]:
        chosen = np.argpartition(prominence, min(count, len(rows) - 1))[:count]
        return rows[chosen], prominence[chosen]

    def weigh(rows: slice) -> tuple[Rows, Floats]:
        (a, b, c), logits = packed(cloud.log_scales[rows]).T, packed(cloud.opacity_logits[rows])
        log_areas = np.maximum(np.maximum(a, b) + c, a + b)
        log_alphas = np.minimum(logits, 0) - np.log(1 + np.exp(-np.abs(logits)))
        prominence = np.where(allowed[rows], np.fmin(log_areas + log_alphas, 1e30), np.inf)
        return least(np.arange(rows.start, rows.stop), prominence)

    if count == 0:
        return np.empty(0, np.int64)
    rows, prominence = zip(*map_blocks(weigh, len(cloud), size=NARROW_ROWS // 4), strict=True)
    return np.sort(least(np.concatenate(rows), np.concatenate(prominence))[0])


def _rounding_errors(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 3): what is lost when these points make up one chunk."""
    offsets, steps = points - points.min(0), np.ptp(points, axis=0) / _TOPS
    return np.asarray(np.rint(offsets / np.where(steps > 0, steps, 1)) * steps - offsets)
