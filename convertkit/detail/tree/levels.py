"""Makes the coarser levels of tiles, each by merging the one above down to half.

Each tile is looked at once, and what was seen of its splats is handed down from level to level.
Small levels are also refitted. That is done to neighbouring tiles together, so that no effort goes
into the faces where they were cut apart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Self

import numpy as np

from convertkit.detail.decimation import Effort
from convertkit.detail.decimation.merging import Merger
from convertkit.detail.decimation.refitting import BLUR, refit
from convertkit.detail.decimation.shapes import Floats
from convertkit.detail.decimation.shots import Outlook, Shots
from convertkit.detail.decimation.stage import Stage
from convertkit.detail.decimation.survey import Seen, guess, survey
from convertkit.detail.decimation.tints import tint_basis
from convertkit.detail.tree.rack import Rack
from convertkit.model import GaussianCloud
from convertkit.model.cloud import merge_clouds
from convertkit.model.tiles import Content, Tile, enclosing, splat_bounds
from convertkit.model.tiles.extents import Box
from convertkit.rendering import Renderer, Target, drawing_seconds
from convertkit.report import Report
from convertkit.runtime import thread_map

_MOST_REFITTED = 40_000
"""Refitting is several times slower, so by default it is kept for the levels seen first."""
_FINER = 3
"""Refits are toward the level this far above the first of them, which has few flaws of its own."""
_LARGE_SCENE, _MOST_CARE = 1_000_000, 3
"""A smaller scene is given up to this many times the views and steps, since they cost it little."""
_VIEWS, _PICTURES, _STEPS = 4, 8, 8
"""Of each tile's survey; of the model that a group is refitted to; and of each refit."""
_FEWEST_STEPS = 12
_FROM_CAMERAS = 1.5
"""A camera shows only a part of the splats, so a refit needs this many times the steps."""
_HASTY = 1.5
"""With less care than this, merging is done in haste."""
_SURVEY_PIXEL, _REFIT_PIXEL, _DETAIL = 2.6, 1.2, 1.25
"""In spacings."""
_FEWEST = 4000
"""Fewer splats than this still fill some tens of pixels, so their spacing grows no further."""
_BOOST, _BOLDER = 2.2, 0.2
"""The rates of a refit of `_STEPS` steps, and the share that each coarser level adds."""


@dataclass(frozen=True)
class Plan:
    """How much work the levels of a scene get."""

    level_count: int
    first_refit: int
    """This level and the coarser ones are refitted."""
    views: int
    """Of each tile, to see which splats show."""
    care: float
    """From 1 up: the factor on the numbers of views, pixels and steps."""

    @classmethod
    def of(cls, splats: int, level_count: int, effort: Effort | None) -> Self:
        small = max(math.ceil(math.log2(splats / _MOST_REFITTED)), 1)
        first = small if effort is None else 1 if effort == "refit" else level_count
        care = min(max(math.sqrt(_LARGE_SCENE / splats), 1), _MOST_CARE)
        care = _MOST_CARE if effort == "refit" else care
        views = round(_VIEWS * care) if effort != "merge" and level_count > 1 else 0
        return cls(level_count, min(first, level_count), views, care)

    @property
    def model(self) -> int:
        """The level that refitted ones are made to look like."""
        return max(self.first_refit - _FINER, 0)

    @property
    def refitted(self) -> range:
        return range(self.first_refit, self.level_count)

    def spacing(self, splats: int) -> float:
        """The size of the detail that so many splats are to keep, in radii of their stage."""
        return 1 / math.sqrt(self.care * max(splats, _FEWEST))

    def seconds(self, splats: int) -> float:
        """The time that goes into pictures, as `Context.renderer` takes it."""
        stepped = sum(splats >> level for level in self.refitted)
        steps = round(_STEPS * self.care)
        return drawing_seconds(self.views * splats + steps * stepped, 0, draws=0, steps=1)


@dataclass(eq=False)
class Stack:
    """The levels of one tile so far, and what is needed to make the next."""

    number: int
    """The tile's place among all tiles."""
    levels: list[Content]
    boxes: list[Box]
    stage: Stage
    basis: Floats
    """That of `tints`."""
    seen: Seen
    """Of the last level."""

    def tile(self) -> Tile:
        return Tile(bounds=enclosing(self.boxes), levels=dict(enumerate(self.levels)))


