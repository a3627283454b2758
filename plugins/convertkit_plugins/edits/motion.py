"""What the edits need to know of a 4D trainer's splats, whose motion is in extra columns."""

from convertkit import GaussianCloud
from convertkit.model.temporal import motion_layout
from convertkit.plugin import Capabilities, Context

_EDITS_OF_TIME = {"time", "trim", "fps", "speed", "duration"}


def is_played_later(context: Context) -> bool:
    """Whether a later edit makes a moving scene of the columns."""
    return not _EDITS_OF_TIME.isdisjoint(context.later_edits)


def will_move(cloud: GaussianCloud, context: Context) -> bool:
    """Whether the cloud holds motion that will outlast this edit, and not be dropped."""
    outputs = context.output_holds
    is_kept = any(isinstance(each, Capabilities) and each.extra_columns for each in outputs)
    return bool(motion_layout(cloud.extras)) and (
        is_kept or not outputs or is_played_later(context)
    )
