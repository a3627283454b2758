"""The calls of a `Scene`, from the parts in this package."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import astuple, replace
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UsageError
from convertkit.maths import morton_order
from convertkit.model import GaussianCloud
from convertkit.rendering.cpu import chain, peeling, pixels
from convertkit.rendering.cpu.lenses import camera_of
from convertkit.rendering.cpu.projector import Projector
from convertkit.rendering.cpu.refitting import Descent
from convertkit.rendering.cpu.table import (
    BOOST,
    FIRST_ROW,
    Floats,
    lanes,
    unpack,
    unpack_into,
)
from convertkit.rendering.cpu.tiles import Projected, Tile, tiles_of
from convertkit.rendering.fitting import (
    FIELDS,
    Adam,
    Gradients,
    Loss,
    Refitted,
    Tie,
    check_fit,
    with_fitted,
)
from convertkit.rendering.options import BLACK, Color
from convertkit.rendering.renderer import Picture, Scene, Target, Weights
from convertkit.rendering.view import View
from convertkit.runtime import allocate, map_blocks, task, thread_map

_LEAST_WORTH_ORDERING = 8
"""Steps of a refit."""
_kept: WeakKeyDictionary[Target, dict[tuple[int, int], Floats]] = WeakKeyDictionary()


class CpuScene(Scene):
    def __init__(self, cloud: GaussianCloud) -> None:
        self.cloud, self._projector = cloud, Projector(cloud)

    @contextmanager
    def projected(self, view: View) -> Iterator[Projected]:
        with self._projector.through([view]) as (projected,):
            yield projected

    def draw(self, view: View, *, depth: bool = False) -> Picture:
        shape = view.size[::-1]
        color, coverage = allocate((*shape, 3)), allocate(shape)
        depths = allocate(shape) if depth else None

        def work(tile: Tile) -> None:
            pixels.to_floats(projected.paint(tile).state, color[tile], coverage[tile])
            if depths is not None:
                state = projected.paint(tile, depths=True).state
                pixels.to_floats(state, depths[tile][..., None], coverage[tile])
                depths[tile] /= np.maximum(coverage[tile], 1e-30)

        with self.projected(view) as projected:
            list(thread_map(work, tiles_of(view.size)))
        return Picture(color, coverage, depths)

    def frames(
        self, views: Iterable[View], background: Color = BLACK
    ) -> Iterator[NDArray[np.uint8]]:
        rest, behind = iter(views), np.array(background, np.float32)
        while some := list(islice(rest, self._projector.views_at_once)):
            with self._projector.through(some) as projected:
                for view, each in zip(some, projected, strict=True):
                    yield _frame(each, view.size, behind)

    def weigh(self, views: Sequence[View | Target], *, coverage: float = 0) -> Weights:
        sums = self._no_sums()
        if len(views) > 1:
            self._projector.table()
        for each in views:
            self._peel(each, peeling.find_weights, coverage, 9, sums)
        return Weights(*sums.reshape(-1, 16)[: len(self.cloud), : len(Weights._fields)].T.copy())

    def _no_sums(self) -> Floats:
        return lanes(self._projector.blocks, 16)

    def _peel(
        self, aim: View | Target, find: Callable[..., Any], settings: Any, rows: int, sums: Floats
    ) -> float:
        """Run a kernel of `peeling`, whose scratch has `rows`, and add up what it gives."""
        view, loss = aim.view if isinstance(aim, Target) else aim, 0.0
        wanting = _wanted(aim) if isinstance(aim, Target) else nullcontext(None)
        with self.projected(view) as projected, wanting as wanted:

            def work(tile: Tile) -> tuple[Any, ...]:
                goal = wanted(tile) if wanted else None
                state, strokes, footprints, members = projected.paint(tile)
                found = lanes(len(strokes) // 2, cleared=False)
                layers = lanes(tile.cells, rows, cleared=False)
                inputs = footprints, strokes, state, state if goal is None else goal, *tile.size
                of_tile = find(*inputs, projected.discs, settings, layers, found)
                return of_tile, found, strokes, members

            # Tiles are added in their own order, so that threads do not change the sums.
            for of_tile, *parts in thread_map(work, tiles_of(view.size)):
                peeling.add_sums(*parts, sums.reshape(-1))  # type: ignore[call-arg]
                loss += of_tile or 0
        return loss

    def _slopes(self, target: Target, loss: Loss, sums: Floats) -> float:
        return self._peel(target, peeling.find_slopes, np.array(astuple(loss), np.float32), 5, sums)

    def gradients(self, target: Target, loss: Loss, of: Collection[str] = FIELDS) -> Gradients:
        check_fit(self.cloud, [target.view])
        table, camera, sums = (
            self._projector.table(),
            camera_of(target.view, self.cloud),
            self._no_sums(),
        )
        value, count = self._slopes(target, loss, sums), len(self.cloud)
        shapes = {name: getattr(self.cloud, name).shape[1:] for name in FIELDS}
        shapes |= {"shown": (), "log_alphas": (), "covariances": (6,)}
        found = {name: np.empty((count, *shapes[name]), np.float32) for name in ("shown", *of)}

        def work(some: slice) -> None:
            rows = slice(16 * some.start, min(16 * some.stop, count))
            slopes = lanes(some.stop - some.start, table.shape[1], cleared=False)
            more = lanes(len(slopes), chain.MORE_ROWS)
            chain.chain(table[some], camera, "sh_rest" in of, sums[some], slopes, more)
            places = {name: (slopes, row) for name, row in (FIRST_ROW | {"shown": BOOST}).items()}
            places |= {
                "log_alphas": (more, chain.LOG_ALPHA),
                "covariances": (more, chain.COVARIANCE),
            }
            for name, values in found.items():
                wanted = None if name == "shown" else found["shown"][rows]
                unpack_into(values[rows], *places[name], wanted)

        map_blocks(work, len(table), size=256)
        return Gradients(value, found.pop("shown"), found)

    def refit(
        self,
        targets: Sequence[Target],
        loss: Loss,
        adam: Adam,
        ties: Mapping[str, Tie] | None = None,
    ) -> Refitted:
        ties = ties or {}
        check_fit(self.cloud, [target.view for target in targets], adam, ties)
        start = self.cloud.replace(**{name: tie.table[tie.indices] for name, tie in ties.items()})
        # With neighbours in one block, a step skips the blocks that its view does not show.
        order = np.arange(len(start))
        if len(start) and len(targets) >= _LEAST_WORTH_ORDERING:
            order = morton_order(np.nan_to_num(start.positions, posinf=0, neginf=0))
        rates = {
            name: np.asarray(rate)[order] if np.ndim(rate) and name not in ties else rate
            for name, rate in adam.rates.items()
        }
        moving = CpuScene(start[order])
        table, sums = moving._projector.table(), moving._no_sums()
        ordered = {name: Tie(tie.table, tie.indices[order]) for name, tie in ties.items()}
        descent, losses = Descent(start, table, replace(adam, rates=rates), ordered), []
        with task("refitting", len(targets)) as advance:
            for step, target in enumerate(targets):
                losses.append(moving._slopes(target, loss, sums))
                descent.step(camera_of(target.view, start), sums, step / len(targets))
                advance(1)
        back = np.argsort(order)
        fitted = {
            name: unpack(table, FIRST_ROW[name], getattr(start, name).shape)[back] for name in rates
        }
        tables = {name: tie.table for name, tie in ties.items()} | descent.tables()
        return Refitted(with_fitted(start, fitted), tables, np.array(losses))


def _frame(projected: Projected, size: tuple[int, int], background: Floats) -> NDArray[np.uint8]:
    frame = allocate(size[::-1], np.uint32)

    def work(tile: Tile) -> None:
        pixels.to_rgba(
            projected.paint(tile).state, background, np.empty(16, np.uint32), frame[tile]
        )

    list(thread_map(work, tiles_of(size)))
    return frame.view(np.uint8).reshape(*frame.shape, 4)


@contextmanager
def _wanted(target: Target) -> Iterator[Callable[[Tile], Floats]]:
    """Gives a function for the state that each tile ought to have."""
    if target.keep and (kept := _kept.get(target)):
        yield lambda tile: kept[tile.rows.start, tile.columns.start]
        return
    shows, made = target.shows, {}
    if not isinstance(shows, Picture | CpuScene):
        shows = shows.draw(target.view)
    if isinstance(shows, Picture) and shows.color.shape != (*target.view.size[::-1], 3):
        raise UsageError("a target's picture must be as large as its view")
    with (
        nullcontext(shows) if isinstance(shows, Picture) else shows.projected(target.view) as source
    ):

        def state_of(tile: Tile) -> Floats:
            if isinstance(source, Picture):
                state = pixels.state_of(source, tile)
            else:
                state = source.paint(tile).state
            if target.keep:
                made[tile.rows.start, tile.columns.start] = state.copy()
            return state

        yield state_of
    if target.keep:
        _kept[target] = made
