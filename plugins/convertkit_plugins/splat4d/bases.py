"""Splits each attribute into static and dynamic splats, and makes the static section."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import allocate, blocks, map_blocks, take_rows, thread_map
from convertkit_plugins.splat4d.compression import Compressor, planes_of
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    BASE_ORDER,
    OPACITY,
    ROTATION,
    STATIC,
    Attribute,
    Bins,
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
    """int32 (N, C)."""
    static: NDArray[np.bool_]
    """(N,)."""


def split(attribute: Attribute, survey: Survey, tolerance: Tolerance, gop: int) -> Split:
    low, high, first = (each[attribute] for each in (survey.low, survey.high, survey.first))
    step = 1 if attribute.levels else _base_step(low, high, tolerance, len(survey.counts), gop)
    bins, static = allocate(low.shape, np.int32), allocate(len(low), np.bool_)

    def choose_levels(rows: slice) -> None:
        bound, coarse = int(tolerance.slack), tolerance.steps[1]
        least, most = (
            attribute.values_of(high[rows]) - bound,
            attribute.values_of(low[rows]) + bound,
        )
        if attribute is OPACITY:
            most[low[rows] == 0] = 0  # What is invisible stays so.
        static[rows] = still = _nowhere_empty(least, most)
        # Levels are stored as they are, so the fewer that occur, the shorter their codes.
        base = np.minimum(np.maximum(np.rint((least + most) / (2 * coarse)) * coarse, least), most)
        if attribute is ROTATION:
            coarse = max(coarse, _PREVIEW_ROTATION_STEP)
        preview = np.rint(attribute.values_of(first[rows]) / coarse) * coarse
        bins[rows] = np.clip(_either(still, base, preview), attribute.bias, attribute.bias + 255)

    def choose_reals(rows: slice) -> None:
        least, most = _window(low[rows], high[rows], tolerance.slack, step)
        static[rows] = still = _nowhere_empty(least, most)
        preview = np.divide(first[rows], step, dtype=np.float64)
        bins[rows] = np.rint(_either(still, (least + most) / 2, preview))

    map_blocks(choose_levels if attribute.levels else choose_reals, len(low))
    return Split(step, bins, static)


def _window(low: Floats, high: Floats, slack: float, step: float) -> tuple[Any, Any]:
    """The least and greatest bin that is within the slack of all values from `low` to `high`."""
    least = np.ceil(np.subtract(high, slack, dtype=np.float64) / step)
    return least, np.floor(np.add(low, slack, dtype=np.float64) / step)


def _either(chosen: NDArray[np.bool_], rows: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """`np.where` by row. Broadcasting along so short a row would take several times as long."""
    return np.where(chosen.repeat(rows.shape[1]).reshape(rows.shape), rows, others)


def _nowhere_empty(least: NDArray[Any], most: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.logical_and.reduce(np.ascontiguousarray((least <= most).T)))


def _base_step(low: Floats, high: Floats, tolerance: Tolerance, frames: int, gop: int) -> float:
    """The step for the bases that gives the fewest estimated bits.

    Halving the step costs each splat one more bit, but lets more of the splats that only tremble
    be static, since a grid point is then more often within the bound of all their values.
    """
    rows = slice(None, None, len(low) // _TRIAL_SPLATS + 1)
    track_bits = _KEY_BITS * math.ceil(frames / gop) + _DELTA_BITS * frames

    def bits(points: int) -> float:
        window = _window(low[rows], high[rows], tolerance.slack, tolerance.steps[points])
        static = _nowhere_empty(*window)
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
        if attribute.levels:
            bins -= attribute.levels[0]
        else:
            for rows in reversed(blocks(len(bins))):  # backwards, since it works in place
                before = bins[rows.start - 1 : rows.start] if rows.start else np.int32(0)
                bins.view(np.uint32)[rows] = zigzag(np.diff(bins[rows], axis=0, prepend=before))
        return compressor.stream(attribute, STATIC, planes_of(bins.view(np.uint32)))

    return [*map(mask, ATTRIBUTES), *thread_map(base, BASE_ORDER)]
