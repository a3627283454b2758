"""Removes the splats whose absence shows least, a round at a time.

Two splats that cover for each other both look dispensable, so the costs are measured afresh,
from new views, after each round.
"""

import math
import os
from functools import partial

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.comparison.views import inside_views
from convertkit.render.framing import Framing
from convertkit.render.view import View
from convertkit.runtime import task, thread_map
from convertkit_plugins.edits.budget import greatest, prominence
from convertkit_plugins.edits.contribution import removal_costs
from convertkit_plugins.edits.selection import by_blocks

_KEPT_EACH_ROUND = float(os.environ.get("K", 0.85))
_MOST_ROUNDS = 12
_VIEWS = int(os.environ.get("V", 10))
_SIZE = (int(os.environ.get("S", 256)),) * 2
# The share of its unhidden cost that a splat keeps even if no view happened to show it.
_BENEFIT_OF_DOUBT = float(os.environ.get("B", 0.01))
_MEMORY = float(os.environ.get("M", 0.5))


def survivors(cloud: GaussianCloud, count: int) -> NDArray[np.intp]:
    """The indices, ascending, of the `count` splats to keep."""
    unhidden = by_blocks(prominence)(cloud)
    if np.count_nonzero(unhidden) <= count:
        return np.flatnonzero(greatest(unhidden, count))
    kept = np.flatnonzero(unhidden)
    flat = cloud.limited_to_sh_degree(0).replace(extras={})
    framing = Framing.of(flat)
    rooms = inside_views(flat, framing)
    rounds = min(math.ceil(math.log(count / len(kept), _KEPT_EACH_ROUND)), _MOST_ROUNDS)
    rng = np.random.default_rng(0)
    scores = np.zeros(len(kept))
    with task("choosing splats", rounds) as advance:
        for size in np.geomspace(len(kept), count, rounds + 1)[1:].round().astype(int):
            views = _views(framing, rooms[0] if rooms else None, rng)
            costs = sum(thread_map(partial(removal_costs, flat[kept]), views), np.zeros(len(kept)))
            seen = costs > 0
            rate = np.median(costs[seen] / unhidden[kept[seen]]) if seen.any() else 1
            scores = _MEMORY * scores + costs + _BENEFIT_OF_DOUBT * rate * unhidden[kept]
            best = greatest(scores, size)
            kept, scores = kept[best], scores[best]
            advance(1)
    return kept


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
