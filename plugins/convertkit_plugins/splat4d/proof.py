"""Decodes the bytes that are about to be written, and checks them against the source."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from convertkit import Limits, PluginError
from convertkit.runtime import NARROW_ROWS, map_blocks, thread_map
from convertkit.runtime.kernels import FLOAT, INT, kernel, reads, subroutine, writes
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    DELTA,
    KEY,
    Attribute,
    Bins,
    Bytes,
    Floats,
    Rows,
)
from convertkit_plugins.splat4d.samples import Samples
from convertkit_plugins.splat4d.sections import Contents, decode_static
from convertkit_plugins.splat4d.survey import Survey

_PIECE_COLUMNS = 1 << 16  # for one thread at a time
_TILE_COLUMNS = 2048  # so that the bins stay in the cache from frame to frame
_NO_ROWS = np.empty(0, np.intp)


class Proof:
    """Checks every bound on the values that users get, from streams that the reader expands."""

    def __init__(
        self, bounds: dict[Attribute, float], dynamic: dict[Attribute, Rows], limits: Limits
    ) -> None:
        self._bounds, self._limits = bounds, limits
        self.worst = dict.fromkeys(ATTRIBUTES, 0.0)
        self.dynamic = dynamic
        """For each attribute, the file's rows that the chunks cover."""

    def static_section(
        self, data: bytes, steps: dict[str, float], survey: Survey, order: Rows
    ) -> None:
        """Check each static base against the splat's least and greatest value over all frames."""
        section = decode_static(data, survey.count, steps, self._limits)

        def check(attribute: Attribute) -> None:
            dynamic = section.dynamic.get(attribute, _NO_ROWS)
            if not np.array_equal(dynamic, self.dynamic.get(attribute, _NO_ROWS)):
                _refuse(f"the {attribute.name} mask would name the wrong splats")
            static = np.ones(survey.count, np.bool_)
            static[dynamic] = False
            base, ends = section.bases[attribute], (survey.low[attribute], survey.high[attribute])
            measure = _worst_base_of_levels if attribute.levels else _worst_base_of_reals
            errors = map_blocks(
                lambda rows: measure(base[rows], static[rows], order[rows], *ends, attribute.bias),
                survey.count,
                size=NARROW_ROWS,
            )
            self._record(attribute, errors, "the static section")

        list(thread_map(check, ATTRIBUTES))

    def chunk(self, data: bytes, steps: dict[str, float], samples: Samples, frames: range) -> None:
        """Check a chunk against the samples (F, D·C) of its frames."""
        contents = Contents.of(data, len(data))

        def check(attribute: Attribute) -> None:
            source, step = samples[attribute], steps[attribute.step_key]
            count = {attribute: len(self.dynamic[attribute])}
            keys = contents.expand(data, KEY, 1, count, self._limits)[attribute]
            deltas = contents.expand(data, DELTA, len(frames) - 1, count, self._limits)[attribute]
            assert source.shape == (len(frames), keys.shape[2])

            def worst(columns: slice) -> float:
                arguments = source, keys, deltas, columns.start, columns.stop
                if attribute.levels:
                    return _worst_of_levels(*arguments, int(step), attribute.bias)
                errors = np.zeros(_TILE_COLUMNS)
                _measure_reals(*arguments, step, errors)
                return float(errors.max())

            errors = map_blocks(worst, source.shape[1], size=_PIECE_COLUMNS)
            self._record(attribute, errors, f"frames {frames[0]} to {frames[-1]}")

        list(thread_map(check, list(samples)))

    def _record(self, attribute: Attribute, errors: list[float], where: str) -> None:
        worst, bound = float(np.max(errors, initial=0)), self._bounds[attribute]
        if not worst <= bound:  # so that a NaN fails too
            _refuse(
                f"in {where}, a {attribute.name} would be off by {worst:.6g}, past its bound of "
                f"{bound:.6g}"
            )
        self.worst[attribute] = max(self.worst[attribute], worst)


def _refuse(fault: str) -> NoReturn:
    raise PluginError(f"not written: {fault}; this is a bug in the splat4d encoder")


def _worst_base(
    base: NDArray[Any], static: NDArray[np.bool_], order: Rows, low: Any, high: Any, bias: int
) -> float:
    worst = 0.0
    for row in range(len(base)):
        if static[row]:
            source = np.uint64(order[row])
            for part in range(base.shape[1]):
                value = np.float64(base[row, part]) - bias
                for error in (abs(value - low[source, part]), abs(value - high[source, part])):
                    if not error <= worst:
                        if error != error:
                            return float(error)
                        worst = error
    return worst


_ROWS = reads("?", 1), reads("i8", 1)
_worst_base_of_reals = kernel(reads("f4", 2), *_ROWS, *[reads("f4", 2)] * 2, INT)(_worst_base)
_worst_base_of_levels = kernel(reads("i2", 2), *_ROWS, *[reads("u1", 2)] * 2, INT)(_worst_base)


@subroutine
def _advance(keys: Bytes, deltas: Bytes, frame: int, first: int, bins: Bins, codes: Any) -> None:
    """Move the bins of the columns from `first` on to `frame`, from the frame before."""
    planes, row = (deltas, frame - 1) if frame else (keys, 0)
    if not frame:
        bins[:] = 0
    codes[:] = 0
    for plane in range(len(planes)):
        part, shift = planes[plane, row, first:], (8 * plane) & 31
        for i in range(len(bins)):
            codes[i] |= np.uint32(part[i]) << shift
    for i in range(len(bins)):
        bins[i] += (codes[i] >> 1) ^ -np.int32(codes[i] & 1)


@kernel(reads("f4", 2), reads("u1", 3), reads("u1", 3), INT, INT, FLOAT, writes("f8", 1))
def _measure_reals(
    samples: Floats,
    keys: Bytes,
    deltas: Bytes,
    start: int,
    stop: int,
    step: float,
    errors: NDArray[np.float64],
) -> None:
    """Raise each of a tile's `errors` to the worst at its place in any tile. A NaN stays."""
    room, codes = np.empty(_TILE_COLUMNS, np.int32), np.empty(_TILE_COLUMNS, np.uint32)
    for first in range(start, stop, _TILE_COLUMNS):
        bins = room[: min(_TILE_COLUMNS, stop - first)]
        for frame in range(len(samples)):
            _advance(keys, deltas, frame, first, bins, codes)
            row = samples[frame, first:]
            for i in range(len(bins)):
                error, worst = abs(np.float64(np.float32(bins[i] * step)) - row[i]), errors[i]
                errors[i] = error if (error > worst) | (error != error) else worst


@kernel(reads("u1", 2), reads("u1", 3), reads("u1", 3), INT, INT, INT, INT)
def _worst_of_levels(
    samples: Bytes, keys: Bytes, deltas: Bytes, start: int, stop: int, step: int, bias: int
) -> int:
    room, codes = np.empty(_TILE_COLUMNS, np.int32), np.empty(_TILE_COLUMNS, np.uint32)
    worst = np.int32(0)
    for first in range(start, stop, _TILE_COLUMNS):
        bins = room[: min(_TILE_COLUMNS, stop - first)]
        for frame in range(len(samples)):
            _advance(keys, deltas, frame, first, bins, codes)
            row = samples[frame, first:]
            for i in range(len(bins)):
                byte = min(max(np.int32(bins[i] * step - bias), np.int32(0)), np.int32(255))
                worst = max(worst, np.int32(byte - row[i]), np.int32(row[i] - byte))
    return int(worst)