class Workshop:
    """Any thread may use it, for tiles of its own."""

    def __init__(
        self,
        finest: Sequence[Content],
        like: GaussianCloud,
        plan: Plan,
        outlook: Outlook,
        renderer: Renderer,
        opacity_above_one: bool,
    ) -> None:
        """`finest` is level 0 of each tile, whose splats are `like` those of this cloud."""
        self._plan, self._outlook, self._renderer = plan, outlook, renderer
        self._finest, self._above_one = finest, opacity_above_one
        self._racks = {
            level: Rack(like, [-(-each.count >> level) for each in finest], opacity_above_one)
            for level in range(1, plan.level_count)
        }

    @np.errstate(all="ignore")
    def start(self, number: int) -> Stack:
        """A tile with all its levels that are not refitted."""
        plan, finest = self._plan, self._finest[number]
        splats = finest.load()
        stage = Stage.of(splats, self._above_one)
        bodies = stage.bodies(splats)
        shots = Shots(self._outlook, stage, bodies, seed=number)
        if plan.views:
            pixel = _SURVEY_PIXEL / math.sqrt(plan.care)
            seen = survey(splats, bodies, stage, shots, plan.views, pixel, self._renderer)
        else:
            seen = guess(bodies)
        basis = tint_basis(splats, shots.bearings())
        stack = Stack(number, [finest], [splat_bounds(splats)], stage, basis, seen)
        if plan.first_refit > 1:
            merger = Merger.on_stage(splats, bodies, stage, seen, basis)
            for _ in range(1, plan.first_refit):
                self._keep(stack, *self._halve(merger))
            stack.seen = merger.seen
        return stack

    @np.errstate(all="ignore")
    def finish(self, stacks: Sequence[Stack]) -> None:
        """Add the refitted levels to some neighbouring tiles."""
        plan = self._plan
        care = plan.care * (_FROM_CAMERAS if self._outlook.cameras else 1)
        model = merge_clouds([stack.levels[plan.model].load() for stack in stacks], Report())
        stage = Stage.of(model, self._above_one)
        bodies = stage.bodies(model)
        pixel = _REFIT_PIXEL * plan.spacing(len(model) >> (plan.first_refit - plan.model))
        shots = Shots(self._outlook, stage, bodies, seed=stacks[0].number)
        truth = self._renderer.load(stage.staged(model, bodies))
        views = shots.views(round(_PICTURES * care), pixel, BLUR)
        targets = cycle([Target(view, truth, keep=True) for view in views])
        steps = max(round(_STEPS * care), _FEWEST_STEPS)

        def halved(stack: Stack) -> tuple[GaussianCloud, float]:
            above, own = stack.levels[-1].load(), stack.stage
            merger = Merger.on_stage(above, own.bodies(above), own, stack.seen, stack.basis)
            result, stack.seen = self._halve(merger), merger.seen
            return result

        for depth in range(len(plan.refitted)):
            parts, errors = zip(*thread_map(halved, stacks), strict=True)
            level, aims = merge_clouds(parts, Report()), list(islice(targets, steps))
            boost = _BOOST * _STEPS / steps * (1 + _BOLDER * min(depth, 3))
            level = refit(level, np.arange(len(level)), stage, aims, pixel, boost, self._renderer)
            for stack, part, error in zip(stacks, parts, errors, strict=True):
                self._keep(stack, level[: len(part)], error)
                level = level[len(part) :]

    def _halve(self, merger: Merger) -> tuple[GaussianCloud, float]:
        """The next level, and the error that merging adds."""
        if len(merger.cloud) == 1:
            return merger.cloud, 0
        plan, count = self._plan, -(-len(merger.cloud) // 2)
        merged = merger.to_detail(count, _DETAIL * plan.spacing(count), plan.care < _HASTY)
        return merged.cloud, merged.error

    def _keep(self, stack: Stack, splats: GaussianCloud, error: float) -> None:
        kept = self._racks[len(stack.levels)].put(stack.number, splats)
        error += stack.levels[-1].error or 0
        stack.levels.append(Content(count=len(kept), load=lambda: kept, error=error))
        stack.boxes.append(splat_bounds(splats))
