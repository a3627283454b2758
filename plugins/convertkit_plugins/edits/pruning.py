"""Removes the splats whose absence shows least, a round at a time.

Two splats that cover for each other both look dispensable, so the costs are measured afresh,
from new views, after each round.
"""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.detail import greatest, prominence
from convertkit.plugin import Context
from convertkit.rendering import Framing, Target, View, drawing_seconds, inside_views
from convertkit.runtime import task
from convertkit_plugins.edits.selection import by_blocks

_KEPT_EACH_ROUND = 0.94
_MOST_ROUNDS = 16
_SPLAT_ROUNDS = 8_000_000  # A larger scene gets fewer rounds, so that the time stays bounded.
_VIEWS = 8
_SIZE = (512, 512)
# A splat that no view happened to show may show in others. So it is credited with this share of
# what it would add to a picture if nothing hid it.
_BENEFIT_OF_DOUBT = 0.1
_MEMORY = 0.9
"""The share of a splat's score that is carried into the next round, since eight views are few."""
# Coverage counts as a fourth channel of this brightness, so that a hole is an error even where the
# scene is black.
_COVERAGE = 0.25
# A removal is credited with only this share of the existing error that it would mend. With full
# credit, many splats of one round would be removed to mend the same error, and would overshoot.
_MENDING = 0.7


def survivors(cloud: GaussianCloud, count: int, context: Context) -> NDArray[np.bool_]:
    """A mask of the `count` splats to keep."""
    unhidden = by_blocks(prominence)(cloud)
    if np.count_nonzero(unhidden) <= count:
        return greatest(unhidden, count)
    kept = np.flatnonzero(unhidden)
    flat = cloud.limited_to_sh_degree(0).replace(extras={}, render_mode="plain")
    framing = Framing.of(flat)
    rooms = inside_views(flat, framing)
    rounds = math.ceil(math.log(count / len(kept), _KEPT_EACH_ROUND))
    rounds = min(rounds, _MOST_ROUNDS, 2 + _SPLAT_ROUNDS // len(kept))
    pictures = rounds * _VIEWS
    seconds = drawing_seconds(len(kept), math.prod(_SIZE), draws=pictures, steps=pictures)
    renderer = context.renderer(seconds)
    whole, rng = renderer.load(flat), np.random.default_rng(0)
    scores = np.zeros(len(kept))
    with task("choosing splats", rounds) as advance:
        for size in np.geomspace(len(kept), count, rounds + 1)[1:].round().astype(int):
            views = _views(framing, rooms[0] if rooms else None, rng)
            aims = views if len(kept) == len(flat) else [Target(view, whole) for view in views]
            scene = whole if len(kept) == len(flat) else renderer.load(flat[kept])
            weights = scene.weigh(aims, coverage=_COVERAGE)
            costs = weights.removal + _MENDING * weights.overlap
            seen = costs != 0
            rate = np.median(np.abs(costs[seen]) / unhidden[kept[seen]]) if seen.any() else 1
            scores = _MEMORY * scores + costs + _BENEFIT_OF_DOUBT * rate * unhidden[kept]
            best = greatest(scores, size)
            kept, scores = kept[best], scores[best]
            advance(1)
    mask = np.zeros(len(cloud), bool)
    mask[kept] = True
    return mask


def _views(framing: Framing, room: View | None, rng: np.random.Generator) -> list[View]:
    """From all round the scene, since which way is up is not known; and out from inside a room."""
    heights = (np.arange(_VIEWS) + rng.random()) * 2 / _VIEWS - 1
    azimuths = 137.508 * np.arange(_VIEWS) + 360 * rng.random()
    views = [
        framing.view(_SIZE, azimuth=azimuth, elevation=math.degrees(math.asin(height)))
        for azimuth, height in zip(azimuths, heights, strict=True)
    ]
    if room is None:
        return views
    look = partial(View.looking_at, room.eye, up=framing.up, size=_SIZE, fov=90, near=room.near)
    return views + [look(room.eye + view.rotation[2]) for view in views]
