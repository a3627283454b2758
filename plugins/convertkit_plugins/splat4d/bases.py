"""Splits each attribute into static and dynamic splats, and makes the static section."""

import math
from typing import NamedTuple

import numpy as np

from convertkit.runtime import NARROW_ROWS, allocate, blocks, map_blocks, take_rows, thread_map
from convertkit.runtime.kernels import BOOL, FLOAT, INT, kernel, reads, writes
from convertkit_plugins.splat4d.compression import Compressor, planes_of
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    BASE_ORDER,
    OPACITY,
    ROTATION,
    STATIC,
    Attribute,
    Bins,
    Bytes,
    Flags,
    Floats,
    Rows,
)
from convertkit_plugins.splat4d.streams import Stream, zigzag
from convertkit_plugins.splat4d.survey import Survey
from convertkit_plugins.splat4d.tolerance import Tolerance

_TRIAL_SPLATS = 8192
# The estimated cost of a dynamic value, which is weighed against a finer grid for all the bases.
_KEY_BITS, _DELTA_BITS = 8, 0.3
_PREVIEW_ROTATION_STEP = 64  # A dynamic splat's base is shown only until the first key arrives.


class Split(NamedTuple):
    """For one attribute, each splat's base and whether it is static, in the input's order."""

    step: float
    """The grid's step, which is 1 for attributes that are stored as whole levels."""
    bins: Bins
    """int32 (N, C). For levels, these are the bytes."""
    static: Flags
    """(N,)."""


def split(attribute: Attribute, survey: Survey, tolerance: Tolerance, gop: int) -> Split:
    low, high, first = (each[attribute] for each in (survey.low, survey.high, survey.first))
    step = 1 if attribute.levels else _base_step(low, high, tolerance, len(survey.counts), gop)
    bins, static = allocate(low.shape, np.int32), allocate(len(low), np.bool_)

    def choose(rows: slice) -> None:
        arguments = low[rows], high[rows], first[rows], bins[rows], static[rows]
        if not attribute.levels:
            _choose_reals(*arguments, tolerance.slack, step)
            return
        coarse = int(tolerance.steps[1])
        preview = max(coarse, _PREVIEW_ROTATION_STEP) if attribute is ROTATION else coarse
        levels = np.arange(256) + attribute.bias
        # Levels are stored as they are, so the fewer that occur, the shorter their codes.
        middles = np.rint((np.arange(511) / 2 + attribute.bias) / coarse) * coarse
        previews = np.clip(np.rint(levels / preview) * preview, *attribute.levels)
        middles, previews = (each.astype(np.int32) - attribute.bias for each in (middles, previews))
        _choose_levels(*arguments, int(tolerance.slack), middles, previews, attribute is OPACITY)

    map_blocks(choose, len(low), size=NARROW_ROWS)
    return Split(step, bins, static)


@kernel(*[reads("f4", 2)] * 3, writes("i4", 2), writes("?", 1), FLOAT, FLOAT)
def _choose_reals(
    low: Floats, high: Floats, first: Floats, bins: Bins, static: Flags, slack: float, step: float
) -> None:
    """A static splat's base is the middle of its window; any other's is its first value."""
    for row in range(len(static)):
        still = True
        for part in range(3):
            # These bins, and those between, are within the slack of all the splat's values.
            least = np.ceil((high[row, part] - slack) / step)
            most = np.floor((low[row, part] + slack) / step)
            bins[row, part] = np.rint((least + most) / 2)
            still &= bool(least <= most)
        static[row] = still
        if not still:
            for part in range(3):
                bins[row, part] = np.rint(first[row, part] / step)


@kernel(*[reads("u1", 2)] * 3, writes("i4", 2), writes("?", 1), INT, *[reads("i4", 1)] * 2, BOOL)
def _choose_levels(
    low: Bytes,
    high: Bytes,
    first: Bytes,
    bins: Bins,
    static: Flags,
    bound: int,
    middles: Bins,
    previews: Bins,
    exact_zero: bool,
) -> None:
    """As `_choose_reals`, in bytes. `middles` rounds the sum of a range's ends, and `previews` a
    first byte. With `exact_zero`, what is ever invisible has no base but 0.
    """
    for row in range(len(static)):
        still = True
        for part in range(bins.shape[1]):
            lowest, highest = np.int64(low[row, part]), np.int64(high[row, part])
            least, most = highest - bound, 0 if exact_zero and not lowest else lowest + bound
            bins[row, part] = min(max(middles[lowest + highest], least, 0), most, 255)
            still &= bool(least <= most)
        static[row] = still
        if not still:
            for part in range(bins.shape[1]):
                bins[row, part] = previews[first[row, part]]


def _base_step(low: Floats, high: Floats, tolerance: Tolerance, frames: int, gop: int) -> float:
    """The step for the bases that gives the fewest estimated bits.

    Halving the step costs each splat one more bit, but lets more of the splats that only tremble
    be static, since a grid point is then more often within the bound of all their values.
    """
    low, high = (each[:: len(each) // _TRIAL_SPLATS + 1].copy() for each in (low, high))
    bins, static = np.empty(low.shape, np.int32), np.empty(len(low), np.bool_)
    track_bits = _KEY_BITS * math.ceil(frames / gop) + _DELTA_BITS * frames

    def bits(points: int) -> float:
        _choose_reals(low, high, low, bins, static, tolerance.slack, tolerance.steps[points])
        return len(static) * math.log2(points) + int((~static).sum()) * track_bits

    return tolerance.steps[min(tolerance.steps, key=bits)]


def static_section(
    splits: dict[Attribute, Split], order: Rows, compressor: Compressor
) -> list[Stream]:
    def mask(attribute: Attribute) -> Stream:
        bits = np.packbits(splits[attribute].static[order])
        return compressor.stream(attribute, STATIC, bits[None])

    def base(attribute: Attribute) -> Stream:
        bins = take_rows(splits[attribute].bins, order)
        if not attribute.levels:
            for rows in reversed(blocks(len(bins))):  # backwards, since it works in place
                before = bins[rows.start - 1 : rows.start] if rows.start else np.int32(0)
                bins.view(np.uint32)[rows] = zigzag(np.diff(bins[rows], axis=0, prepend=before))
        return compressor.stream(attribute, STATIC, planes_of(bins.view(np.uint32)))

    return [*map(mask, ATTRIBUTES), *thread_map(base, BASE_ORDER)]
