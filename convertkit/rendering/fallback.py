"""Carries on with the CPU when a renderer's device fails.

Scenes never change and no call leaves state behind, so a call that failed is simply made again.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering.fitting import FIELDS, Adam, Gradients, Loss, Refitted, Tie
from convertkit.rendering.options import BLACK, Color
from convertkit.rendering.rasterizer import CPU
from convertkit.rendering.renderer import DeviceError, Picture, Renderer, Scene, Target, Weights
from convertkit.rendering.view import View

Result = TypeVar("Result")


def with_fallback(renderer: Renderer, note: Callable[[str], None]) -> Renderer:
    """A renderer that goes over to the CPU at its first `DeviceError`, and tells `note` once."""
    return _Guarded(renderer, note)


class _Guarded:
    def __init__(self, renderer: Renderer, note: Callable[[str], None]) -> None:
        self.current, self._note, self._lock = renderer, note, Lock()

    @property
    def device(self) -> str:
        return self.current.device

    def load(self, cloud: GaussianCloud) -> Scene:
        return _GuardedScene(cloud, self)

    def give_up(self, error: DeviceError) -> None:
        with self._lock:
            if self.current is not CPU:
                self._note(f"{self.device} failed ({error}), so the CPU took over")
                self.current = CPU


class _GuardedScene(Scene):
    def __init__(self, cloud: GaussianCloud, guard: _Guarded) -> None:
        self.cloud, self._guard, self._lock = cloud, guard, Lock()
        self._loaded: tuple[Renderer, Scene] | None = None
        self._targets: WeakKeyDictionary[Target, Target] = WeakKeyDictionary()

    def _on(self, renderer: Renderer) -> Scene:
        with self._lock:
            if self._loaded is None or self._loaded[0] is not renderer:
                self._loaded = renderer, renderer.load(self.cloud)
            return self._loaded[1]

    def _call(self, work: Callable[[Scene, Callable[[Any], Any]], Result]) -> Result:
        """`work` gets the loaded scene, and a function that gives a target for the same device."""

        def attempt(renderer: Renderer) -> Result:
            return work(self._on(renderer), lambda aim: _unwrapped(aim, renderer))

        try:
            return attempt(self._guard.current)
        except DeviceError as error:
            self._guard.give_up(error)
        return attempt(CPU)

    def draw(self, view: View, *, depth: bool = False) -> Picture:
        return self._call(lambda scene, _: scene.draw(view, depth=depth))

    def frames(
        self, views: Iterable[View], background: Color = BLACK
    ) -> Iterator[NDArray[np.uint8]]:
        rest, owed = iter(views), deque[View]()

        def taken() -> Iterator[View]:
            for view in rest:
                owed.append(view)
                yield view

        try:
            for frame in self._on(self._guard.current).frames(taken(), background):
                owed.popleft()
                yield frame
        except DeviceError as error:
            self._guard.give_up(error)
            yield from self._on(CPU).frames(owed, background)
            yield from self._on(CPU).frames(rest, background)

    def weigh(self, views: Sequence[View | Target], *, coverage: float = 0) -> Weights:
        return self._call(lambda scene, own: scene.weigh([*map(own, views)], coverage=coverage))

    def gradients(self, target: Target, loss: Loss, of: Collection[str] = FIELDS) -> Gradients:
        return self._call(lambda scene, own: scene.gradients(own(target), loss, of))

    def refit(
        self,
        targets: Sequence[Target],
        loss: Loss,
        adam: Adam,
        ties: Mapping[str, Tie] | None = None,
    ) -> Refitted:
        return self._call(lambda scene, own: scene.refit([*map(own, targets)], loss, adam, ties))

    def standing_for(self, target: Target, renderer: Renderer) -> Target:
        """The same object each time, and for as long as `target` lives, so that it can be kept."""
        scene, known = self._on(renderer), self._targets.get(target)
        if known is None or known.shows is not scene:
            known = self._targets[target] = replace(target, shows=scene)
        return known


def _unwrapped(aim: View | Target, renderer: Renderer) -> View | Target:
    if isinstance(aim, Target) and isinstance(aim.shows, _GuardedScene):
        return aim.shows.standing_for(aim, renderer)
    return aim
