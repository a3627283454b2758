"""Renders a cloud, to learn how much each splat shows."""

import math
from typing import NamedTuple

import numpy as np

from convertkit.detail.decimation.shapes import Floats
from convertkit.detail.decimation.shots import Shots
from convertkit.detail.decimation.stage import Stage, remoteness, spacing
from convertkit.model.cloud import GaussianCloud
from convertkit.rendering import Renderer

_BLUR = 0.15
_COVERAGE = 0.35
"""How bright a hole counts as, so that it is an error whatever happens to be behind it."""
_TYPICAL_VISIBILITY, _TYPICAL_CONTRAST = 0.4, 0.115
_DOUBT = 0.05
"""Pixels. A splat that covers fewer may have been missed by chance, so it counts as typical."""
# What a splat is granted although no view showed it, or showed it only against its own colour.
_LEAST_VISIBILITY, _LEAST_CONTRAST = 0.04, 0.015
_MISSED = 0.3
"""More visibility is granted where views are from cameras, since those miss more."""
_EMPHASIS = 1.5
"""Contrasts count for this much more, which favours outlines over unmixed colours."""


class Seen(NamedTuple):
    """For each splat, the values that `clusters` defines under these names."""

    visibility: Floats
    contrast: Floats


def guess(bodies: Floats) -> Seen:
    """Without a look, every splat counts as typical."""
    contrast = np.full(len(bodies), _TYPICAL_CONTRAST, np.float32)
    return Seen(_TYPICAL_VISIBILITY / remoteness(bodies), contrast)


def survey(
    cloud: GaussianCloud,
    bodies: Floats,
    stage: Stage,
    shots: Shots,
    views: int,
    pixel: float,
    renderer: Renderer,
) -> Seen:
    """From so many views, whose pixels are `pixel` spacings wide.

    Remote splats lie outside most of the pictures, and so count as at least typical. A sky would
    hide the subject from outside, so without cameras they are not drawn at all.
    """
    remote, seen = remoteness(bodies), guess(bodies)
    rows = slice(None) if shots.from_cameras or remote.max() == 1 else np.flatnonzero(remote == 1)
    staged = stage.staged(cloud, bodies, rows)
    if not len(staged):
        return seen
    pixel *= spacing(len(staged))
    weights = renderer.load(staged).weigh(shots.views(views, pixel, _BLUR), coverage=_COVERAGE)

    alphas = np.array(bodies[rows, 12])
    x, y, z = np.square(np.ascontiguousarray(stage.scales(cloud)[rows].T) / pixel) + _BLUR
    whole = views * math.tau * alphas * np.sqrt((x * y + y * z + z * x) / 3)
    # Were nothing in its way, a splat's weights squared would add up to this half of α × whole.
    squares = (weights.color / (alphas / 2 + 1e-9) + 0.1 * _DOUBT) / (whole + _DOUBT)
    least = _LEAST_VISIBILITY + _MISSED * shots.from_cameras
    floors = np.where(remote[rows] == 1, least, seen.visibility[rows])
    seen.visibility[rows] = np.sqrt(squares) + floors
    # `removal` counts each pixel by its weight squared, so it misses a splat's rim, which a
    # merge changes most. Adding the terms in r² and r⁴ counts it nearly by the weight itself.
    change = (weights.removal + weights.shift / 2 + weights.growth / 4) / 2
    contrast = weights.shown * change / np.maximum(weights.color, 1e-20)
    seen.contrast[rows] = _EMPHASIS * (
        (contrast + 0.002) / (weights.shown + 0.02) + _LEAST_CONTRAST
    )
    return seen
