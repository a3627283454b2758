"""Improves a rough similarity by Gauss-Newton steps on shape and colour.

Around each of many points, both scans are fitted with a plane and a linear ramp of colour, and the
steps bring those fits together. Pairing nearest splats instead would pull the scans toward more
overlap, and toward each other's denser parts.
"""

from typing import NamedTuple

import numpy as np

from convertkit.maths import Similarity, quaternions
from convertkit_plugins.alignment.kernels import Floats
from convertkit_plugins.alignment.pyramid import Level, Pyramid, Surroundings, evenly

_REACH = 2.5
"""The radius of a fit, in cells."""
_LEAST_MASS = 2.0
_FEWEST_POINTS = 20
_SETTLED = 0.005
"""A step that moves the points by less than this share of the radius is the last."""


class Fit(NamedTuple):
    similarity: Similarity
    residual: float
    """The median distance between the two surfaces, in the target's coordinates."""


def refined(
    source: Pyramid, target: Level, start: Similarity, *, points: int, steps: int
) -> Fit | None:
    """None if the scans have too little in common at this level."""
    similarity, radius = start, _REACH * target.size
    if not (level := source.level_for(target.radius / start.scale)):
        return None
    probes = target.points[evenly(len(target.points), 8 * points)]
    is_shared = level.around(start.inverse().apply(probes), radius / start.scale).mass > _LEAST_MASS
    probes = probes[is_shared][evenly(int(is_shared.sum()), points)]
    theirs = target.around(probes, radius)
    for _ in range(steps):
        if not 0.7 < similarity.scale / start.scale < 1.4:
            return None
        ours = level.around(similarity.inverse().apply(probes), radius / similarity.scale)
        if not (result := _step(probes / radius, _turned(ours, similarity.orthogonal), theirs)):
            return None
        step, gap, motion = result
        similarity = similarity.then(
            Similarity(step.orthogonal, step.scale, step.translation * radius)
        )
        if motion < _SETTLED:
            break
    return Fit(similarity, gap * radius)


def _turned(near: Surroundings, turn: Floats) -> Surroundings:
    return near._replace(
        offset=near.offset @ turn.T, spread=turn @ near.spread @ turn.T, trend=turn @ near.trend
    )


def _step(
    probes: Floats, ours: Surroundings, theirs: Surroundings
) -> tuple[Similarity, float, float] | None:
    """The step, the gap between the surfaces, and how far the step moves them; all in radii."""
    rows = np.minimum(ours.mass, theirs.mass) > _LEAST_MASS
    if rows.sum() < _FEWEST_POINTS:
        return None
    ours, theirs = (Surroundings._make(each[rows] for each in side) for side in (ours, theirs))
    apart = ours.offset - theirs.offset
    variances, axes = np.linalg.eigh((ours.spread + theirs.spread) / 2)
    normals = axes[:, :, 0]
    # Where one scan ends, its centre of mass lies to one side of the other's.
    trust = np.exp(-(apart**2).sum(1) / 0.2) / (1 / ours.mass + 1 / theirs.mass)

    gaps = (apart * normals).sum(1)
    flatness = (1 - variances[:, 0] / (variances[:, 1] + 1e-9)) ** 2 / (variances[:, 0] + 0.005)

    # The scans may differ in exposure and white balance.
    gain = np.sqrt((theirs.color.var(0) + 1e-5) / (ours.color.var(0) + 1e-5)).clip(0.5, 2)
    inverse = (axes[:, :, 1:] / (variances[:, None, 1:] + 0.02)) @ axes[:, :, 1:].transpose(0, 2, 1)
    slopes = (inverse @ (ours.trend * gain + theirs.trend) / 2).transpose(0, 2, 1)
    shades = theirs.color - ours.color * gain + (slopes @ apart[:, :, None])[:, :, 0]
    shades -= np.median(shades, axis=0)

    # Moving our scan by d changes each residual by its direction · d.
    directions = np.concatenate([normals[:, None], slopes], 1)
    residuals = np.column_stack([gaps, shades])
    weights = trust[:, None] * np.column_stack([flatness, np.ones((len(gaps), 3))])
    noise = 1.5 * np.median(np.abs(residuals) * np.sqrt(weights), axis=0) + 1e-3
    weights /= noise**2
    weights /= 1 + weights * residuals**2 / 6

    middle = trust @ probes[rows] / trust.sum()
    arms = (probes[rows] + theirs.offset - middle)[:, None]
    outward = (arms * directions).sum(2, keepdims=True)
    jacobian = np.concatenate([np.cross(arms, directions), outward, directions], 2).reshape(-1, 7)
    weighted = jacobian.T * weights.ravel()
    normal = weighted @ jacobian
    change = -np.linalg.solve(
        normal + 1e-9 * np.trace(normal) * np.eye(7), weighted @ residuals.ravel()
    )
    turn = quaternions.to_matrices(np.append(1, change[:3] / 2))
    step = Similarity(turn, float(np.exp(change[3].clip(-0.2, 0.2))), change[4:]).about(middle)
    motion = np.linalg.norm(step.apply(probes[rows]) - probes[rows], axis=1).mean()
    return step, float(np.median(np.abs(gaps))), float(motion)
