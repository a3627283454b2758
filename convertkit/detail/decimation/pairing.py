"""Finds for each cluster the neighbour that it can be merged with at the least cost to a picture.

The cost is the squared error that a merge adds to a picture, averaged over directions of view. It
has a closed form, because the product of two Gaussians is a Gaussian. Neighbours are the clusters
that are close in a spatial order, so sixteen pairs are costed at once and no search is needed.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    COLOR,
    CONTRAST,
    COVARIANCE,
    VALUES,
    VISIBILITY,
    WEIGHT,
    Floats,
    Integers,
)
from convertkit.runtime.kernels import subroutine
from convertkit.runtime.lanes import (
    WIDTH,
    Lanes,
    exp2,
    if_above,
    lesser,
    load,
    prefetch,
    spread,
    sqrt,
    store,
    transpose,
)

Six: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]

_WINDOW = 8
"""A cluster is tried with this many on each side of it. More were measured to gain nothing."""
_VAGUE_BITS = 13
MOST_COST = (1 << 31 - _VAGUE_BITS) - 1
"""Costs are ranked without their last bits, which makes the sort faster."""
_BLOCK = 1024
_STRIDE = _BLOCK + 3 * WIDTH
# The rows that follow a cluster's own values, once a block is laid out with a column for each.
_ENERGY, _BEST, _OFFSET, _COSTS = range(VALUES, VALUES + 4)

# Two splats of different colours in one place look different from their mean, as one covers the
# other. So only this share of their overlap cancels.
_CANCELLING = 0.95
# The errors of many faint splats in one place add up, which their own squares leave out. So mixing
# colours, and dropping a splat, also cost in proportion to the weight itself.
_MIXING, _DROPPING = 0.009, 0.05
_COLOR = 1.4
_HALF_LOG2_E = 0.5 / math.log(2)


@subroutine
def _row(columns: Floats, row: int, at: int) -> Lanes:
    return load(columns, row * _STRIDE + at)


@subroutine
def _covariance(columns: Floats, at: int) -> Six:
    return (
        _row(columns, COVARIANCE, at),
        _row(columns, COVARIANCE + 1, at),
        _row(columns, COVARIANCE + 2, at),
        _row(columns, COVARIANCE + 3, at),
        _row(columns, COVARIANCE + 4, at),
        _row(columns, COVARIANCE + 5, at),
    )


@subroutine
def _add(s: Six, weight: Any, t: Six) -> Six:
    return (
        s[0] + weight * t[0],
        s[1] + weight * t[1],
        s[2] + weight * t[2],
        s[3] + weight * t[3],
        s[4] + weight * t[4],
        s[5] + weight * t[5],
    )


@subroutine
def _inverse_area(covariance: Six) -> Lanes:
    """1 / the root mean square of the area that a Gaussian shows, up to a constant factor."""
    xx, xy, xz, yy, yz, zz = covariance
    square = xx * (yy + zz) + yy * zz - xy * xy - xz * xz - yz * yz
    least = 1e-6 * (xx + yy + zz) * (xx + yy + zz)  # Rounding can make a needle's square negative.
    return 1 / sqrt(if_above(square, least, square, least))


@subroutine
def _overlap(s: Six, gap: Six, share: Any) -> Lanes:
    """The integral of the product of two footprints of mass 1.

    `s` is the sum of their covariances, and `share` · `gap` is the outer product of their offset.
    """
    inverse = _inverse_area(s)
    apart = gap[0] * (s[3] + s[5]) + gap[3] * (s[0] + s[5]) + gap[5] * (s[0] + s[3])
    apart = apart - 2 * (gap[1] * s[1] + gap[2] * s[2] + gap[4] * s[4])
    power = apart * inverse * inverse * share * -_HALF_LOG2_E
    return inverse * exp2(if_above(power, -40, if_above(power, 0, 0, power), -40))


@subroutine
def _merging_cost(columns: Floats, i: int, j: int, moving: np.float32) -> Lanes:
    first, second = _covariance(columns, i), _covariance(columns, j)
    x = _row(columns, CENTER, j) - _row(columns, CENTER, i)
    y = _row(columns, CENTER + 1, j) - _row(columns, CENTER + 1, i)
    z = _row(columns, CENTER + 2, j) - _row(columns, CENTER + 2, i)
    gap = x * x, x * y, x * z, y * y, y * z, z * z
    weight = _row(columns, WEIGHT, i) + _row(columns, WEIGHT, j)
    q = _row(columns, WEIGHT, j) / weight
    p = 1 - q
    merged = _add(_add(first, q, _add(second, -1, first)), p * q, gap)

    own, other = _row(columns, _ENERGY, i), _row(columns, _ENERGY, j)
    shared = _overlap(_add(first, 1, second), gap, 1)
    shape = p * p * own + q * q * other + 2 * p * q * shared + 0.5 * _inverse_area(merged)
    shape = shape - 2 * p * _overlap(_add(first, 1, merged), gap, q * q)
    shape = shape - 2 * q * _overlap(_add(second, 1, merged), gap, p * p)
    shape = weight * if_above(shape, 0, shape, 0 - shape)

    color = spread(0)
    for row in range(COLOR, WEIGHT):
        change = _row(columns, row, j) - _row(columns, row, i)
        color = color + change * change
    unlike = weight * p * q * (own + other - 2 * _CANCELLING * shared)

    # Splats are drawn in the order of their centres. Moving a centre changes which splats it
    # covers, however well the footprints agree.
    order = moving * (gap[0] + gap[3] + gap[5]) / _row(columns, BLUR, i)
    visibility = p * _row(columns, VISIBILITY, i) + q * _row(columns, VISIBILITY, j)
    contrast = p * _row(columns, CONTRAST, i) + q * _row(columns, CONTRAST, j)
    shape = shape + p * q * visibility * order
    return weight * (contrast * shape + p * q * color * (_COLOR * unlike + _MIXING * visibility))


@subroutine
def _lay_out(clusters: Floats, members: Integers, square: Floats, columns: Floats) -> None:
    """Give each member a column. `square` is scratch for 16 × 16 values, twice."""
    last = len(members) - 1
    for at in range(0, len(members), WIDTH):
        for first in range(0, VALUES - WIDTH + 1, VALUES - WIDTH):
            for lane in range(WIDTH):
                prefetch(clusters, VALUES * members[min(at + lane + 2 * WIDTH, last)] + 2 * first)
                start = VALUES * members[min(at + lane, last)] + first
                store(square, WIDTH * lane, load(clusters, start))
            transpose(square, 0, square, WIDTH * WIDTH)
            for row in range(WIDTH):
                store(columns, (first + row) * _STRIDE + at, load(square, WIDTH * (WIDTH + row)))
    for at in range(len(members), len(members) + 2 * WIDTH, WIDTH):
        for row in range(_ENERGY + 1):
            store(columns, row * _STRIDE + at, math.nan)  # No cost past the end is ever the least.


@subroutine
def find_partners(
    clusters: Floats,
    members: Integers,
    moving: float,
    keys: Integers,
    offsets: Floats,
    weights: Floats,
) -> None:
    """Fill the keys, not yet sorted, the offsets and the weights that `clusters.join` takes.

    `members` are rows of `clusters` in a spatial order. `moving` weighs the squared distance that
    a merge moves a centre, in units of the cluster's blur.
    """
    square = np.empty(2 * WIDTH * WIDTH, np.float32)
    columns = np.empty((_COSTS + _WINDOW) * _STRIDE, np.float32)
    for start in range(0, len(members), _BLOCK):
        count = min(_BLOCK, len(members) - start)
        _lay_out(clusters, members[start : start + count], square, columns)
        for i in range(0, count, WIDTH):
            store(columns, _ENERGY * _STRIDE + i, 0.5 * _inverse_area(_covariance(columns, i)))
        for offset in range(1, _WINDOW + 1):
            costs = (_COSTS + offset - 1) * _STRIDE + WIDTH
            store(columns, costs - WIDTH, math.nan)
            for i in range(0, count, WIDTH):
                store(columns, costs + i, _merging_cost(columns, i, i + offset, np.float32(moving)))

        for i in range(0, count, WIDTH):
            weight, chosen = _row(columns, WEIGHT, i), spread(0)
            best = weight * _row(columns, _ENERGY, i) + _DROPPING * _row(columns, VISIBILITY, i)
            best = best * weight * _row(columns, CONTRAST, i)
            for offset in range(1, _WINDOW + 1):
                for at, partner in ((i, offset), (i - offset, -offset)):
                    cost = _row(columns, _COSTS + offset - 1, WIDTH + at)
                    best, chosen = lesser(best, cost), if_above(best, cost, partner, chosen)
            store(columns, _BEST * _STRIDE + i, best)
            store(columns, _OFFSET * _STRIDE + i, chosen)
        for i in range(count):
            place = np.uint64(start + i)
            # The bits of floats that are not negative sort as the floats do.
            bits = np.float32(columns[np.uint64(_BEST * _STRIDE + i)]).view(np.int32)
            keys[place] = np.int64(bits >> _VAGUE_BITS & MOST_COST) << 32 | start + i
            offsets[place] = columns[np.uint64(_OFFSET * _STRIDE + i)]
            weights[place] = columns[np.uint64(WEIGHT * _STRIDE + i)]
