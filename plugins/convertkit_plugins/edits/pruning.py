"""Removes the splats whose absence shows least, a round at a time.

Two splats that cover for each other both look dispensable, so the costs are measured afresh,
from new views, after each round.
"""

import math
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.detail import greatest, prominence
from convertkit.model.sequence import by_blocks
from convertkit.plugin import Context
from convertkit.rendering import Framing, Target, View, Viewpoints, drawing_seconds, inside_views
from convertkit.runtime import task

_KEPT_EACH_ROUND = 0.94
_MOST_ROUNDS = 16
_SPLAT_ROUNDS = 8_000_000  # A larger scene gets fewer rounds, so that the time stays bounded.
_VIEWS = 8
_SIZE = (512, 512)
_FIRST_NEAR_CAMERAS, _FEWEST_NEAR_CAMERAS, _FEWEST_PIXELS = 48, 12, 200**2
_STEP_AWAY = 0.15
"""How far views are moved from the cameras, as a share of their depth."""
# A splat that no view happened to show may show in others. So it is credited with this share of
# what it would add to a picture if nothing hid it.
_BENEFIT_OF_DOUBT = 0.1
_MEMORY = 0.9
"""The share of a splat's score that is carried into the next round, since its views are few."""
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
    rounds = math.ceil(math.log(count / len(kept), _KEPT_EACH_ROUND))
    rounds = min(rounds, _MOST_ROUNDS, 2 + _SPLAT_ROUNDS // len(kept))
    viewpoints = Viewpoints.of(cloud, context.report)
    if viewpoints.basis == "all-round":
        batches = _all_round(flat, rounds)
    else:
        batches = _near_cameras(viewpoints, len(kept), rounds)
    pictures, pixels = sum(map(len, batches)), math.prod(batches[0][0].size)
    seconds = drawing_seconds(len(kept), pixels, draws=pictures, steps=pictures)
    renderer = context.renderer(seconds)
    whole, scores = renderer.load(flat), np.zeros(len(kept))
    sizes = np.geomspace(len(kept), count, rounds + 1)[1:].round().astype(int)
    with task("choosing splats", rounds) as advance:
        for size, views in zip(sizes, batches, strict=True):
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


def _near_cameras(viewpoints: Viewpoints, splats: int, rounds: int) -> list[list[View]]:
    """The views of each round. A camera shows only part of a scene, so the first round has many."""
    each = max(_FEWEST_NEAR_CAMERAS, 2 * _FIRST_NEAR_CAMERAS // rounds)
    pixels = min(max(splats // 4, _FEWEST_PIXELS), math.prod(_SIZE))
    nearby = viewpoints.nearby(_FIRST_NEAR_CAMERAS + each * (rounds - 1), _STEP_AWAY)
    views = (view.sampled(pixels) for view in nearby)
    return [[*islice(views, each if done else _FIRST_NEAR_CAMERAS)] for done in range(rounds)]


def _all_round(cloud: GaussianCloud, rounds: int) -> list[list[View]]:
    framing, rng = Framing.of(cloud), np.random.default_rng(0)
    rooms = inside_views(cloud, framing)
    return [_views(framing, rooms[0] if rooms else None, rng) for _ in range(rounds)]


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
