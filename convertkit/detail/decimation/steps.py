"""The steps of a decimation, and the cutting of a large scene into pieces that bound its memory."""

from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.merging import Merger
from convertkit.detail.decimation.refitting import mend, step_count
from convertkit.detail.decimation.shots import Outlook, Shots
from convertkit.detail.decimation.stage import Stage, spacing
from convertkit.detail.decimation.survey import guess, survey
from convertkit.detail.decimation.tints import tint_basis
from convertkit.errors import UnsupportedError, UsageError
from convertkit.model.cloud import GaussianCloud, merge_clouds
from convertkit.model.cloud.trainer_columns import motion_layout
from convertkit.rendering import CPU, Renderer, drawing_seconds
from convertkit.report import Report
from convertkit.runtime import thread_map

Effort: TypeAlias = Literal["merge", "weigh", "refit"]

_LARGEST_PIECE = 600_000
_VIEWS, _PIXEL = 12, 2.5
"""Of the survey; its pixel is in spacings."""
# A refit mends only so much, so a cut by more than the first factor stops at the second on its way.
_DEEPEST_CUT, _LAST_CUT = 32, 12


def decimate(
    cloud: GaussianCloud,
    count: int,
    *,
    opacity_above_one: bool = False,
    effort: Effort = "refit",
    renderer: Renderer = CPU,
) -> GaussianCloud:
    """`cloud` with its splats merged down to `count`, or unchanged if it has no more than that.

    `effort` is "merge" to merge similar neighbours, "weigh" to first render the scene from all
    round and see which splats show, or "refit" to also adjust the result until its pictures match
    the original's. Invalid splats are left out, so fewer than `count` may remain. A merged splat
    takes its extra columns from its largest part.
    """
    if len(cloud) > count and motion_layout(cloud.extras):
        raise UnsupportedError(
            "these splats move, and merging them would mix different times; choose one instant "
            "with --time SECONDS, or drop splats with --max-splats"
        )
    if len(cloud) > count and not (valid := cloud.valid()).all():
        cloud = cloud[valid]
    if count < 1:
        raise UsageError(f"cannot decimate to {count} splats; the count must be at least 1")
    check_effort(effort)
    if len(cloud) <= count:
        return cloud
    if len(cloud) <= _LARGEST_PIECE or count == 1:
        return _decimate_piece(cloud, count, opacity_above_one, effort, renderer)

    def work(piece: tuple[NDArray[np.intp], int]) -> GaussianCloud:
        return _decimate_piece(cloud[piece[0]], piece[1], opacity_above_one, effort, renderer)

    pieces = _pieces(cloud, np.arange(len(cloud)), count)
    return merge_clouds(list(thread_map(work, pieces, "decimating")), Report())


def check_effort(effort: Effort) -> None:
    if effort not in get_args(Effort):
        raise UsageError(f"the effort is one of {', '.join(get_args(Effort))}, not {effort!r}")


def decimation_seconds(splats: int, count: int, effort: Effort) -> float:
    """The time that `decimate` spends on pictures, as `Context.renderer` takes it."""
    if effort == "merge" or not 0 < count < splats:
        return 0
    piece = min(splats, _LARGEST_PIECE)
    steps = step_count(piece, max(1, piece * count // splats)) if effort == "refit" else 0
    return drawing_seconds(splats, 0, draws=steps, steps=_VIEWS)


def _pieces(
    cloud: GaussianCloud, members: NDArray[np.intp], count: int
) -> list[tuple[NDArray[np.intp], int]]:
    """Halve `members` across their widest side until they are few; each half gets half `count`."""
    if len(members) <= _LARGEST_PIECE or count == 1:
        return [(np.sort(members), count)]
    sample = cloud.positions[members[:: len(members) // 1000 + 1]].astype(np.float64)
    axis = np.ptp(np.percentile(sample, [10, 90], 0), 0).argmax()
    half = len(members) // 2
    members = members[cloud.positions[members, axis].argpartition(half)]
    lower, upper = members[:half], members[half:]
    return _pieces(cloud, lower, count // 2) + _pieces(cloud, upper, count - count // 2)


@np.errstate(all="ignore")
def _decimate_piece(
    cloud: GaussianCloud, count: int, opacity_above_one: bool, effort: Effort, renderer: Renderer
) -> GaussianCloud:
    if len(cloud) <= count:
        return cloud
    if effort == "refit" and len(cloud) > _DEEPEST_CUT * count:
        cloud = _decimate_piece(cloud, _LAST_CUT * count, opacity_above_one, effort, renderer)
    stage = Stage.of(cloud, opacity_above_one)
    bodies = stage.bodies(cloud)
    if effort == "merge":
        seen = guess(bodies)
    else:
        seen = survey(
            cloud,
            bodies,
            stage,
            Shots(Outlook.of(cloud), stage, bodies, 0),
            _VIEWS,
            _PIXEL,
            renderer,
        )
    merger = Merger.on_stage(cloud, bodies, stage, seen, tint_basis(cloud))
    merged, labels, _ = merger.to_detail(count, spacing(count))
    if effort == "refit":
        merged = mend(merged, labels, cloud, bodies, stage, renderer)
    return merged
