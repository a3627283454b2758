"""Lays a track round a capture's subject, from which the subject shows best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.inference.candidates import Vectors, unit
from convertkit.rendering.inference.composition import Composition
from convertkit.rendering.view import direction

_STOPS = 24
STEP = 360 / _STOPS
"""Degrees of azimuth between the stops of a track."""
_NEAR_A_CAMERA = 25
"""Degrees of azimuth."""
_FACING, _ONE_SIDE = 0.3, 0.6
_ELEVATIONS = (15, 50, 85)
"""As percentiles of the cameras' own."""
_STEEPEST, _DISTANCES = 60, 6
_JOLT = 12
"""The merit that is lost by a change of one radian, or one e-fold, between two stops."""
_WORST, _WORST_SWING = 7, 3
"""A track does not go where the picture is this much worse than at its best stop. A whole
circle is worth more than a wider swing is."""
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


@dataclass(frozen=True, eq=False)
class Track:
    """Stops at even steps of azimuth. Angles are in degrees, and lengths are the sketch's."""

    azimuths: Vectors
    elevations: Vectors
    distances: Vectors
    best: int
    """The stop for a single picture."""

    @property
    def is_closed(self) -> bool:
        return len(self.azimuths) == _STOPS

    def at(self, azimuth: float) -> tuple[float, float]:
        """The elevation and distance there. Past an end of the track, those of the end."""
        turns = np.radians((azimuth - self.azimuths + 180) % 360 - 180) / math.radians(STEP)
        squares = np.square(turns)
        weights = np.exp(squares.min() - squares)
        weights /= weights.sum()
        return float(weights @ self.elevations), float(weights @ self.distances)


def lay_track(composition: Composition, target: Vectors, fixed: Mapping[str, float]) -> Track:
    """`fixed` may hold the `elevation` or the `distance`. The track keeps near the cameras."""
    up, offsets = composition.up, composition.cameras.eyes - target
    facing = (unit(offsets) * composition.cameras.forwards).sum(1) < -_FACING
    if facing.mean() > 0.25:  # Otherwise the cameras look outward, from the middle of the scene.
        offsets = offsets[facing]
    front, right, above = (unit(offsets) @ direction(up, *at) for at in ((0, 0), (90, 0), (0, 90)))
    # One stop faces the middle of the cameras, which may all stand within a few degrees.
    azimuths = round(math.degrees(math.atan2(right.sum(), front.sum()))) + np.arange(_STOPS) * STEP
    gaps = (azimuths[:, None] - np.degrees(np.arctan2(right, front)) + 180) % 360 - 180
    near = np.abs(gaps).min(1) < _NEAR_A_CAMERA
    one_sided = np.cos(np.radians(gaps[0])).mean() > _ONE_SIDE
    if one_sided:  # A few strays must not widen the swing.
        turns = np.abs((np.arange(_STOPS) * STEP + 180) % 360 - 180)
        near = turns <= np.percentile(np.abs(gaps[0]), 75) + STEP
    visited = np.flatnonzero(near)
    heights = np.degrees(np.arcsin(above.clip(-1, 1))).clip(-_STEEPEST, _STEEPEST)
    nearest, farthest = np.percentile(np.linalg.norm(offsets, axis=1).clip(1e-3), (10, 90))
    choices = {
        "elevation": np.percentile(heights, _ELEVATIONS),
        "distance": np.geomspace(0.9 * nearest, 1.3 * farthest, _DISTANCES),
    }
    stances = np.array(list(product(*map(np.atleast_1d, (choices | dict(fixed)).values()))))
    backs = [far * direction(up, azimuths[stop], high) for stop in visited for high, far in stances]
    merits = np.full((_STOPS, len(stances)), -np.inf)
    merits[visited] = composition.merits(target + backs, target, target).reshape(len(visited), -1)

    stops = _good_stretch(merits.max(1) - merits.max() + (_WORST_SWING if one_sided else _WORST))
    closed = len(stops) == _STOPS
    path = _smoothest(merits[stops], stances, closed)
    best = int(_smoothed(merits[stops, path], closed).argmax())
    azimuths = azimuths[stops[0]] + STEP * np.arange(len(stops))
    return Track(azimuths, stances[path, 0], stances[path, 1], best)


def _good_stretch(worth: Vectors) -> NDArray[np.intp]:
    """The run of stops round the circle that is worth most, among those with none at or below 0."""
    if (worth > 0).all():
        return np.arange(_STOPS)
    stops = np.roll(np.arange(_STOPS), -int(worth.argmin()))
    runs = [run[worth[run] > 0] for run in np.split(stops, np.flatnonzero(worth[stops] <= 0))]
    run = max(runs, key=lambda run: worth[run].sum())
    return run[1:-1] if len(run) > 4 else run  # A swing lingers at its ends, which are the worst.


def _smoothest(merits: Vectors, stances: Vectors, closed: bool) -> NDArray[np.intp]:
    """The stance at each stop, for the most merit with the fewest jolts: Viterbi's algorithm."""
    places = np.column_stack([np.radians(stances[:, 0]), np.log(stances[:, 1])])
    jolts = _JOLT * np.square(places[:, None] - places).sum(2)
    laps = 3 if closed else 1  # The middle one of three laps joins up with itself.
    total, origins = np.zeros(len(stances)), []
    for row in np.tile(merits, (laps, 1)):
        origins.append((total - jolts).argmax(1))
        total = (total - jolts).max(1) + row
    path = [int(total.argmax())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    return np.asarray(np.reshape(path[::-1], (laps, -1))[laps // 2])


def _smoothed(values: Vectors, closed: bool) -> Vectors:
    padded = (
        np.pad(values, 2, "wrap") if closed else np.pad(values, 2, constant_values=values.min())
    )
    return np.convolve(padded, _SMOOTHING, "valid").astype(np.float64)
