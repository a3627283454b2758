"""From splats to clusters and back, keeping the amount of matter that they put in the light's way.

Overlapping splats hide each other, so their opacities do not add, but their optical depths do.
A Gaussian of depth τ covers ∫(1 − e^−t)/t dt from 0 to τ, in units of its own area.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    COLOR,
    CONTRAST,
    COVARIANCE,
    VISIBILITY,
    WEIGHT,
    Floats,
)
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

# A splat that should be more opaque than it can be grows instead, by this power of the excess, so
# that no holes open. Growth blurs a texture, so only a splat of one plain colour takes the most.
_SPREADING, _PLAIN_SPREADING = 0.7, 1.25
_PLAIN_VARIANCE = 0.0005
_ZERO, _BRIGHTEST, _MOST_SHEEN = np.float32(0), np.float32(1.2), np.float32(10)

_FAINTEST = np.float32(1 / 255)
"""Viewers draw nothing fainter, so a splat covers about this much less than its opacity."""

_STEPS, _MOST_COVER, _LOG_DEEPEST = 512, 7.4, 6.9


def _tables() -> Floats:
    """Depth ÷ cover at even steps of the cover; and cover ÷ ln(1 + depth) at even steps of that."""
    depths = np.append(0, np.geomspace(1e-3, 1e3, 200))
    middles = (depths[1:] + depths[:-1]) / 2
    covers = np.append(0, np.cumsum(np.diff(depths) * -np.expm1(-middles) / middles))
    steps = np.maximum(np.arange(_STEPS + 2), 1e-3) / _STEPS
    by_cover = np.interp(steps * _MOST_COVER, covers, depths) / (steps * _MOST_COVER)
    by_depth = np.interp(np.expm1(steps * _LOG_DEEPEST), depths, covers) / (steps * _LOG_DEEPEST)
    return np.array([by_cover, by_depth], np.float32)


_DEPTHS, _COVERS = _tables()


@inline
def _times_table(value: np.float32, most: float, table: Floats) -> np.float32:
    value = min(value, np.float32(most))
    place = value * np.float32(_STEPS / most)
    step = min(np.uint32(place), np.uint32(_STEPS))
    low = table[step]
    rise = table[step + np.uint32(1)] - low
    return np.float32(value * (low + (place - np.float32(step)) * rise))


@inline
def _area(clusters: Floats, i: int | np.uint64) -> np.float32:
    xx, xy, xz = clusters[i, COVARIANCE], clusters[i, COVARIANCE + 1], clusters[i, COVARIANCE + 2]
    yy, yz = clusters[i, COVARIANCE + 3], clusters[i, COVARIANCE + 4]
    zz = clusters[i, COVARIANCE + 5]
    square, trace = xx * (yy + zz) + yy * zz - xy * xy - xz * xz - yz * yz, xx + yy + zz
    return np.float32(np.sqrt(max(square, np.float32(1e-6) * trace * trace)))


@inline
def _within(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """`low` for what is not a number."""
    return min(value if value > low else low, high)


_EACH, _ROWS = reads("f4", 1), reads("f4", 2)


@kernel(_ROWS, _ROWS, _EACH, _EACH, _EACH, _EACH, writes("f4", 2), writes("f4", 1), writes("f4", 1))
def _fill_clusters(
    bodies: Floats,
    tints: Floats,
    visibility: Floats,
    contrast: Floats,
    blur: Floats,
    depths: Floats,
    clusters: Floats,
    weights: Floats,
    squares: Floats,
) -> float:
    farthest = np.float32(1e-12)
    for i in range(len(bodies)):
        place, distance, square = COVARIANCE, _ZERO, _ZERO
        for axis in range(3):
            clusters[i, CENTER + axis] = bodies[i, axis]
            distance += bodies[i, axis] * bodies[i, axis]
            x, y, z = bodies[i, 3 + 3 * axis], bodies[i, 4 + 3 * axis], bodies[i, 5 + 3 * axis]
            clusters[i, place] = x * x + y * y + z * z + blur[i]
            for other in range(axis + 1, 3):
                at = 3 + 3 * other
                product = x * bodies[i, at] + y * bodies[i, at + 1] + z * bodies[i, at + 2]
                clusters[i, place + other - axis] = product
            place += 3 - axis
            channel = _within(bodies[i, 13 + axis] + tints[i, axis], _ZERO, _BRIGHTEST)
            clusters[i, COLOR + axis], square = channel, square + channel * channel
        for tint in range(3, WEIGHT - COLOR):
            clusters[i, COLOR + tint] = _within(tints[i, tint], -_MOST_SHEEN, _MOST_SHEEN)
        cover = bodies[i, 12] * bodies[i, 12] / (bodies[i, 12] + _FAINTEST)
        weight = visibility[i] * _times_table(cover, _MOST_COVER, depths) * _area(clusters, i)
        clusters[i, WEIGHT] = weights[i] = weight + np.float32(1e-18)
        clusters[i, VISIBILITY], clusters[i, CONTRAST] = visibility[i], contrast[i]
        clusters[i, BLUR], squares[i], farthest = blur[i], square, max(farthest, distance)
    return float(np.sqrt(farthest))


def fill_clusters(
    bodies: Floats,
    tints: Floats,
    visibility: Floats,
    contrast: Floats,
    blur: Floats,
    clusters: Floats,
    weights: Floats,
    squares: Floats,
) -> float:
    """A cluster for each body, with its weight and its colour squared. Gives their reach."""
    return _fill_clusters(
        bodies, tints, visibility, contrast, blur, _DEPTHS, clusters, weights, squares
    )


@kernel(_ROWS, _EACH, reads("i8", 1), FLOAT, _EACH, writes("f4", 2))
def _fill_shapes(
    clusters: Floats,
    squares: Floats,
    rows: NDArray[np.int64],
    most_opacity: float,
    covers: Floats,
    shapes: Floats,
) -> None:
    for place, row in enumerate(rows):
        i = np.uint64(row)
        depth = clusters[i, WEIGHT] / (clusters[i, VISIBILITY] * _area(clusters, i))
        # Below this, rounding 1 + depth would cost more than the series' next term.
        fading = np.log(np.float32(1) + depth) if depth > 1e-3 else depth
        cover, variance = _times_table(fading, _LOG_DEEPEST, covers), squares[i]
        for axis in range(3):
            shapes[place, axis] = clusters[i, CENTER + axis]
            variance -= clusters[i, COLOR + axis] * clusters[i, COLOR + axis]
        plainness = _PLAIN_VARIANCE / (_PLAIN_VARIANCE + max(variance, _ZERO))
        power = np.float32(_SPREADING + (_PLAIN_SPREADING - _SPREADING) * plainness)
        growth = np.maximum(cover / np.float32(most_opacity), np.float32(1)) ** power
        for value in range(6):
            blur = clusters[i, BLUR] if value in (0, 3, 5) else _ZERO
            shapes[place, 3 + value] = (clusters[i, COVARIANCE + value] - blur) * growth
        opacity = (cover + np.sqrt(cover * (cover + 4 * _FAINTEST))) / 2
        shapes[place, 9] = min(opacity, most_opacity)


def fill_shapes(
    clusters: Floats, squares: Floats, rows: NDArray[np.int64], most_opacity: float, shapes: Floats
) -> None:
    """The centre, covariance and opacity of the one splat that each of some clusters becomes."""
    _fill_shapes(clusters, squares, rows, most_opacity, _COVERS, shapes)
