"""The one builder of trees: it cuts a cloud into tiles and makes each tile's coarser levels."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import accumulate, pairwise
from operator import call
from typing import Any

import numpy as np

from convertkit.detail.decimation import Effort, check_effort
from convertkit.detail.decimation.shots import Outlook
from convertkit.detail.tree.gathering import gathered
from convertkit.detail.tree.levels import Plan, Workshop
from convertkit.detail.tree.partition import Cell, Rows, split_background, split_into_cells
from convertkit.errors import UnsupportedError
from convertkit.model import GaussianCloud
from convertkit.model.cloud.validity import INVALID, refuse_if_none_valid
from convertkit.model.tiles import Content, Tile, TiledScene
from convertkit.plugin.tile_options import DEFAULT_TILE_SPLATS
from convertkit.rendering import CPU, FIELDS, Renderer, Viewpoints
from convertkit.report import Report
from convertkit.runtime import more_memory, thread_map

_FIRST_PICTURE_SHARE = 1 / 64
_FIRST_PICTURE_SPLATS = (500, 50_000)
"""By default, the coarsest level has that share of the splats, but a count within this range."""
_MOST_KEPT_BYTES = 240 << 20
"""The levels of a scene up to this size stay in memory."""
_MOST_TOGETHER = 140_000
"""Tiles are refitted in groups, whose model has at most this many splats."""


def build_tree(
    cloud: GaussianCloud,
    *,
    levels: int | None = None,
    tile_splats: int = DEFAULT_TILE_SPLATS,
    effort: Effort | None = None,
    opacity_above_one: bool = False,
    renderer_for: Callable[[float], Renderer] = lambda _seconds: CPU,
    report: Report | None = None,
) -> TiledScene:
    """A tiled scene whose leaves hold all levels. Level 0 has the cloud's splats, unchanged.

    Each further level is made by merging the one before down to half. Splats are never merged
    across tiles, so every level of a tile covers just what its finest level does, and neighbours
    that are drawn at different levels neither leave a gap nor overlap. `renderer_for` is
    `Context.renderer`.
    """
    report = report or Report()
    check_effort(effort or "weigh")
    if not len(cloud):
        raise UnsupportedError("there are no splats to make tiles of")
    refuse_if_none_valid(valid := cloud.valid())
    report.add("dropped", "invalid_splats", INVALID, len(cloud) - int(np.count_nonzero(valid)))
    is_small = sum(getattr(cloud, name).nbytes for name in FIELDS) <= _MOST_KEPT_BYTES

    def cut() -> tuple[Cell, list[Content], Rows]:
        rows, background = split_background(cloud, np.arange(len(cloud), dtype=np.uint32)[valid])
        root = split_into_cells(cloud.positions, rows, tile_splats)
        finest = _kept(cloud, root) if is_small else [_lazy(cloud, c.rows) for c in root.leaves()]
        return root, finest, background

    def look() -> Outlook:
        is_needed = effort != "merge" and (levels or default_levels(len(cloud))) > 1
        return Outlook.of(cloud, Viewpoints.of(cloud, report) if is_needed else None)

    jobs: list[Callable[[], Any]] = [look, cut]
    with more_memory():
        outlook, (root, finest, background) = thread_map(call, jobs, "cutting into tiles")
    count, cells = len(root.rows), root.leaves()
    plan = Plan.of(count, levels or default_levels(count), effort)
    renderer = renderer_for(plan.seconds(count)) if plan.views else CPU
    # The levels of a large scene would use up the memory that is better spent on working.
    with more_memory() if is_small else nullcontext():
        workshop = Workshop(finest, cloud, plan, outlook, renderer, opacity_above_one)
    with more_memory():
        started = thread_map(workshop.start, range(len(cells)), "making levels")
        stacks = dict(zip(cells, started, strict=True))
        parts = root.parts(_MOST_TOGETHER << plan.model) if plan.refitted else []
        groups = [[stacks[cell] for cell in part.leaves()] for part in parts]
        list(thread_map(workshop.finish, groups, "refitting levels"))

    def tile_of(cell: Cell) -> Tile:
        return Tile.around(*map(tile_of, cell.halves)) if cell.halves else stacks[cell].tile()

    return TiledScene(
        root=tile_of(root),
        level_count=plan.level_count,
        environment=_lazy(cloud, background) if len(background) else None,
    )


def _kept(cloud: GaussianCloud, root: Cell) -> list[Content]:
    """Level 0 of each leaf, gathered once for both the making of levels and the writer."""
    whole, ends = gathered(cloud, root.rows), accumulate(len(leaf.rows) for leaf in root.leaves())
    parts = (slice(*pair) for pair in pairwise([0, *ends]))
    return [
        Content(count=part.stop - part.start, load=partial(whole.__getitem__, part), error=0.0)
        for part in parts
    ]


def _lazy(cloud: GaussianCloud, rows: Rows) -> Content:
    return Content(count=len(rows), load=lambda: gathered(cloud, rows), error=0.0)


def default_levels(count: int) -> int:
    fewest, most = _FIRST_PICTURE_SPLATS
    coarsest = min(max(count * _FIRST_PICTURE_SHARE, fewest), most)
    return 1 + max(0, math.ceil(math.log2(count / coarsest)))
