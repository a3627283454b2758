"""Tiny pictures of a sketch, which say how much a view looks like one that it was trained on."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit.rendering.inference.sketch import Floats, Sketch
from convertkit.runtime import map_blocks
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

NEAR = 0.05
"""The near plane, in radii of the sketch."""
_SIDE = 20
_LAYERS, _LAYERS_PER_OCTAVE = 512, 24
_SHARP_PIXELS = 10
"""Splats wider than this look like a blur. In a photo's view, only plain surfaces have them."""
_FULL_BLUR = 2.0
"""A splat is as bad as a hole once it is this many e-folds wider than that."""
_BEHIND = 1.15
"""A witness still shows this many times as deep as the surface, which is drawn coarsely."""
_F = np.float32
_PIXEL = _F(0.2)

Triple = tuple[np.float32, np.float32, np.float32]


@dataclass(frozen=True, eq=False)
class Glances:
    """What each of V views shows."""

    holes: Floats
    """(V,): the share of the picture that is empty."""
    blur: Floats
    """(V,): the share that is haze, or the coarse back of a surface."""
    shown: NDArray[np.bool_]
    """(V, W): the witnesses that are in the picture, and not hidden."""
    log_depths: Floats
    """(V,): the mean over those witnesses, as the next two are."""
    log_widths: Floats
    agreement: Floats
    """(V,): a witness's bearing times the direction in which it is seen."""


def glance(
    sketch: Sketch,
    rotations: NDArray[np.float64],
    eyes: NDArray[np.float64],
    slopes: NDArray[np.float64] | float,
) -> Glances:
    """`eyes` (V, 3) are in the sketch's terms. `slopes` (V, 2) are the tangents of half the field
    of view, across and down."""
    count = len(eyes)
    spans = np.broadcast_to(slopes, (count, 2))[:, :, None]
    scaled = rotations.copy()
    scaled[:, :2] *= _SIDE / 2 / spans
    cameras = np.concatenate([scaled, eyes[:, None]], 1).astype(np.float32)
    shares, means = np.empty((count, 2), np.float32), np.empty((count, 3), np.float32)
    shown = np.zeros((count, len(sketch.points)), np.bool_)
    witnesses = np.column_stack([sketch.points, sketch.bearings, np.log(sketch.widths)])
    sharp = math.log(_SHARP_PIXELS / sketch.focal)

    def look(rows: slice) -> None:
        for index in range(rows.start, rows.stop):
            picture = np.zeros((3, _SIDE, _SIDE), np.float32)
            _draw(sketch.blobs, cameras[index], sharp, picture)
            means[index] = _sight(witnesses, cameras[index], picture[2], shown[index])
            # A sample leaves gaps in a solid surface, so a pixel that is half covered is no hole.
            shares[index] = np.maximum(2 * picture[0] - 1, 0).mean(), picture[1].mean()

    map_blocks(look, count, size=16)
    return Glances(shares[:, 0], shares[:, 1], shown, *means.T)


@inline
def _row(table: Floats, index: int) -> Triple:
    return table[index, 0], table[index, 1], table[index, 2]


@inline
def _dot(a: Triple, b: Triple) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _less(a: Triple, factor: np.float32, b: Triple) -> Triple:
    return a[0] - factor * b[0], a[1] - factor * b[1], a[2] - factor * b[2]


@inline
def _offset(table: Floats, index: int, camera: Floats) -> Triple:
    return _less(_row(table, index), _F(1), _row(camera, 3))


@inline
def _spread_along(blobs: Floats, i: int, axis: Triple) -> Triple:
    """The blob's covariance times `axis`."""
    return (
        _dot((blobs[i, 3], blobs[i, 4], blobs[i, 5]), axis),
        _dot((blobs[i, 4], blobs[i, 6], blobs[i, 7]), axis),
        _dot((blobs[i, 5], blobs[i, 7], blobs[i, 8]), axis),
    )


@inline
def _pixels(middle: np.float32, reach: np.float32) -> tuple[np.uint32, np.uint32]:
    """The range of those within reach. Unsigned indices spare the check for negative ones."""
    low, high = middle - reach + _F(0.5), middle + reach + _F(0.5)
    return np.uint32(max(_F(0), min(low, _F(_SIDE)))), np.uint32(max(_F(0), min(high, _F(_SIDE))))


