"""The whole of a merge as one kernel, since a tree makes thousands of small ones."""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import (
    BLUR,
    CENTER,
    COLOR,
    COVARIANCE,
    DROPPED,
    WEIGHT,
    Floats,
    Integers,
    follow_hosts,
    join,
    keep_unmerged,
)
from convertkit.detail.decimation.matter import DIAGONAL, opacity_and_growth, to_clusters, to_single
from convertkit.detail.decimation.ordering import line_up
from convertkit.detail.decimation.pairing import MOST_COST, find_partners
from convertkit.detail.decimation.parts import Places, list_parts
from convertkit.runtime.kernels import BOOL, FLOAT, kernel, reads, subroutine, writes
from convertkit.runtime.sorting import radix_sort

Labels = NDArray[np.int32]

_REMOVED_EACH_ROUND, _REMOVED_IN_HASTE = 0.16, 0.3
_WITNESSES = 2000
"""Splats by which the error is measured."""


@subroutine
def _join_in_rounds(
    clusters: Floats, moving: float, haste: bool, turns: Floats, labels: Labels, survivors: Integers
) -> None:
    """Fill the rows of `clusters` that are left, and for each row its place among those."""
    count = len(clusters)
    members, line = np.arange(count), np.empty(count, np.int64)
    keys, spare = np.empty(count, np.int64), np.empty(count, np.int64)
    offsets, weights = np.empty(count, np.float32), np.empty(count, np.float32)
    for row in range(count):
        labels[row] = row
    rounds = 0
    while count > len(survivors):
        some, share = (
            line[:count],
            _REMOVED_IN_HASTE if haste and not rounds else _REMOVED_EACH_ROUND,
        )
        line_up(clusters, members[:count], turns[rounds % len(turns)], spare[:count], some)
        find_partners(clusters, some, moving, spare, offsets, weights)
        radix_sort(spare[:count], 0, MOST_COST, keys[:count])
        quota = min(count - len(survivors), math.ceil(share * count))
        cheaper = keys[: int(count * max(2 / 3, 3 * share)) + 1]
        join(cheaper, some, offsets, quota, weights, clusters, labels)
        count, rounds = keep_unmerged(labels, members[:count]), rounds + 1
    follow_hosts(labels)
    for place in range(count):
        survivors[place], spare[members[place]] = members[place], place
    for row in range(len(labels)):
        labels[row] = DROPPED if labels[row] == DROPPED else spare[labels[row]]


@subroutine
def _size(clusters: Floats, row: int, blur: float) -> np.float32:
    trace = clusters[row, DIAGONAL[0]] + clusters[row, DIAGONAL[1]] + clusters[row, DIAGONAL[2]]
    return np.float32(math.sqrt(max(trace - 3 * blur, 0)))


@subroutine
def _error(
    witnesses: Floats,
    step: int,
    weights: Floats,
    labels: Labels,
    survivors: Integers,
    clusters: Floats,
) -> float:
    """`witnesses` are the centre and the size of every `step`th splat, before merging."""
    keys, ranked, total = (
        np.empty(len(witnesses), np.int64),
        np.empty(len(witnesses), np.int64),
        0.0,
    )
    for i in range(len(witnesses)):
        square = 4 * witnesses[i, 3] ** 2
        if labels[i * step] != DROPPED:
            host = survivors[labels[i * step]]
            square = (_size(clusters, host, clusters[host, BLUR]) - witnesses[i, 3]) ** 2
            for axis in range(3):
                square += (clusters[host, CENTER + axis] - witnesses[i, axis]) ** 2
        keys[i] = np.int64(np.float32(square).view(np.int32) & 0x7FFF_FFFF) << 32 | i * step
        total += weights[i * step]
    radix_sort(keys, 0, 0x7FFF_FFFF, ranked)
    rest = 0.95 * total
    for key in ranked:
        rest -= weights[key & 0xFFFF_FFFF]
        if rest <= 0:
            break
    return math.sqrt(np.int32(key >> 32).view(np.float32))


@kernel(
    writes("f4", 2),
    FLOAT,
    FLOAT,
    FLOAT,
    BOOL,
    reads("f4", 2),
    reads("f4", 3),
    writes("i4", 1),
    writes("i8", 1),
    writes("u4", 1),
    writes("u4", 1),
    writes("f4", 1),
    writes("f4", 2),
    wide=True,
)
def merge_singles(
    singles: Floats,
    blur: float,
    moving: float,
    most_opacity: float,
    haste: bool,
    tables: Floats,
    turns: Floats,
    labels: Labels,
    survivors: Integers,
    starts: Places,
    rows: Places,
    shares: Floats,
    fewer: Floats,
) -> float:
    """Merge `singles`, which are used up, into `fewer`, and give the error of `Merged`.

    `survivors` get the row of each one's largest part. `starts`, `rows` and `shares` are those of
    `list_parts`.
    """
    step = len(singles) // _WITNESSES + 1
    witnesses = np.empty((-(-len(singles) // step), 4), np.float32)
    for i in range(len(witnesses)):
        for axis in range(3):
            witnesses[i, axis] = singles[i * step, CENTER + axis]
        witnesses[i, 3] = _size(singles, i * step, 0.0)
    notes = np.empty((3, len(singles)), np.float32)
    to_clusters(singles, np.float32(blur), tables, notes)
    _join_in_rounds(singles, moving, haste, turns, labels, survivors)
    list_parts(labels, notes[0], starts, rows, shares)

    for i, row in enumerate(survivors):
        to_single(singles, row, np.float32(blur), fewer, i)
        fewer[i, WEIGHT] = notes[1, row]
        if starts[i + 1] - starts[i] > 1:
            squared = np.float32(0)
            for place in range(starts[i], starts[i + 1]):
                squared += shares[place] * notes[2, rows[place]]
            fewer[i, WEIGHT], growth = opacity_and_growth(
                singles, row, squared, most_opacity, tables
            )
            for value in range(COVARIANCE, COLOR):
                fewer[i, value] *= growth
    return _error(witnesses, step, notes[0], labels, survivors, singles)
