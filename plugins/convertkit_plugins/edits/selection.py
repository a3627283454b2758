"""Edits that choose or order splats. In a sequence, every frame keeps the same ones."""

from functools import partial

import numpy as np

from convertkit import CloudSequence, GaussianCloud, Report, TemporalCloud
from convertkit.maths import alpha_to_logit, morton_order
from convertkit.model import Model, map_clouds
from convertkit.model.sequence import Measure, by_blocks, over_frames
from convertkit.model.temporal import from_motion_columns, staying_inside
from convertkit.plugin import Context
from convertkit_plugins.edits.conditions import Condition, InRegion
from convertkit_plugins.edits.marks import is_marking, markable, marked
from convertkit_plugins.edits.motion import is_played_later, will_move


def choose(
    splats: Model,
    measure: Measure,
    context: Context,
    *,
    combine: np.ufunc = np.logical_or,
    hides: bool = False,
) -> Model:
    """Keep the splats that are true in the mask that `measure` gives.

    A sequence's masks are combined by `combine`, so that index i stays one splat. With `hides`,
    a splat that is kept is invisible in the frames whose own mask leaves it out. Frames in orders
    of their own, and the clouds of any other model, such as tiles, are each edited alone.
    """

    def keep(cloud: GaussianCloud, chooser: Measure) -> GaussianCloud:
        if is_marking(context):
            return marked(cloud, chooser)
        return cloud if (chosen := chooser(cloud)).all() else cloud[chosen]

    splats = markable(splats, context)
    if (
        isinstance(splats, CloudSequence)
        and (total := over_frames(splats, measure, combine, context.report)) is not None
    ):
        kept = splats.map(lambda cloud: keep(cloud, lambda _: total))
        return map_clouds(kept, partial(_hidden_unless, measure), context.report) if hides else kept
    return map_clouds(splats, lambda cloud, _: keep(cloud, measure), context.report)


def _hidden_unless(measure: Measure, frame: GaussianCloud, report: Report) -> GaussianCloud:
    if (passes := measure(frame)).all():
        return frame
    report.add(
        "info", "hidden", "a splat that passes only in some frames is invisible in the others"
    )
    alphas = None if frame.linear_alphas is None else np.where(passes, frame.linear_alphas, 0)
    logits = np.where(passes, frame.opacity_logits, alpha_to_logit(0))
    return frame.replace(opacity_logits=logits, linear_alphas=alphas)


def select(splats: Model, condition: Condition, context: Context) -> Model:
    """Keep the splats that pass. In a moving scene, a splat is seen only while it passes."""
    if isinstance(condition, InRegion) and not is_marking(context):
        if isinstance(splats, TemporalCloud):
            return _cropped(splats, condition)
        if isinstance(splats, GaussianCloud) and will_move(splats, context):
            if is_played_later(context):
                return _cropped(from_motion_columns(splats, context.report), condition)
            moving = from_motion_columns(splats, Report())
            confined = moving.confined(condition.measured_from(splats.origin))
            return splats[staying_inside(confined, context.report)]
    return choose(splats, by_blocks(condition), context, hides=True)


def _cropped(scene: TemporalCloud, condition: InRegion) -> TemporalCloud:
    confined = scene.confined(condition.measured_from(scene.cloud.origin))
    enters, _ = confined.whereabouts()
    return confined[enters]


def remove_invalid(splats: Model, _value: None, context: Context) -> Model:
    return choose(splats, GaussianCloud.valid, context, combine=np.logical_and)


def sort(splats: Model, _value: None, context: Context) -> Model:
    """Every frame of a sequence takes the order of the first, so that index i stays one splat."""
    context.report.add("reordered", "order", "into Morton order, as asked")
    first = morton_order(splats[0].positions) if isinstance(splats, CloudSequence) else None

    def in_order(cloud: GaussianCloud) -> GaussianCloud:
        if first is not None and len(first) == len(cloud):
            return cloud[first]
        return cloud[morton_order(cloud.positions)]

    return map_clouds(splats, lambda cloud, _: in_order(cloud), context.report)
