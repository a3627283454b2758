"""Merges the splats of a still scene down to a budget."""

from typing import cast, get_args

from convertkit import GaussianCloud, UnsupportedError, UsageError
from convertkit.detail import Effort
from convertkit.model.temporal import fit_trainer_columns, motion_layout
from convertkit.plugin import Capabilities, Context
from convertkit_plugins.edits import budget
from convertkit_plugins.edits.marks import is_marking
from convertkit_plugins.edits.motion import will_move


def parse(text: str) -> tuple[budget.Budget, Effort]:
    count, colon, effort = text.lower().partition(":")
    if colon and effort not in get_args(Effort):
        raise ValueError(f"the effort after the colon is one of {', '.join(get_args(Effort))}")
    return budget.parse(count), cast(Effort, effort or "refit")


def merge_down(
    cloud: GaussianCloud, request: tuple[budget.Budget, Effort], context: Context
) -> GaussianCloud:
    if is_marking(context):
        raise UsageError("--decimate merges splats and removes none; give it after --show-removed")
    count, effort = request[0](len(cloud)), request[1]
    if count >= len(cloud):
        return cloud
    if will_move(cloud, context):
        raise UnsupportedError(
            "these splats move, and --decimate would merge those of different times; put "
            "--time SECONDS before it for one instant, or drop splats with --max-splats"
        )
    if motion_layout(cloud.extras):
        cloud = fit_trainer_columns(cloud, Capabilities(), context.report)
    return context.decimate(cloud, count, effort)
