"""From splats to clusters and back, keeping the amount of matter that they put in the light's way.

Overlapping splats hide each other, so their opacities do not add, but their optical depths do.
A Gaussian of depth τ covers ∫(1 − e^−t)/t dt from 0 to τ, in units of its own area.
"""

import numpy as np

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    COLOR,
    COVARIANCE,
    VALUES,
    VISIBILITY,
    WEIGHT,
    Floats,
)
from convertkit.detail.decimation.shapes import set_covariance
from convertkit.runtime.kernels import kernel, reads, subroutine, writes
from convertkit.runtime.lanes import WIDTH, load, store

# A splat that should be more opaque than it can be grows instead, by this power of the excess, so
# that no holes open. Growth blurs a texture, so only a splat of one plain colour takes the most.
_SPREADING, _PLAIN_SPREADING = 0.7, 1.25
_PLAIN_VARIANCE = 0.00003
DIAGONAL = (COVARIANCE, COVARIANCE + 3, COVARIANCE + 5)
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


TABLES = _tables()


@subroutine
def _times_table(value: np.float32, most: float, table: Floats) -> np.float32:
    value = _within(value, _ZERO, np.float32(most))
    place = value * np.float32(_STEPS / most)
    step = min(np.uint32(place), np.uint32(_STEPS))
    low = table[step]
    rise = table[step + np.uint32(1)] - low
    return np.float32(value * (low + (place - np.float32(step)) * rise))


@subroutine
def _area(clusters: Floats, i: int) -> np.float32:
    xx, xy, xz = clusters[i, COVARIANCE], clusters[i, COVARIANCE + 1], clusters[i, COVARIANCE + 2]
    yy, yz = clusters[i, COVARIANCE + 3], clusters[i, COVARIANCE + 4]
    zz = clusters[i, COVARIANCE + 5]
    square, trace = xx * (yy + zz) + yy * zz - xy * xy - xz * xz - yz * yz, xx + yy + zz
    return np.float32(np.sqrt(max(square, np.float32(1e-6) * trace * trace)))


@subroutine
def _within(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """`low` for what is not a number."""
    return min(value if value > low else low, high)


@kernel(reads("f4", 2), reads("f4", 2), writes("f4", 2))
def fill_singles(bodies: Floats, tints: Floats, singles: Floats) -> None:
    """All but the last three values of each."""
    for i in range(len(bodies)):
        set_covariance(bodies, i, singles)
        for axis in range(3):
            singles[i, CENTER + axis] = bodies[i, axis]
            singles[i, COLOR + axis] = _within(
                bodies[i, 13 + axis] + tints[i, axis], _ZERO, _BRIGHTEST
            )
        for tint in range(3, WEIGHT - COLOR):
            singles[i, COLOR + tint] = _within(tints[i, tint], -_MOST_SHEEN, _MOST_SHEEN)
        singles[i, WEIGHT] = bodies[i, 12]


@subroutine
def _color_squared(clusters: Floats, i: int) -> np.float32:
    red, green, blue = clusters[i, COLOR], clusters[i, COLOR + 1], clusters[i, COLOR + 2]
    return np.float32(red * red + green * green + blue * blue)


@subroutine
def to_clusters(singles: Floats, blur: np.float32, tables: Floats, notes: Floats) -> None:
    """In place, with `BLUR` times `blur`. `notes` get weights, opacities and colours squared."""
    depths = tables[0]
    for i in range(len(singles)):
        singles[i, BLUR] *= blur
        for value in DIAGONAL:
            singles[i, value] += singles[i, BLUR]
        opacity = singles[i, WEIGHT]
        depth = _times_table(opacity * opacity / (opacity + _FAINTEST), _MOST_COVER, depths)
        weight = singles[i, VISIBILITY] * depth * _area(singles, i) + np.float32(1e-18)
        singles[i, WEIGHT] = notes[0, i] = weight
        notes[1, i], notes[2, i] = opacity, _color_squared(singles, i)


@subroutine
def to_single(clusters: Floats, row: int, blur: np.float32, singles: Floats, i: int) -> None:
    """The reverse of `to_clusters`, but for the opacity."""
    for value in (0, VALUES - WIDTH):
        store(singles, VALUES * i + value, load(clusters, VALUES * row + value))
    for value in DIAGONAL:
        singles[i, value] = clusters[row, value] - clusters[row, BLUR]
    singles[i, BLUR] = clusters[row, BLUR] / blur


@subroutine
def opacity_and_growth(
    clusters: Floats, row: int, color_squared: np.float32, most_opacity: float, tables: Floats
) -> tuple[np.float32, np.float32]:
    """Of the one splat that a cluster becomes. `color_squared` is the mean over its parts."""
    depth = clusters[row, WEIGHT] / (clusters[row, VISIBILITY] * _area(clusters, row))
    # Below this, rounding 1 + depth would cost more than the series' next term.
    fading = np.log(np.float32(1) + depth) if depth > 1e-3 else depth
    cover = _times_table(fading, _LOG_DEEPEST, tables[1])
    variance = max(color_squared - _color_squared(clusters, row), _ZERO)
    plainness = _PLAIN_VARIANCE / (_PLAIN_VARIANCE + variance)
    power = np.float32(_SPREADING + (_PLAIN_SPREADING - _SPREADING) * plainness)
    growth = np.maximum(cover / np.float32(most_opacity), np.float32(1)) ** power
    opacity = (cover + np.sqrt(cover * (cover + 4 * _FAINTEST))) / 2
    return np.float32(min(opacity, most_opacity)), growth
