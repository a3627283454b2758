"""Finds the similarity that lays one scan on another, from any start.

Both scans become pyramids of cells. Patches of every size are matched between them, and groups of
matches give guesses. Each guess is refined a little and judged, and the best is refined in full.
"""

from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from convertkit import GaussianCloud
from convertkit.maths import Similarity
from convertkit.runtime import thread_map
from convertkit_plugins.alignment.guessing import guesses
from convertkit_plugins.alignment.judging import Verdict, judged
from convertkit_plugins.alignment.patches import Patches, joined, patches_of
from convertkit_plugins.alignment.pyramid import Level, NoOverlapError, Pyramid, evenly
from convertkit_plugins.alignment.refining import Fit, refined

_FINALISTS = 3
_LEAST_LIKENESS = 0.35
_LEAST_LEAD = 0.15
"""Of the best likeness, this much must be left after taking off the share that a rival explains."""
_NOTHING_SHARED = "they do not overlap: no part of one has the shape and colours of the other"
_NO_LEAD = "no single fit stands out: they do not overlap, or what they share is symmetrical"


_Start: TypeAlias = tuple[Similarity, float]


class _Scan(NamedTuple):
    pyramid: Pyramid
    patches: list[Patches]


class _Candidate(NamedTuple):
    fit: Fit
    radius: float
    """Of the patches that suggested it."""
    verdict: Verdict


def register(cloud: GaussianCloud, other: GaussianCloud) -> Fit:
    """From the coordinates of `cloud` to those of `other`, or `NoOverlapError`."""
    source, target = thread_map(_scan, [cloud, other], "describing the scans")
    ours, theirs = joined(source.patches), joined(target.patches)
    if not len(ours.points) or not len(theirs.points):
        raise NoOverlapError("one of them has too few splats to show a surface")
    # Only a sample of one scan's patches is looked up, and either may be the small part.
    starts = guesses(ours, theirs)
    starts += [(each.inverse(), radius / each.scale) for each, radius in guesses(theirs, ours)]
    best = _clear_winner(source, target, starts)
    fit = best.fit
    for level in _levels(target, best.radius)[-4:]:
        fit = refined(source.pyramid, level, fit.similarity, points=5000, steps=12) or fit
    to_other = target.pyramid.to_scene
    similarity = source.pyramid.to_scene.inverse().then(fit.similarity).then(to_other)
    return Fit(similarity, fit.residual * to_other.scale)


def _scan(cloud: GaussianCloud) -> _Scan:
    pyramid = Pyramid.of(cloud)
    return _Scan(pyramid, patches_of(pyramid))


def _clear_winner(source: _Scan, target: _Scan, starts: list[_Start]) -> _Candidate:
    """The wrong guesses show how well these two scans can be made to agree by chance."""

    def ranked(starts: list[_Start], levels: int | None, points: int) -> list[_Candidate]:
        trial = partial(_tried, source, target, levels=levels, points=points)
        tried = filter(None, thread_map(trial, starts, "trying alignments"))
        distinct: list[_Candidate] = []
        for each in sorted(tried, key=lambda each: -each.verdict.evidence):
            if all(_differ(each, better, source) for better in distinct):
                distinct.append(each)
        return distinct

    field = ranked(starts, 3, 300)
    finalists = [(each.fit.similarity, each.radius) for each in field[:_FINALISTS]]
    field = ranked(finalists, None, 800) + field[_FINALISTS:]
    if not field or (best := field[0]).verdict.likeness < _LEAST_LIKENESS:
        raise NoOverlapError(_NOTHING_SHARED)
    rivals = [each.verdict.evidence for each in field[1:] if _differ(each, best, source)]
    if best.verdict.likeness * (1 - max(rivals, default=0) / best.verdict.evidence) < _LEAST_LEAD:
        raise NoOverlapError(_NO_LEAD)
    return best


def _tried(
    source: _Scan, target: _Scan, start: _Start, levels: int | None, points: int
) -> _Candidate | None:
    (similarity, radius), fit = start, None
    for level in _levels(target, radius)[:levels]:
        fit = refined(source.pyramid, level, similarity, points=points, steps=6) or fit
        similarity = fit.similarity if fit else similarity
    return fit and _Candidate(fit, radius, judged(source.pyramid, target.patches, similarity))


def _levels(scan: _Scan, radius: float) -> list[Level]:
    """From that whose patches have about this radius to the finest."""
    return [level for level in scan.pyramid.levels if level.radius < 1.2 * radius]


def _differ(a: _Candidate, b: _Candidate, source: _Scan) -> bool:
    """Whether they put most of the scan so far apart that refining would not join them."""
    points = source.pyramid.levels[-1].points
    points = points[evenly(len(points), 200)]
    gaps = np.linalg.norm(a.fit.similarity.apply(points) - b.fit.similarity.apply(points), axis=1)
    return bool(np.median(gaps) > max(a.radius, b.radius))
