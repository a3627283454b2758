"""Adjusts merged splats by gradient descent, until their pictures match the original's."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import DROPPED
from convertkit.detail.decimation.descent import SLOPES, STATE, descend
from convertkit.detail.decimation.shapes import (
    Floats,
    areas_in,
    fill_axes,
    fill_shapes,
    store_shapes,
)
from convertkit.detail.decimation.shots import Outlook, Shots
from convertkit.detail.decimation.stage import Stage, remoteness, spacing
from convertkit.maths import harmonics
from convertkit.model.cloud import GaussianCloud
from convertkit.rendering import Loss, Renderer, Scene, Target
from convertkit.runtime import map_blocks, packed, take_rows, task, thread_map

_STEPS_PER_HALVING, _MOST_STEPS = 20, 160
_AFFORDABLE = 30_000_000
"""Steps × original splats: a large scene stops short of `_MOST_STEPS`."""
_VIEWS_AT_ONCE = 4
"""Drawn in parallel from the same splats. It is fixed, so that threads do not change the result."""
_BODIES_IN_CACHE = 2048
_PIXEL = 1.3
"""The width of a pixel of the targets, in spacings."""
# A viewer widens every splat by 0.3 px², but has far smaller pixels than these pictures have.
BLUR = 0.03
# Coverage counts, so that a hole is an error whatever is behind it, and worse than a swollen edge.
_LOSS = Loss(l1=0, l2=0.5, backdrop=0.25, holes=0.25, spills=0.075)
# For a splat's centre, axes, opacity and colour. They fall to 0 over the last two thirds.
_RATES = np.repeat(np.array([0.035, 0.022, 0.035, 0.007], np.float32), [3, 9, 1, 3])
# An axis is at least this many pixels long in a splat's frame, so that a flat splat can tilt.
_LEAST_FRAME = 0.22
_UNIT_BALL = np.array([0, 0, 0, 1], np.float32)


def step_count(before: int, after: int) -> int:
    """How many steps mend a cut from one number of splats to another."""
    halvings = math.log2(before / after)
    steps = math.ceil(_STEPS_PER_HALVING * halvings * max(1, halvings / 3.5))
    return min(steps, _MOST_STEPS, max(_AFFORDABLE // before, _STEPS_PER_HALVING))


def mend(
    merged: GaussianCloud,
    labels: NDArray[np.int32],
    original: GaussianCloud,
    original_bodies: Floats,
    stage: Stage,
    renderer: Renderer,
) -> GaussianCloud:
    """`merged`, with its subject's splats refitted to look like `original` from all round.

    `labels` says which of its splats stands for each of `original`'s. Remote splats stay as they
    are, and they and their originals are left out of the pictures.
    """
    near = remoteness(stage.bodies(merged)) == 1
    sources = np.where(labels == DROPPED, remoteness(original_bodies) == 1, near[labels])
    rows, source_rows = np.flatnonzero(near), np.flatnonzero(sources)
    if len(rows) == 0:
        return merged
    truth = renderer.load(stage.staged(original, original_bodies, source_rows))
    shots = Shots(
        Outlook.of(original), stage, take_rows(original_bodies[:, :3], source_rows), seed=1
    )
    pixel = _PIXEL * spacing(len(rows))
    views = shots.views(step_count(len(original), len(merged)), pixel, BLUR)
    # The deeper the cut, the more there is to mend, so the steps are both more and longer.
    boost = min(max(1, math.log2(len(original) / len(merged)) / 2), 2.5)
    return refit(
        merged, rows, stage, [Target(view, truth) for view in views], pixel, boost, renderer
    )


def refit(
    cloud: GaussianCloud,
    rows: NDArray[np.intp],
    stage: Stage,
    targets: Sequence[Target],
    pixel: float,
    boost: float,
    renderer: Renderer,
) -> GaussianCloud:
    """`cloud` after a step toward each target, whose pixels are about `pixel` wide.

    Only `rows` are drawn. Their centre, shape, opacity and base colour change, at `boost` times the
    usual rates.
    """
    whole = stage.bodies(cloud)
    bodies, sh_rest = take_rows(whole, rows), take_rows(cloud.sh_rest, rows)
    state, steps = np.zeros((len(rows), STATE), np.float32), len(targets)
    sizes = np.sqrt(np.square(stage.scales(cloud)[rows]) + (_LEAST_FRAME * pixel) ** 2)
    fill_axes(cloud.rotations[rows], sizes, state)

    with task("refitting", steps) as advance:
        for done in range(0, steps, _VIEWS_AT_ONCE):
            rates = _RATES * np.float32(boost * min(1, 1.5 * (1 - done / steps)))
            compare = partial(_slopes, renderer.load(_as_cloud(bodies, sh_rest)), bodies)
            found = list(thread_map(compare, targets[done : done + _VIEWS_AT_ONCE]))
            follow = partial(_follow, found, rates, stage.most_opacity, state, bodies)
            map_blocks(follow, len(bodies), size=_BODIES_IN_CACHE)
            advance(len(found))

    whole[rows] = bodies
    sh_dc = np.array(cloud.sh_dc)
    sh_dc[rows] = _sh_dc(bodies)
    fields = stage.reshaped(cloud, np.arange(len(cloud)), rows, _shapes(whole), whole[:, 12])
    return cloud.replace(**fields, sh_dc=sh_dc)


def _shapes(bodies: Floats) -> Floats:
    shapes = np.empty((len(bodies), 9), np.float32)
    fill_shapes(bodies, shapes)
    return shapes


def _sh_dc(bodies: Floats) -> Floats:
    return (packed(bodies[:, 13:]) - np.float32(0.5)) / np.float32(harmonics.C0)


def _as_cloud(bodies: Floats, sh_rest: Floats) -> GaussianCloud:
    count, alphas = len(bodies), np.array(bodies[:, 12])
    positions, log_scales = np.empty((2, count, 3), np.float32)
    rotations, logits = np.empty((count, 4), np.float32), np.empty(count, np.float32)
    shapes = np.arange(count), _shapes(bodies), alphas, _UNIT_BALL
    store_shapes(*shapes, positions, log_scales, rotations, logits)
    return GaussianCloud(
        positions=positions,
        log_scales=log_scales,
        rotations=rotations,
        opacity_logits=logits,
        sh_dc=_sh_dc(bodies),
        sh_rest=sh_rest,
    ).replace(linear_alphas=alphas)


def _slopes(scene: Scene, bodies: Floats, target: Target) -> list[Floats]:
    """The first arguments of `descend`."""
    _, shown, of = scene.gradients(target, _LOSS, SLOPES)
    return [shown, areas_in(target.view, bodies), *(packed(of[name]) for name in SLOPES)]


def _follow(
    views: list[list[Floats]],
    rates: Floats,
    most_opacity: float,
    state: Floats,
    bodies: Floats,
    rows: slice,
) -> None:
    for slopes in views:
        arguments: Any = (
            *(each[rows] for each in slopes),
            rates,
            most_opacity,
            state[rows],
            bodies[rows],
        )
        descend(*arguments)
