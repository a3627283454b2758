"""Merges neighbouring splats, the cheapest pairs first, in rounds until few enough are left."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    CONTRAST,
    COVARIANCE,
    DROPPED,
    VALUES,
    VISIBILITY,
    add_shares,
    follow_hosts,
    join,
    keep_unmerged,
    list_parts,
)
from convertkit.detail.decimation.matter import fill_clusters, fill_shapes
from convertkit.detail.decimation.ordering import lined_up
from convertkit.detail.decimation.pairing import propose_merges
from convertkit.detail.decimation.shapes import Floats
from convertkit.detail.decimation.stage import Stage, remoteness
from convertkit.detail.decimation.survey import Seen
from convertkit.detail.decimation.tints import tint_basis, tints
from convertkit.model.cloud import GaussianCloud

_REMOVED_EACH_ROUND, _REMOVED_IN_HASTE = 0.16, 0.3
# The constants here and in `pairing` were tuned on the scenes of docs/benchmarks/edits.md.
_BLUR = 0.06
"""The variance that a screen adds to each splat, in squared spacings."""
_MOVING = 0.006
"""The cost of moving a centre by one spacing, which changes the order of drawing."""
_DIAGONAL = (COVARIANCE, COVARIANCE + 3, COVARIANCE + 5)


class Merged(NamedTuple):
    cloud: GaussianCloud
    labels: NDArray[np.int32]
    """For each original splat, the row of `cloud` that stands for it, or `DROPPED`."""
    error: float


class Showing(NamedTuple):
    """For each splat, the values that `clusters` defines under these names."""

    visibility: Floats
    contrast: Floats
    blur: Floats


def merge(
    cloud: GaussianCloud,
    bodies: Floats,
    count: int,
    stage: Stage,
    seen: Seen,
    basis: Floats,
    spacing: float,
    haste: bool = False,
) -> tuple[Merged, Seen]:
    """For a scene that is seen from farther the more remote a part is. `basis` is that of `tints`.

    `spacing` is the size of the detail that is to be kept. `haste` saves a round, at a small cost
    to the picture. It also gives what is seen of the result, so a further merge needs no survey.
    """
    blur, remote = _BLUR * spacing**2, remoteness(bodies)
    showing = Showing(*seen, blur * remote * remote)
    share = _REMOVED_IN_HASTE if haste else _REMOVED_EACH_ROUND
    return _merge(cloud, bodies, count, stage, showing, basis, _MOVING * count * blur, share)


def merge_as_seen(
    cloud: GaussianCloud, bodies: Floats, count: int, stage: Stage, showing: Showing
) -> Merged:
    return _merge(cloud, bodies, count, stage, showing, tint_basis(cloud), 0, _REMOVED_EACH_ROUND)[
        0
    ]


def _merge(
    cloud: GaussianCloud,
    bodies: Floats,
    count: int,
    stage: Stage,
    showing: Showing,
    basis: Floats,
    moving: float,
    share: float,
) -> tuple[Merged, Seen]:
    """`moving` is as for `propose_merges`. The first round removes this `share` of the splats."""
    clusters = np.empty((len(cloud), VALUES), np.float32)
    weights, squares = np.empty((2, len(cloud)), np.float32)
    showing = Showing(*(np.ascontiguousarray(each, np.float32) for each in showing))
    reach = fill_clusters(bodies, tints(cloud, basis), *showing, clusters, weights, squares)
    survivors, labels = _join_in_rounds(clusters, count, reach, moving, share)
    clusters = clusters.take(survivors, 0)

    parts = _Parts(labels, weights, count)
    colors = {name: parts.means(getattr(cloud, name)) for name in ("sh_dc", "sh_rest")}
    kept = cloud.limited_to_sh_degree(0)[survivors].replace(**colors)
    grown = np.flatnonzero(np.diff(parts.starts) > 1)
    shapes = np.empty((len(grown), 10), np.float32)
    fill_shapes(clusters, parts.means(squares), grown, stage.most_opacity, shapes)
    merged = stage.reshaped(kept, grown, shapes[:, :3], shapes[:, 3:9], shapes[:, 9])
    error = _error(bodies, weights, clusters, labels) * float(stage.radius)
    seen = Seen(clusters[:, VISIBILITY].copy(), clusters[:, CONTRAST].copy())
    return Merged(merged, labels, error), seen


def _join_in_rounds(
    clusters: Floats, count: int, reach: float, moving: float, share: float
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The rows of `clusters` that are left, and for each row its place among those."""
    hosts, members = np.arange(len(clusters), dtype=np.int32), np.arange(len(clusters))
    rounds = 0
    while len(members) > count:
        line = lined_up(clusters, members, reach, rounds)
        keys, offsets, weights = propose_merges(clusters, line, moving)
        quota = min(len(members) - count, math.ceil(share * len(members)))
        cheaper = keys[: int(len(keys) * max(2 / 3, 3 * share)) + 1]
        join(cheaper, line, offsets, quota, weights, clusters, hosts)
        members = members[: keep_unmerged(hosts, members)]
        rounds, share = rounds + 1, _REMOVED_EACH_ROUND
    follow_hosts(hosts)
    places = np.full(len(clusters) + 1, DROPPED, np.int32)
    places[members] = np.arange(count)
    return members, places.take(hosts)


class _Parts:
    """The splats that went into each cluster."""

    def __init__(self, labels: NDArray[np.int32], weights: Floats, count: int) -> None:
        self.starts, self._rows = np.zeros(count + 1, np.uint32), np.empty(len(labels), np.uint32)
        self._shares = np.empty(len(labels), np.float32)
        list_parts(labels, weights, self.starts, self._rows, self._shares)

    def means(self, values: Floats) -> Floats:
        rows = np.ascontiguousarray(values).reshape(len(values), -1)
        means = np.empty((len(self.starts) - 1, rows.shape[1]), np.float32)
        add_shares(rows, self.starts, self._rows, self._shares, means)
        return means.reshape(len(means), *values.shape[1:])


def _error(bodies: Floats, weights: Floats, clusters: Floats, labels: NDArray[np.int32]) -> float:
    sample = slice(None, None, len(bodies) // 2000 + 1)
    bodies, weights, labels = bodies[sample], weights[sample], labels[sample]
    hosts, sizes = clusters[labels], np.linalg.norm(bodies[:, 3:12], axis=1)
    moved = np.linalg.norm(bodies[:, :3] - hosts[:, CENTER:COVARIANCE], axis=1)
    grown = np.sqrt((hosts[:, _DIAGONAL].sum(1) - 3 * hosts[:, BLUR]).clip(0)) - sizes
    distances = np.where(labels == DROPPED, 2 * sizes, np.hypot(moved, grown))
    order = distances.argsort()
    shown = weights[order].cumsum(dtype=np.float64)
    return float(distances[order[shown.searchsorted(0.95 * shown[-1])]])
