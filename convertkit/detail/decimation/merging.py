"""Merges neighbouring splats, the cheapest pairs first, in rounds until few enough are left."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    COLOR,
    CONTRAST,
    COVARIANCE,
    DROPPED,
    VALUES,
    VISIBILITY,
    WEIGHT,
    add_shares,
    follow_hosts,
    join,
)
from convertkit.detail.decimation.pairing import propose_merges
from convertkit.detail.decimation.shapes import Floats, fill_covariances
from convertkit.detail.decimation.stage import Stage, remoteness, spacing
from convertkit.maths import morton_order, quaternions
from convertkit.model.cloud import GaussianCloud
from convertkit.runtime import map_blocks, take_rows

_REMOVED_EACH_ROUND = 0.16
# The constants here and in `pairing` were tuned on the scenes of docs/benchmarks/edits.md.
_BLUR = 0.06
"""The variance that a screen adds to each splat, in squared spacings."""
_MOVING = 0.006
"""The cost of moving a centre by one spacing, which changes the order of drawing."""
# What a splat is granted although no view showed it, or showed it only against its own colour.
_LEAST_VISIBILITY, _LEAST_CONTRAST = 0.1, 0.015
# A harmonic's root mean square is 0.28, but some of it faces away from every camera.
_SHEEN = 0.25
# A splat that should be more opaque than it can be grows instead, by this power of the excess, so
# that no holes open. Growth blurs a texture, so only a splat of one plain colour takes the most.
_SPREADING, _PLAIN_SPREADING = 0.7, 1.25
_PLAIN_VARIANCE = 0.0005
_DIAGONAL = (COVARIANCE, COVARIANCE + 3, COVARIANCE + 5)

# Overlapping splats hide each other, so their opacities do not add, but their optical depths do.
# A Gaussian of depth τ covers ∫(1 − e^−t)/t dt from 0 to τ, in units of its own area.
_DEPTHS = np.append(0, np.geomspace(1e-3, 1e3, 200))
_MIDDLES = (_DEPTHS[1:] + _DEPTHS[:-1]) / 2
_COVERS = np.append(0, np.cumsum(np.diff(_DEPTHS) * -np.expm1(-_MIDDLES) / _MIDDLES))


class Merged(NamedTuple):
    cloud: GaussianCloud
    labels: NDArray[np.int32]
    """For each original splat, the row of `cloud` that stands for it, or `DROPPED`."""
    error: float


class Showing(NamedTuple):
    """For each splat, the values that `clusters` defines under these names."""

    visibility: Floats
    contrast: Floats | float
    blur: Floats


def merge(
    cloud: GaussianCloud,
    bodies: Floats,
    count: int,
    stage: Stage,
    visibility: Floats | float,
    contrast: Floats | float,
) -> Merged:
    """For a scene that may be seen from anywhere, and so from farther the more remote a part is."""
    blur, remote = _BLUR * spacing(count) ** 2, remoteness(bodies)
    showing = Showing(
        (visibility + _LEAST_VISIBILITY) / remote,
        contrast + _LEAST_CONTRAST,
        blur * remote * remote,
    )
    return merge_as_seen(cloud, bodies, count, stage, showing, _MOVING * count * blur)


def merge_as_seen(
    cloud: GaussianCloud,
    bodies: Floats,
    count: int,
    stage: Stage,
    showing: Showing,
    moving: float = 0,
) -> Merged:
    """`moving` is as for `propose_merges`."""
    clusters = _single_clusters(bodies, showing)
    if cloud.sh_degree:
        _fill_sheen(cloud.sh_rest, clusters[:, COLOR + 3 : WEIGHT])
    weights = clusters[:, WEIGHT].copy()
    survivors, labels = _join_in_rounds(clusters, count, moving)
    clusters = clusters[survivors]

    shares = weights / clusters[labels, WEIGHT]
    colors = {
        name: _weighted_means(getattr(cloud, name), labels, shares, count)
        for name in ("sh_dc", "sh_rest")
    }
    kept = cloud.limited_to_sh_degree(0)[survivors].replace(**colors)
    grown = np.flatnonzero(clusters[:, WEIGHT] != weights[survivors])
    squares = _weighted_means(bodies[:, 13:].clip(0, 1.2) ** 2, labels, shares, count)[grown]
    merged = stage.reshaped(kept, grown, *_shapes(clusters[grown], squares, stage.most_opacity))
    return Merged(merged, labels, _error(bodies, weights, clusters, labels) * float(stage.radius))


def _single_clusters(bodies: Floats, showing: Showing) -> Floats:
    clusters = np.zeros((len(bodies), VALUES), np.float32)
    clusters[:, CENTER:COVARIANCE] = bodies[:, :3]
    fill_covariances(bodies, clusters[:, COVARIANCE:COLOR])
    clusters[:, VISIBILITY], clusters[:, CONTRAST], clusters[:, BLUR] = showing
    for column in _DIAGONAL:
        clusters[:, column] += showing.blur
    clusters[:, COLOR : COLOR + 3] = bodies[:, 13:].clip(0, 1.2)
    depths = np.interp(bodies[:, 12], _COVERS, _DEPTHS)
    clusters[:, WEIGHT] = showing.visibility * depths * _areas(clusters) + 1e-18
    return clusters


def _fill_sheen(sh_rest: Floats, components: Floats) -> None:
    """Fill (N, K) so that distances there approach the RMS difference in view-dependent colour."""
    rows = sh_rest.reshape(len(sh_rest), -1)
    sample = rows[:: len(rows) // 1000 + 1].clip(-10, 10)
    basis = np.linalg.eigh(sample.T @ sample)[1][:, -components.shape[1] :] * np.float32(_SHEEN)

    def fill(block: slice) -> None:
        components[block] = (rows[block] @ basis).clip(-10, 10)

    map_blocks(fill, len(rows))


def _areas(clusters: Floats) -> Floats:
    xx, xy, xz, yy, yz, zz = np.ascontiguousarray(clusters[:, COVARIANCE:COLOR].T)
    squares = xx * (yy + zz) + yy * zz - xy * xy - xz * xz - yz * yz
    return np.asarray(np.sqrt(np.maximum(squares, 1e-6 * (xx + yy + zz) ** 2)))


def _join_in_rounds(
    clusters: Floats, count: int, moving: float
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The rows of `clusters` that are left, and for each row its place among those."""
    hosts, members = np.arange(len(clusters), dtype=np.int32), np.arange(len(clusters))
    rng = np.random.default_rng(0)
    while len(members) > count:
        # A Morton order parts some neighbours. Turned anew each round, it parts different ones.
        turn = quaternions.to_matrices(rng.normal(size=4)).astype(np.float32)
        members = members[morton_order(take_rows(clusters[:, CENTER:COVARIANCE], members) @ turn)]
        keys, offsets = propose_merges(clusters, members, moving)
        quota = min(len(members) - count, math.ceil(_REMOVED_EACH_ROUND * len(members)))
        cheaper, gained = keys[: len(keys) * 2 // 3 + 1], np.zeros(len(members), np.float32)
        join(cheaper, members, offsets, quota, gained, clusters, hosts)
        members = members[hosts[members] == members]
    follow_hosts(hosts)
    members.sort()
    places = np.full(len(clusters) + 1, DROPPED, np.int32)
    places[members] = np.arange(count)
    return members, places[hosts]


def _weighted_means(
    values: Floats, labels: NDArray[np.int32], shares: Floats, count: int
) -> Floats:
    rows = values.reshape(len(values), -1)
    sums = np.zeros((count, rows.shape[1]), np.float32)
    add_shares(rows, labels, shares, sums)
    return sums.reshape(count, *values.shape[1:])


def _shapes(
    clusters: Floats, color_squares: Floats, most_opacity: float
) -> tuple[Floats, Floats, Floats]:
    """The centre, covariance and opacity of the one splat that each cluster becomes."""
    depths = clusters[:, WEIGHT] / (clusters[:, VISIBILITY] * _areas(clusters))
    covers = np.interp(depths, _DEPTHS, _COVERS).astype(np.float32)
    for column in _DIAGONAL:
        clusters[:, column] -= clusters[:, BLUR]
    variances = (color_squares - clusters[:, COLOR : COLOR + 3] ** 2).sum(1).clip(0)
    plainness = _PLAIN_VARIANCE / (_PLAIN_VARIANCE + variances)
    powers = _SPREADING + (_PLAIN_SPREADING - _SPREADING) * plainness
    growth = np.maximum(covers / most_opacity, 1) ** powers
    covariances = clusters[:, COVARIANCE:COLOR] * growth[:, None]
    return clusters[:, CENTER:COVARIANCE], covariances, np.minimum(covers, most_opacity)


def _error(bodies: Floats, weights: Floats, clusters: Floats, labels: NDArray[np.int32]) -> float:
    sample = slice(None, None, len(bodies) // 4000 + 1)
    bodies, weights, labels = bodies[sample], weights[sample], labels[sample]
    hosts, sizes = clusters[labels], np.linalg.norm(bodies[:, 3:12], axis=1)
    moved = np.linalg.norm(bodies[:, :3] - hosts[:, CENTER:COVARIANCE], axis=1)
    grown = np.sqrt((hosts[:, _DIAGONAL].sum(1) - 3 * hosts[:, BLUR]).clip(0)) - sizes
    distances = np.where(labels == DROPPED, 2 * sizes, np.hypot(moved, grown))
    order = distances.argsort()
    shown = weights[order].cumsum(dtype=np.float64)
    return float(distances[order[shown.searchsorted(0.95 * shown[-1])]])
