"""Breeds views that look like the training photos, until they show all of the scene."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.rendering.inference.candidates import PIXELS_PER_WIDTH, Candidates, Vectors, unit
from convertkit.rendering.inference.imprints import Imprints
from convertkit.rendering.inference.sketch import Sketch, sphere

COUNT = 64
_FIRST_GUESSES, _ROUNDS = 256, 3
_NEIGHBORS = 24
_CLEAR_BEARING = 0.15
"""The length at which a patch's mean bearing counts for as much as chance does."""
_STEP = 0.25
"""How far a view is moved at random, as a share of its depth."""
_APART = 0.25
"""Views closer than this, in radians or as a share of their depth, are nearly the same."""
_ENOUGH_SHOWN, _RETREATS = 0.75, 2
_WITHIN_WALLS = 0.75
_DARING, _FROM_BELOW = 2, 6
_UNLIKELY = 6.0
"""A view whose log likelihood is this far below that of the best few is never chosen."""
_STRIDES, _BROOD = (0.45, 0.3, 0.2, 0.15), 96
"""Each round of `retraced` tries this many views, at these steps from the last round's."""
_NEWCOMERS = 0.3
"""The share of the training that a round's new views are first supposed to have done."""


def likely_views(sketch: Sketch, up: ArrayLike, indoors: Vectors | None = None) -> Candidates:
    """At most `COUNT` views, in such an order that the first few are a fair sample of them all.

    `indoors` (3,) is an open spot in a scene that is known to be a room. The views stay inside.
    """
    views = _bred(sketch, up, indoors)
    # So few cameras cannot cover a large site from where its own stood, so they back away.
    for _ in range(_RETREATS):
        if views.share_shown >= _ENOUGH_SHOWN:
            break
        sketch = replace(sketch, focal=2.5 * sketch.focal)
        if (farther := _bred(sketch, up, indoors)).share_shown < views.share_shown + 0.1:
            break
        views = farther
    return views


def retraced(
    views: Candidates, sketch: Sketch, up: ArrayLike, indoors: Vectors | None = None
) -> Candidates:
    """`likely_views`, bred again until together they explain the harmonics, if there are any.

    Each of those views is judged alone, so they crowd into the middle of the real cameras.
    """
    if not sketch.bearings.any():
        return views
    rng = np.random.default_rng(1)
    # The views may have backed away to cover a large site, and should stay that far.
    sketch = replace(sketch, focal=PIXELS_PER_WIDTH / float(np.median(views.angles)))
    pool, shares = views, np.full(len(views), 1 / len(views))
    for turn, stride in enumerate(_STRIDES):
        parents = np.searchsorted(np.cumsum(shares), (np.arange(_BROOD) + 0.5) / _BROOD)
        pool += Candidates.at(sketch, *_nudged(pool[parents], stride, rng), up)
        shares = np.append(shares, np.full(_BROOD, _NEWCOMERS / _BROOD))
        # To look along the mean bearing is no longer a merit, but to look against it is a fault.
        worth = _worth(replace(pool, agreement=pool.agreement.clip(max=0)), sketch, up, indoors)
        rows = np.flatnonzero(worth > -_UNLIKELY)
        shares = Imprints.of(sketch, turn).shares(pool[rows], worth[rows], shares[rows])
        kept = np.argsort(-shares, kind="stable")[:_BROOD]
        pool, shares = pool[rows[kept]], shares[kept] / shares[kept].sum()
    return pool[_chosen(pool, np.log(shares / shares.max()), 1)]


