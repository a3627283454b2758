"""Renders a cloud from all round, to learn how much each splat shows."""

import numpy as np

from convertkit.detail.decimation.shapes import Floats, areas_in
from convertkit.detail.decimation.shots import shots_of
from convertkit.detail.decimation.stage import Stage, remoteness, spacing
from convertkit.model.cloud import GaussianCloud
from convertkit.rendering import Renderer, View
from convertkit.runtime import take_rows, thread_map

TYPICAL_VISIBILITY, TYPICAL_CONTRAST = 0.3, 0.1
VIEWS = 8
_PIXEL = 2.5
_BLUR = 0.1
_COVERAGE = 0.5
"""How bright a hole counts as, so that it is an error whatever happens to be behind it."""


def survey(
    cloud: GaussianCloud, bodies: Floats, stage: Stage, renderer: Renderer
) -> tuple[Floats, Floats]:
    """Each splat's visibility and contrast, as `clusters` defines them.

    A sky would hide the subject in a view from outside, so remote splats are left out. They get
    the typical values, as do the splats that no pixel happened to sample.
    """
    near = np.flatnonzero(remoteness(bodies) == 1)
    subject, scene = take_rows(bodies, near), renderer.load(stage.staged(cloud, bodies, near))

    def look(view: View) -> Floats:
        weights = scene.weigh([view], coverage=_COVERAGE)
        # `removal` counts each pixel by its weight squared, so it misses a splat's rim, which a
        # merge changes most. Adding the terms in r² and r⁴ counts it nearly by the weight itself.
        change = (weights.removal + weights.shift / 2 + weights.growth / 4) / 2
        contrast = weights.shown * change / np.maximum(weights.color, 1e-20)
        return np.stack([areas_in(view, subject), weights.shown, contrast])

    sums = np.zeros((3, len(bodies)), np.float32)
    if len(subject):
        views = shots_of(subject, VIEWS, _PIXEL * spacing(len(subject)), _BLUR, seed=0)
        sums[:, near] = sum(thread_map(look, views, "finding what shows"))
    whole, shown, contrast = sums
    return (
        np.minimum((shown + 0.1 * TYPICAL_VISIBILITY) / (whole + 0.1), 1),
        (contrast + 0.02 * TYPICAL_CONTRAST) / (shown + 0.02),
    )
