"""Rough similarities between two scans, from patches that look alike and agree with each other."""

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity, quaternions
from convertkit.runtime import map_blocks
from convertkit_plugins.alignment.fitting import best_similarity
from convertkit_plugins.alignment.kernels import Floats
from convertkit_plugins.alignment.patches import Patches
from convertkit_plugins.alignment.pyramid import evenly

_QUERIES = 3000
_GUESSES = 12
_FEWEST_VOTES = 4
_OUTVOTED = 20
"""A guess is not worth trying if another has this many times its votes."""
_WIDEST_TURN = np.radians(35)
_WIDEST_RATIO = 1.5


def guesses(source: Patches, target: Patches) -> list[tuple[Similarity, float]]:
    """The best supported first, each with the radius in the target of the patches behind it."""
    # Neighbouring patches overlap, so looking up every one would add little.
    queries = source.at(evenly(len(source.points), min(_QUERIES, len(source.points) // 3 + 1)))
    ours, theirs = _most_alike(queries, target)
    # Each pair of patches implies a whole similarity.
    turns = theirs.axes.transpose(0, 2, 1) @ ours.axes
    scales = theirs.radii / ours.radii
    backers = _backers(ours.points, theirs, turns, scales)
    found, is_free, needed = [], np.ones(len(turns), bool), _FEWEST_VOTES
    for _ in range(_GUESSES):
        votes = np.count_nonzero(backers & is_free, axis=1) * is_free
        if votes[seed := votes.argmax()] < needed:
            break
        needed = max(needed, votes[seed] // _OUTVOTED)
        group = np.flatnonzero(backers[seed] & is_free)
        guess = _fitted(ours.at(group), theirs.at(group))
        misses = np.linalg.norm(guess.apply(ours.points) - theirs.points, axis=1) / theirs.radii
        is_free &= misses > 1
        is_free[seed] = False
        is_free[group[misses[group] < 2]] = False
        found.append((guess, float(np.median(theirs.radii[group]))))
    return found


def _most_alike(queries: Patches, target: Patches) -> tuple[Patches, Patches]:
    """Each query, from the side that matches better, and its match."""
    table = target.looks.reshape(len(target.looks), -1).T
    behind = queries.from_behind()

    def search(rows: slice) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        looks = np.stack([queries.looks[rows], behind.looks[rows]], 1)
        likeness = looks.reshape(2 * len(looks), -1) @ table
        return np.divmod(likeness.reshape(len(looks), -1).argmax(1), table.shape[1])

    sides, matches = np.hstack(map_blocks(search, len(queries.looks), size=128))
    axes = np.where(sides[:, None, None], behind.axes, queries.axes)
    return queries._replace(axes=axes), target.at(matches)


def _backers(points: Floats, theirs: Patches, turns: Floats, scales: Floats) -> NDArray[np.bool_]:
    """(N, N): whether the similarity of pair i also brings pair j together."""
    spins = quaternions.from_matrices(turns).astype(np.float32)
    i, j = np.nonzero(np.abs(spins @ spins.T) > np.cos(_WIDEST_TURN / 2))
    is_near = np.abs(np.log(scales[i] / scales[j])) < np.log(_WIDEST_RATIO)
    i, j = i[is_near], j[is_near]
    backers = np.zeros((len(turns), len(turns)), bool)

    def test(rows: slice) -> None:
        a, b = i[rows], j[rows]
        step = theirs.points[b] - theirs.points[a]
        expected = scales[a, None] * np.einsum("nij,nj->ni", turns[a], points[b] - points[a])
        slack = 0.3 * np.linalg.norm(step, axis=1) + theirs.radii[b] / 2
        backers[a, b] = np.linalg.norm(step - expected, axis=1) < slack

    map_blocks(test, len(i))
    return backers


def _fitted(ours: Patches, theirs: Patches) -> Similarity:
    """The similarity that most of the pairs share. Their axes help if they are few."""
    arms = np.vstack([np.eye(3), -np.eye(3)]) / 3
    a, b = (
        (each.points[:, None] + each.radii[:, None, None] * (arms @ each.axes)).reshape(-1, 3)
        for each in (ours, theirs)
    )
    radii = theirs.radii.repeat(len(arms))
    weights = np.ones(len(a))
    for slack in np.geomspace(4, 0.4, 10):
        fit = best_similarity(a, b, weights)
        misses = np.linalg.norm(fit.apply(a) - b, axis=1) / radii
        weights = 1 / (1 + (misses / slack) ** 2) ** 2
    return fit