def _bred(sketch: Sketch, up: ArrayLike, indoors: Vectors | None) -> Candidates:
    rng = np.random.default_rng(0)
    everywhere = rng.integers(len(sketch.points), size=_FIRST_GUESSES)
    pool = Candidates.at(sketch, *_facing(sketch, everywhere, rng), up)
    if indoors is not None:
        pool += Candidates.at(sketch, np.tile(indoors, (COUNT, 1)), sphere(COUNT), up)
    for _ in range(_ROUNDS):
        best = pool[_chosen(pool, _worth(pool, sketch, up, indoors), _DARING)]
        neglected = _neglected(best, rng)
        tries = (
            _nudged(best[np.arange(COUNT) % len(best)], _STEP, rng),
            _turned(best, sketch.points[neglected[: COUNT // 2]], rng),
            _facing(sketch, neglected[COUNT // 2 :], rng),
        )
        eyes, forwards = map(np.concatenate, zip(*tries, strict=True))
        pool += Candidates.at(sketch, eyes, forwards, up)
    worth = _worth(pool, sketch, up, indoors)
    rows = _chosen(pool, worth, _DARING)
    return pool[rows[_chosen(pool[rows], worth[rows], 1)]]


def _facing(
    sketch: Sketch, witnesses: NDArray[np.int64], rng: np.random.Generator
) -> tuple[Vectors, Vectors]:
    """Eyes and directions that face these witnesses, from as far as the widths there suggest."""
    targets = sketch.points[witnesses]
    gaps = np.square(sketch.points).sum(1) - 2 * targets @ sketch.points.T
    count = min(_NEIGHBORS, len(sketch.points))
    patches = np.argpartition(gaps, count - 1, 1)[:, :count]
    chance = _CLEAR_BEARING * unit(rng.normal(size=targets.shape))
    forwards = unit(sketch.bearings[patches].mean(1) + chance)
    distances = np.median(sketch.widths[patches], 1) * sketch.focal / PIXELS_PER_WIDTH
    distances = distances * rng.lognormal(0, 0.5, len(targets))
    return targets - forwards * distances[:, None], forwards


def _nudged(views: Candidates, step: float, rng: np.random.Generator) -> tuple[Vectors, Vectors]:
    """Each view, moved by about `step` of its depth, and looking at about the same place."""
    shifts, sways = rng.normal(size=(2, len(views), 3)) * views.depths[:, None]
    eyes = views.eyes + step * shifts
    return eyes, views.targets + _STEP / 2 * sways - eyes


def _turned(
    views: Candidates, targets: NDArray[np.float32], rng: np.random.Generator
) -> tuple[Vectors, Vectors]:
    """Looks at each target from near it, but from between eyes that are known to be in the open."""
    distances = np.linalg.norm(targets[:, None] - views.eyes, axis=2)
    nearest = (distances * rng.lognormal(0, 0.4, (2, *distances.shape))).argmin(2)
    eyes = views.eyes[nearest].mean(0)
    return eyes, targets - eyes


def _neglected(views: Candidates, rng: np.random.Generator) -> NDArray[np.int64]:
    """Witnesses at random, but mostly those that few of the views show."""
    weights = 1 / (1.0 + views.shown.sum(0)) ** 2
    return rng.choice(len(weights), COUNT, p=weights / weights.sum())


def _worth(pool: Candidates, sketch: Sketch, up: ArrayLike, indoors: Vectors | None) -> Vectors:
    """(V,): log likelihoods, of 0 for all of the best few, so that the clearest side of a scene
    does not take every view."""
    likelihoods = pool.likelihoods(sketch)
    if not sketch.bearings.any():  # The ground may look as good from below.
        likelihoods -= _FROM_BELOW * np.maximum(pool.forwards @ np.asarray(up), 0) ** 2
    if indoors is not None:
        sides = sphere(64).T
        walls = np.quantile((sketch.points - indoors) @ sides, 0.99, axis=0)
        likelihoods[((pool.eyes - indoors) @ sides > _WITHIN_WALLS * walls).any(1)] -= 1000
    return np.asarray(np.minimum(likelihoods - np.sort(likelihoods)[-len(pool) // 20], 0))


def _chosen(pool: Candidates, worth: Vectors, daring: float) -> NDArray[np.intp]:
    """Takes, again and again, the likely view that adds most to those already taken.

    A `daring` of 1 gives a fair sample of the cameras. A greater one accepts less likely views for
    the sake of what no other view shows: each splat was in some photo.
    """
    rows = np.flatnonzero(worth > -_UNLIKELY)
    pool, shown = pool[rows], pool.shown[rows].astype(np.float32)
    # Without the root, a view would gain by backing away to take in more.
    gains = np.exp(worth[rows] / daring) / np.sqrt(shown.sum(1) + 1)
    times = np.zeros(shown.shape[1], np.float32)
    order = []
    for _ in range(min(COUNT, len(pool))):
        order.append(best := int((gains * (shown @ (1 + times) ** -daring + 1e-9)).argmax()))
        times += shown[best]
        gaps = np.square(pool.eyes - pool.eyes[best]).sum(1) / pool.depths[best] ** 2
        gaps += np.square(pool.forwards - pool.forwards[best]).sum(1)
        gains *= -np.expm1(-gaps / _APART**2)
    return np.asarray(rows[list(dict.fromkeys(order))])
