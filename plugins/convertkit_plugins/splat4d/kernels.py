"""Two ways to choose a GOP's bins, where the bound leaves each value a window of several bins.

Both take `samples` (F, D·C) and work on the columns from `start` to `stop`. They fill `keys` with
the zigzag codes of the first frame, and `planes` (width, F − 1, D·C), which is zero on entry, with
the bytes of those of the deltas. They give the deltas' codes joined by OR. A value is a sample plus
`bias`, and `density` is the number of bins to a unit. `bins` holds the frame before the GOP on
entry, and the GOP's last frame on return.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import BOOL, FLOAT, INT, inline, kernel, reads, subroutine, writes
from convertkit_plugins.splat4d.layout import Bins, Bytes, Floats

_ARGUMENTS = (FLOAT, FLOAT, INT, INT, writes("i4", 1), writes("u4", 1), writes("u1", 3))

BLOCK_SPLATS = 2048
"""A run of shared deltas ends with its block, so the bytes depend on this."""
# Changes are gathered in every third frame where they can be. The two frames between are then
# nearly all zeros, and on noisy colours that saves a tenth of the bytes.
_BEAT = 3
_TILE_COLUMNS = 1024  # so that a GOP's windows stay in the cache


@inline
def _window(value: Any, slack: Any, density: Any) -> tuple[Any, Any]:
    least, most = np.ceil((value - slack) * density), np.floor((value + slack) * density)
    return np.int32(least), np.int32(most)


@inline
def _zigzag(value: Any) -> np.uint32:
    value = np.int32(value)
    return np.uint32((value << 1) ^ (value >> 31))


@subroutine
def _store(deltas: NDArray[Any], planes: Bytes, row: int, first: int) -> int:
    """Higher planes are nearly always zero, and are then not touched."""
    out, bits = planes[0, row, first:], np.uint32(0)
    for i in range(len(deltas)):
        out[i] = code = _zigzag(deltas[i])
        bits = np.uint32(bits | code)
    for plane in range(1, len(planes)):
        if bits >> 8 * plane:
            out = planes[plane, row, first:]
            for i in range(len(deltas)):
                out[i] = _zigzag(deltas[i]) >> 8 * plane
    return int(bits)


@subroutine
def _plan(windows: NDArray[Any], frame: int, count: int) -> None:
    """Narrow a frame's windows by those of the frames after it, which are planned already.

    Rows 0 and 1 become the ends of the bins that can be kept until the next beat, or for as long
    as any can. Rows 2 and 3 get those among them that lie nearest to what later frames need.
    """
    following = min(frame + 1, len(windows) - 1)
    lows, highs = windows[frame, 0], windows[frame, 1]
    if following % _BEAT and following > frame:
        next_lows, next_highs = windows[following, 0], windows[following, 1]
        for i in range(count):
            own_low, own_high = lows[i], highs[i]
            low, high = max(own_low, next_lows[i]), min(own_high, next_highs[i])
            lows[i] = low if low <= high else own_low
            highs[i] = high if low <= high else own_high
    ahead = 2 if following > frame else 0
    next_lows, next_highs = windows[following, ahead], windows[following, ahead + 1]
    best_lows, best_highs = windows[frame, 2], windows[frame, 3]
    for i in range(count):
        low, high, next_low, next_high = lows[i], highs[i], next_lows[i], next_highs[i]
        best_lows[i] = min(max(next_low, low), high)
        best_highs[i] = min(max(next_high, low), high)


@subroutine
def _hold(
    windows: NDArray[Any], first: int, bins: Bins, keys: NDArray[np.uint32], planes: Bytes
) -> int:
    """Choose the bins of one tile, whose windows are planned."""
    # The first frame's window is not needed, since a key costs the same whether or not it moves.
    held, deltas, bits = windows[0, 0, : len(bins)], windows[0, 1, : len(bins)], 0
    for i in range(len(bins)):
        held[i] = min(max(bins[i], windows[0, 2, i]), windows[0, 3, i])
        keys[i] = _zigzag(held[i])
    for frame in range(1, len(windows)):
        lows, highs = windows[frame, 0], windows[frame, 1]
        best_lows, best_highs = windows[frame, 2], windows[frame, 3]
        for i in range(len(held)):
            old = held[i]
            moved = min(max(old, best_lows[i]), best_highs[i])
            chosen = old if (lows[i] <= old) & (old <= highs[i]) else moved
            held[i], deltas[i] = chosen, chosen - old
        bits |= _store(deltas, planes, frame - 1, first)
    for i in range(len(bins)):
        bins[i] = held[i]
    return bits


@kernel(reads("f4", 2), *_ARGUMENTS)
def hold_reals(
    samples: Floats,
    slack: float,
    density: float,
    start: int,
    stop: int,
    bins: Bins,
    keys: NDArray[np.uint32],
    planes: Bytes,
) -> int:
    """Change each bin seldom, so that flicker is held still."""
    windows, bits = np.empty((len(samples), 4, min(_TILE_COLUMNS, stop - start)), np.int32), 0
    for first in range(start, stop, _TILE_COLUMNS):
        last = min(first + _TILE_COLUMNS, stop)
        for frame in range(len(samples) - 1, -1, -1):
            row, lows, highs = samples[frame, first:last], windows[frame, 0], windows[frame, 1]
            for i in range(len(row)):
                lows[i], highs[i] = _window(row[i], slack, density)
            _plan(windows, frame, len(row))
        bits |= _hold(windows, first, bins[first:last], keys[first:last], planes)
    return bits


@kernel(reads("u1", 2), *_ARGUMENTS, INT, BOOL)
def hold_levels(
    samples: Bytes,
    slack: float,
    density: float,
    start: int,
    stop: int,
    bins: Bins,
    keys: NDArray[np.uint32],
    planes: Bytes,
    bias: int,
    exact_zero: bool,
) -> int:
    """As `hold_reals`, in narrower numbers. With `exact_zero`, 0 gets bin 0."""
    windows, bits = np.empty((len(samples), 4, min(_TILE_COLUMNS, stop - start)), np.int16), 0
    slack_of_zero = np.float32(0 if exact_zero else slack)
    for first in range(start, stop, _TILE_COLUMNS):
        last = min(first + _TILE_COLUMNS, stop)
        for frame in range(len(samples) - 1, -1, -1):
            row, lows, highs = samples[frame, first:last], windows[frame, 0], windows[frame, 1]
            for i in range(len(row)):
                value = np.float32(row[i]) + np.float32(bias)
                reach = np.float32(slack) if value != np.float32(0) else slack_of_zero
                lows[i], highs[i] = _window(value, reach, np.float32(density))
            _plan(windows, frame, len(row))
        bits |= _hold(windows, first, bins[first:last], keys[first:last], planes)
    return bits


@subroutine
def _share(lows: Bins, highs: Bins, channels: int) -> None:
    """Replace `lows` by deltas within the windows, alike for as long a run as can be."""
    count = len(lows)
    for channel in range(channels):
        first = channel
        while first < count:
            low, high, end = lows[first], highs[first], first + channels
            while end < count:
                least, most = max(low, lows[np.uint64(end)]), min(high, highs[np.uint64(end)])
                if least > most:
                    break
                low, high, end = least, most, end + channels
            delta = min(max(np.int32(0), low), high)
            while first < end:
                lows[np.uint64(first)] = delta
                first += channels


def _follow(
    samples: NDArray[Any],
    slack: float,
    density: float,
    start: int,
    stop: int,
    bins: Bins,
    keys: NDArray[np.uint32],
    planes: Bytes,
    bias: int,
    channels: int,
    key_stride: int,
) -> int:
    """Give one delta to as long a run of neighbours as can share it, since smooth motion repeats.

    A key is stored whole, so it takes only every `key_stride`-th bin, which needs fewer bits.
    """
    size, bits = BLOCK_SPLATS * channels, 0
    windows = np.empty((2, min(size, stop - start)), np.int32)
    for first in range(start, stop, size):
        last = min(first + size, stop)
        held, row, out = bins[first:last], samples[0, first:last], keys[first:last]
        lows, highs = windows[0, : len(held)], windows[1, : len(held)]
        for i in range(len(held)):
            value = np.float64(row[i]) + bias
            held[i] = np.int32(np.rint(value * density / key_stride)) * key_stride
            out[i] = _zigzag(held[i])
        for frame in range(1, len(samples)):
            row = samples[frame, first:last]
            for i in range(len(held)):
                least, most = _window(np.float64(row[i]) + bias, slack, density)
                lows[i], highs[i] = least - held[i], most - held[i]
            _share(lows, highs, channels)
            for i in range(len(held)):
                held[i] += lows[i]
            bits |= _store(lows, planes, frame - 1, first)
    return bits


follow_reals = kernel(reads("f4", 2), *_ARGUMENTS, INT, INT, INT)(_follow)
follow_levels = kernel(reads("u1", 2), *_ARGUMENTS, INT, INT, INT)(_follow)