@kernel(reads("f4", 2), reads("f4", 2), FLOAT, writes("f4", 3), fastmath=True)
def _draw(blobs: Floats, camera: Floats, sharp: float, picture: Floats) -> None:
    """Fill `picture` with the light that passes, the blur, and the depth of the surface.

    The blobs are sorted only into layers of depth, each a linked list.
    """
    half, limit = _F(_SIDE / 2), _F(0.65 * _SIDE)
    right, down, forward = _row(camera, 0), _row(camera, 1), _row(camera, 2)
    marks = np.empty((len(blobs), 10), np.float32)
    following = np.empty(len(blobs), np.int32)
    firsts = np.full(_LAYERS, -1, np.int32)
    count = 0
    for i in range(len(blobs)):
        offset = _offset(blobs, i, camera)
        z = _dot(forward, offset)
        if z <= _F(NEAR):
            continue
        scale = _F(1) / z
        x, y = _dot(right, offset) * scale, _dot(down, offset) * scale
        outside = (max(abs(x), abs(y)) - half - _F(1)) * z
        if outside > 0 and outside**2 > (blobs[i, 3] + blobs[i, 6] + blobs[i, 8]) * 8 * _SIDE**2:
            continue
        across = _less(right, max(-limit, min(x, limit)), forward)
        along = _less(down, max(-limit, min(y, limit)), forward)
        spread = _spread_along(blobs, i, across)
        a, b = abs(_dot(spread, across)) * scale * scale, _dot(spread, along) * scale * scale
        c = abs(_dot(_spread_along(blobs, i, along), along)) * scale * scale
        # The blob is widened to at least a pixel, and made fainter to match.
        area = max(a * c - b * b, _F(0))
        widened = area + _PIXEL * (a + c + _PIXEL)
        a, c, log_depth = a + _PIXEL, c + _PIXEL, np.log(z)
        excess = (blobs[i, 10] - log_depth - _F(sharp)) * _F(1 / _FULL_BLUR)
        sixth = _F(1 / 6) / widened
        marks[count, 0], marks[count, 1] = x + half, y + half
        marks[count, 2], marks[count, 3] = np.sqrt(_F(6) * a), np.sqrt(_F(6) * c)
        marks[count, 4], marks[count, 5], marks[count, 6] = c * sixth, -(b + b) * sixth, a * sixth
        marks[count, 7] = blobs[i, 9] * np.sqrt(area / widened)
        marks[count, 8], marks[count, 9] = max(_F(0), min(excess, _F(1))), z
        layer = int((log_depth - _F(math.log(NEAR))) * _F(_LAYERS_PER_OCTAVE / math.log(2)))
        layer = max(0, min(layer, _LAYERS - 1))
        following[count], firsts[layer] = firsts[layer], count
        count += 1
    clear, blur, surface = picture[0], picture[1], picture[2]
    for row in range(_SIDE):
        for column in range(_SIDE):
            clear[row, column], surface[row, column] = 1, 1e30
    for layer in range(_LAYERS):
        at = firsts[layer]
        while at >= 0:
            x, y, wide, high, a, b, c, alpha, blurred, z = marks[at]
            at = following[at]
            first, end = _pixels(x, wide)
            top, bottom = _pixels(y, high)
            for row in range(top, bottom):
                dy = _F(row) + _F(0.5) - y
                for column in range(first, end):
                    dx = _F(column) + _F(0.5) - x
                    # This bell has the Gaussian's height and volume, and needs no exponential.
                    bell = max(_F(0), min(_F(1) - (a * dx + b * dy) * dx - c * dy * dy, _F(1)))
                    before = clear[row, column]
                    weight = before * alpha * bell * bell
                    clear[row, column] = before - weight
                    blur[row, column] += weight * blurred
                    if before >= _F(0.3) > before - weight:
                        surface[row, column] = z


@kernel(reads("f4", 2), reads("f4", 2), reads("f4", 2), writes("?", 1), fastmath=True)
def _sight(
    witnesses: Floats, camera: Floats, surface: Floats, shown: NDArray[np.bool_]
) -> tuple[float, float, float]:
    """Mark the witnesses that show, and return their mean log depth, log width and agreement."""
    count, log_depth, log_width, agreement = 1e-9, 0.0, 0.0, 0.0
    for i in range(len(witnesses)):
        offset = _offset(witnesses, i, camera)
        z = _dot(_row(camera, 2), offset)
        if z > NEAR:
            x = _dot(_row(camera, 0), offset) / z + _SIDE / 2
            y = _dot(_row(camera, 1), offset) / z + _SIDE / 2
            if 0 <= x < _SIDE and 0 <= y < _SIDE and z < _BEHIND * surface[int(y), int(x)]:
                bearing = witnesses[i, 3], witnesses[i, 4], witnesses[i, 5]
                shown[i] = True
                count += 1
                log_depth += np.log(z)
                log_width += witnesses[i, 6]
                agreement += _dot(bearing, offset) / np.sqrt(_dot(offset, offset))
    return log_depth / count, log_width / count, agreement / count
