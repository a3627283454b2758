"""Ways from one key to the next. A curve gives a row of numbers for any time."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from convertkit.maths import quaternions
from convertkit.rendering.films.path import Array, Stance

Curve: TypeAlias = Callable[[float], Array]


def steps(times: Array, keys: Array) -> Curve:
    """Holds each of `keys` (N, K) until the next. `times` (N,) rise."""
    return lambda time: keys[max(int(np.searchsorted(times, time, "right")) - 1, 0)]


def lines(keys: Array) -> Curve:
    """Straight between keys that are one apart in time."""

    def at(time: float) -> Array:
        index, share = divmod(min(max(time, 0), len(keys) - 1), 1)
        start, end = keys[int(index)], keys[min(int(index) + 1, len(keys) - 1)]
        return np.asarray(start + share * (end - start))

    return at


def hermite(times: Array, keys: Array, smoothness: float, period: float | None = None) -> Curve:
    """PlayCanvas's spline: the slope at a key joins its neighbours, times `smoothness`.

    With a `period`, which is longer than `times` span, the last key leads on to the first.
    """
    if len(times) == 1:
        return steps(times, keys)
    if period is not None:
        times = np.concatenate([times[-2:] - period, times, times[:2] + period])
        keys = np.concatenate([keys[-2:], keys, keys[:2]])
    index = np.arange(len(times))
    before, after = np.maximum(index - 1, 0), np.minimum(index + 1, index[-1])
    slopes = smoothness * (keys[after] - keys[before]) / (times[after] - times[before])[:, None]

    def at(time: float) -> Array:
        time = min(max(time, times[0]), times[-1])
        end = min(int(np.searchsorted(times, time, "right")), len(times) - 1)
        span = times[end] - times[end - 1]
        t = (time - times[end - 1]) / span
        bend = span * t * (1 - t) * ((1 - t) * slopes[end - 1] - t * slopes[end])
        return np.asarray(keys[end - 1] + t * t * (3 - 2 * t) * (keys[end] - keys[end - 1]) + bend)

    return at


def turns_of(axes: Array) -> Array:
    """(N, 4): quaternions for camera-to-world rotations, each the short way from the one before."""
    turns = quaternions.from_matrices(axes)
    flips = np.where((turns[1:] * turns[:-1]).sum(1) < 0, -1, 1).cumprod()
    turns[1:] *= flips[:, None]
    return turns


def through_frames(keys: Array) -> Callable[[float], Stance]:
    """A row for each frame: the eye, one of `turns_of`, the field of view and any clip time."""
    curve = lines(keys)

    def at(frame: float) -> Stance:
        row = curve(frame)
        _, down, forward = quaternions.to_matrices(row[3:7]).T
        return Stance(row[:3], forward, -down, *row[7:].tolist())

    return at
