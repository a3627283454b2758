"""The one builder of trees: it cuts a cloud into tiles and makes each tile's coarser levels."""

import math
from collections.abc import Callable

import numpy as np

from convertkit.detail.decimation import Effort
from convertkit.detail.decimation.shots import Outlook
from convertkit.detail.tree.gathering import gathered
from convertkit.detail.tree.levels import Plan, Stack, Workshop
from convertkit.detail.tree.partition import Cell, Rows, split_background, split_into_cells
from convertkit.errors import UnsupportedError
from convertkit.model import GaussianCloud
from convertkit.model.cloud.validity import INVALID, refuse_if_none_valid
from convertkit.model.tiles import Content, Tile, TiledScene
from convertkit.plugin.tile_options import DEFAULT_TILE_SPLATS
from convertkit.rendering import CPU, Renderer, Viewpoints
from convertkit.report import Report
from convertkit.runtime import task, thread_map

_FIRST_PICTURE_SHARE = 1 / 64
_FIRST_PICTURE_SPLATS = (500, 50_000)
"""By default, the coarsest level has that share of the splats, but a count within this range."""
_MOST_TOGETHER = 100_000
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
    with task("cutting into tiles"):
        if not len(cloud):
            raise UnsupportedError("there are no splats to make tiles of")
        refuse_if_none_valid(valid := cloud.valid())
        rows = np.arange(len(cloud), dtype=np.uint32)[valid]
        report.add("dropped", "invalid_splats", INVALID, len(cloud) - len(rows))
        rows, background = split_background(cloud, rows)
        root = split_into_cells(cloud.positions, rows, tile_splats)
    plan = Plan.of(len(rows), levels or default_levels(len(rows)), effort)
    outlook, renderer = Outlook.of(cloud), CPU
    if plan.views:
        outlook = Outlook.of(cloud, Viewpoints.of(cloud, report))
        renderer = renderer_for(plan.seconds(len(rows)))
    workshop, cells = Workshop(plan, outlook, renderer, opacity_above_one), root.leaves()

    def start(number: int) -> Stack:
        return workshop.start(_content(cloud, cells[number].rows), seed=number)

    def finish(number: int) -> None:
        workshop.finish([stacks[cell] for cell in groups[number].leaves()], seed=number)

    stacks = dict(zip(cells, thread_map(start, range(len(cells)), "making levels"), strict=True))
    groups = root.parts(_MOST_TOGETHER << plan.model) if plan.refitted else []
    list(thread_map(finish, range(len(groups)), "refitting levels"))

    def tile_of(cell: Cell) -> Tile:
        return Tile.around(*map(tile_of, cell.halves)) if cell.halves else stacks[cell].tile()

    return TiledScene(
        root=tile_of(root),
        level_count=plan.level_count,
        environment=_content(cloud, background) if len(background) else None,
    )


def _content(cloud: GaussianCloud, rows: Rows) -> Content:
    return Content(count=len(rows), load=lambda: gathered(cloud, rows), error=0.0)


def default_levels(count: int) -> int:
    fewest, most = _FIRST_PICTURE_SPLATS
    coarsest = min(max(count * _FIRST_PICTURE_SHARE, fewest), most)
    return 1 + max(0, math.ceil(math.log2(count / coarsest)))
