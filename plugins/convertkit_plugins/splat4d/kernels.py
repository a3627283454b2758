"""Two ways to choose a GOP's bins, where the bound leaves each value a window of several.

Both take `values` (F, D·C), work on the columns from `start` to `stop`, and fill `symbols` with
the zigzag codes of the key and then the deltas. `bins` holds the frame before the GOP on entry,
and its last frame on return.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import BOOL, FLOAT, INT, inline, kernel, reads, writes

_ARGUMENTS = (reads("f4", 2), FLOAT, FLOAT, INT, INT, writes("i4", 1), writes("u4", 2))


@inline
def _window(value: np.float32, slack: float, density: float) -> tuple[Any, Any]:
    least, most = np.ceil((value - slack) * density), np.floor((value + slack) * density)
    return np.int32(least), np.int32(most)


@inline
def _zigzag(value: np.int32) -> np.uint32:
    return np.uint32((value << 1) ^ (value >> 31))


@kernel(*_ARGUMENTS, writes("i4", 2), writes("i4", 2), BOOL)
def hold(
    values: NDArray[np.float32],
    slack: float,
    density: float,
    start: int,
    stop: int,
    bins: NDArray[np.int32],
    symbols: NDArray[np.uint32],
    least: NDArray[np.int32],
    most: NDArray[np.int32],
    exact_zero: bool,
) -> None:
    """Change each bin as seldom as can be, and then by as little: flicker is held still.

    `least` and `most` are scratch, (F, stop − start). With `exact_zero`, a value of 0 gets bin 0.
    """
    frames, count = least.shape
    # Backwards: narrow each window to the bins that also serve the frames after it, if any do.
    for frame in range(frames - 1, -1, -1):
        row, lows, highs = values[frame, start:stop], least[frame], most[frame]
        for i in range(count):
            lows[i], highs[i] = _window(row[i], 0 if exact_zero and row[i] == 0 else slack, density)
        if frame + 1 < frames:
            next_lows, next_highs = least[frame + 1], most[frame + 1]
            for i in range(count):
                low, high = max(lows[i], next_lows[i]), min(highs[i], next_highs[i])
                lows[i] = low if low <= high else lows[i]
                highs[i] = high if low <= high else highs[i]
    held = bins[start:stop]
    for frame in range(frames):
        out, lows, highs = symbols[frame, start:stop], least[frame], most[frame]
        for i in range(count):
            chosen = min(max(held[i], lows[i]), highs[i])
            out[i] = _zigzag(chosen - held[i] if frame else chosen)
            held[i] = chosen


@kernel(*_ARGUMENTS, INT)
def follow(
    values: NDArray[np.float32],
    slack: float,
    density: float,
    start: int,
    stop: int,
    bins: NDArray[np.int32],
    symbols: NDArray[np.uint32],
    channels: int,
) -> None:
    """Give one delta to as long a run of neighbours as can share it: smooth motion repeats."""
    held, count = bins[start:stop], stop - start
    row, out = values[0, start:stop], symbols[0, start:stop]
    for i in range(count):
        held[i] = np.int32(np.rint(row[i] * density))
        out[i] = _zigzag(held[i])
    for frame in range(1, len(values)):
        row, out = values[frame, start:stop], symbols[frame, start:stop]
        for channel in range(channels):
            first = channel
            while first < count:
                low, high, end = -(1 << 40), 1 << 40, first
                while end < count:
                    least, most = _window(row[end], slack, density)
                    least, most = max(low, least - held[end]), min(high, most - held[end])
                    if least > most and end > first:
                        break
                    low, high, end = least, most, end + channels
                delta = np.int32(min(max(0, low), high))
                for i in range(first, end, channels):
                    held[i] += delta
                    out[i] = _zigzag(delta)
                first = end
