"""Refits the splats behind the floaters that were removed, to paint what those painted."""

from collections.abc import Sequence

import numpy as np

from convertkit import GaussianCloud
from convertkit.maths.harmonics import C0
from convertkit.rendering import Adam, Loss, Scene, Target, View
from convertkit_plugins.edits.floaters import Floats

STEPS, _DECAY = 288, 0.04
_MEASURED_VIEWS = 64
_LOSS = Loss(l1=0.2, l2=10, holes=1)
_RATES = {
    "log_scales": 0.04,
    "rotations": 0.004,
    "opacity_logits": 0.12,
    "sh_dc": 0.04,
    "sh_rest": 0.008,
}
_MOVING = 0.04
"""The rate of a splat's position, as a share of its width."""
_USUAL_ERROR, _UNSEEN_ERROR, _BOLDEST = 0.01, 0.001, 2
"""The rates are for a splat amid the first error. Amid less than the second, it keeps its bits."""


def pixels_for(splats: int) -> int:
    """Of each picture: enough that a splat shows in a few of them."""
    return min(max(splats // 9, 64**2), 160_000)


def mended(left: Scene, whole: Scene, views: Sequence[View]) -> tuple[GaussianCloud, int]:
    """The splats that are `left`, refitted to pictures of the `whole`, and how many changed."""
    cloud, pixels = left.cloud, pixels_for(len(whole.cloud))
    targets = [Target(view.sampled(pixels), whole, keep=True) for view in views]
    # Adam's steps are as long for a small error as for a large one, and would spoil what is right.
    errors = _errors_around(left, targets[:_MEASURED_VIEWS])
    paces = np.where(errors > _UNSEEN_ERROR, np.minimum(errors / _USUAL_ERROR, _BOLDEST), 0)
    widths = np.exp(np.nan_to_num(np.sort(cloud.log_scales, 1)[:, 1]).clip(-40, 40))
    usual = _RATES | {"positions": _MOVING * widths}
    fields = [name for name in usual if getattr(cloud, name).size]
    adam = Adam(rates={name: np.asarray(paces * usual[name]) for name in fields}, decay=_DECAY)
    fitted = left.refit([targets[step % len(targets)] for step in range(STEPS)], _LOSS, adam).cloud
    differing = (
        (getattr(fitted, name) != getattr(cloud, name)).reshape(len(cloud), -1).any(1)
        for name in fields
    )
    return fitted, int(np.count_nonzero(sum(differing) * paces))


def _errors_around(scene: Scene, targets: Sequence[Target]) -> Floats:
    """(N,): the error of the pixels that each splat paints, as a root mean square over views."""
    squares, shown = np.zeros((2, len(scene.cloud)), np.float32)
    for target in targets:
        # By this loss, the slope of a splat's colour is the sum of the errors that it paints.
        slopes = scene.gradients(target, Loss(l1=0, l2=0.5), ["sh_dc"])
        squares += np.square(slopes.of["sh_dc"] / C0).mean(1) / (slopes.shown + 1e-3)
        shown += slopes.shown
    return np.asarray(np.sqrt(squares / (shown + 1e-3)))
