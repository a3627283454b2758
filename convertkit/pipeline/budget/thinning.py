"""How the search lowers the number of splats in each kind of scene."""

from collections.abc import Callable
from typing import Any, NamedTuple

from convertkit.detail import most_prominent
from convertkit.errors import UnsupportedError
from convertkit.model import GaussianCloud, Model
from convertkit.model.cloud import without_invalid
from convertkit.model.cloud.trainer_columns import fit_trainer_columns, motion_layout
from convertkit.pipeline.budget.forecast import Thinning
from convertkit.plugin import Capabilities, Context, Kind
from convertkit.report import Report


def _mergeable(cloud: GaussianCloud, holds: Capabilities, report: Report) -> GaussianCloud:
    if motion_layout(cloud.extras):
        if holds.extra_columns:
            raise UnsupportedError(
                "these splats move, and merging them to meet a target would mix different times; "
                "add --time SECONDS for one instant, use --max-splats N, or write a .splat4d"
            )
        cloud = fit_trainer_columns(cloud, holds, report)
    return without_invalid(cloud, report)


class Thinner(NamedTuple):
    prepare: Callable[[Any, Capabilities, Report], Model]
    """Removes and reports what must not take part, so that it is not counted as merged."""
    thin: Callable[[Any, Thinning, Context], Model]
    flags: Callable[[Thinning], str]
    """The edit that does the same without a search."""
    fate: str
    """What the report says became of the other splats."""
    can_refit: bool


THINNERS: dict[Kind, Thinner] = {
    "cloud": Thinner(
        _mergeable,
        lambda cloud, to, context: context.decimate(
            cloud, to.count, "refit" if to.refitted else "weigh"
        ),
        lambda to: f"--decimate {to.count}{'' if to.refitted else ':weigh'}",
        "merged into their neighbours",
        can_refit=True,
    ),
    # A clip's splats are not merged, since splat i must stay the same splat in every frame.
    "sequence": Thinner(
        lambda clip, _holds, _report: clip,
        lambda clip, to, _context: most_prominent(clip, lambda _count: to.count),
        lambda to: f"--max-splats {to.count}",
        "left out",
        can_refit=False,
    ),
}
