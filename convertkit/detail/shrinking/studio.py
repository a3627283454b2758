"""Pictures of a whole scene, toward which a smaller one is refitted."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.shrinking.meter import Meter
from convertkit.detail.shrinking.sight import Floats, Sight
from convertkit.model import GaussianCloud
from convertkit.rendering import (
    FIELDS,
    Adam,
    Loss,
    Refitted,
    Renderer,
    Scene,
    Target,
    Tie,
    View,
    Viewpoints,
    drawing_seconds,
)
from convertkit.runtime import packed

_FULL_SCENE = 150_000
"""Splats. A smaller scene gets fewer steps and pictures, so that a small job stays a quick one."""
_LEAST_PACE = 0.05
_PICTURES, _FEWEST_PICTURES = 320, 24
_CHECKS = 6
_FEWEST_LOOKS, _MOST_LOOKS = 48, 128
_LOOKING_STEP = 0.1
"""Splats are weighed from this far off the cameras, since people see past the photos' edges."""
_UNSEEN, _UNSEEN_IF_INFERRED = 0.01, 0.03
"""As for `Sight.of`. Inferred cameras miss more of what people will look at."""
_PIXELS_PER_SPLAT, _FEWEST_PIXELS, _MOST_PIXELS = 1 / 3, 128**2, 160_000
_STEPS_FROM_REAL, _STEPS_FROM_GUESSED = (0.02, 0.02, 0.02, 0.05, 0.15), (0.1, 0.1, 0.2)
"""How far pictures are taken from the cameras, in turn, as shares of their depth.

A trained scene is truest at its own cameras. Farther off it has flaws that are not worth bytes, so
few pictures are taken there: enough for the result to hold up a step away.
"""
_ZOOMS = (1, 2, 1.4, 1, 2.4)
_USUAL_STEPS = 2500

_LOSS = Loss(l1=1, l2=10, holes=2, spills=1)
_RATES = {
    "log_scales": 0.02,
    "rotations": 0.004,
    "opacity_logits": 0.05,
    "sh_dc": 0.01,
    "sh_rest": 0.001,
}
_MOVING = 0.03
"""The rate of a typical splat's position, as a share of its width."""
_UNSLOWED = 60
"""The percentile of stiffness up to which values move at the full rate."""
_USUAL_ERROR, _BOLDEST = 0.01, 2.2
"""The rates are for this root mean square error, and grow with the error up to that factor."""
_SETTLING_STEPS = 40
"""Adam's first steps are long and noisy, so a refit of fewer steps than this takes shorter ones."""
_WIDEST_LOGIT = 7
_THINNEST = 1e-3
"""As a share of a splat's length."""


class Studio:
    """Holds pictures of `cloud`, whose splats are valid, from around the places where it is seen.

    No picture is taken from a camera's own place, so the cameras remain fair judges of the result.
    `effort` multiplies the number of steps of every refit; at 0 there are none.
    """

    def __init__(
        self, cloud: GaussianCloud, viewpoints: Viewpoints, renderer: Renderer, effort: float = 1
    ) -> None:
        self.cloud, self.renderer, self.effort = cloud, renderer, effort
        self._pace = _pace(len(cloud))
        count = max(round(_PICTURES * self._pace * min(effort, 1) ** 0.5), _FEWEST_PICTURES)
        views = [view.sampled(_pixels(len(cloud))) for view in _around(viewpoints, count + _CHECKS)]
        whole = renderer.load(cloud)
        self._targets = [Target(view, whole, keep=True) for view in views[_CHECKS:]]
        self._checks = views[:_CHECKS]
        self._wanted = cache(lambda view: whole.draw(view).over())
        looks = min(max(len(viewpoints.views), _FEWEST_LOOKS), _MOST_LOOKS, count)
        wider = _zoomed(viewpoints.nearby(looks, _LOOKING_STEP, seed=100), viewpoints)
        self._looks = [view.sampled(_pixels(len(cloud))) for view in wider]
        self._unseen = _UNSEEN_IF_INFERRED if viewpoints.basis == "inferred" else _UNSEEN
        self._sights: list[tuple[GaussianCloud, Sight]] = []
        self._steps_taken, self.meter = 0, Meter()

    @staticmethod
    def seconds(splats: int, effort: float = 1) -> float:
        """What to give `Context.renderer` for the shrinking of a scene of so many splats."""
        steps = round(_USUAL_STEPS * _pace(splats) * effort)
        return drawing_seconds(splats // 4, _pixels(splats), draws=0, steps=steps)

    def look(self, cloud: GaussianCloud) -> Sight:
        """What the views see of each splat of `cloud`. The last two answers are remembered."""
        for known, sight in self._sights:
            if known is cloud:
                return sight
        sight = Sight.of(self.renderer.load(cloud), self._looks, self._unseen)
        self._sights = [*self._sights[-1:], (cloud, sight)]
        self.meter.add(self.work(len(cloud), looks=1))
        return sight

    def work(self, splats: int, steps: float = 0, looks: int = 0) -> float:
        """The meter's units for some steps of `refit`, and calls of `look`, on so many splats."""
        passes = self._step_count(steps) + looks * len(self._looks)
        return drawing_seconds(splats, _pixels(len(self.cloud)), draws=0, steps=passes)

    @contextmanager
    def sketching(self) -> Iterator[None]:
        """Meanwhile `refit` takes no steps."""
        effort, self.effort = self.effort, 0
        try:
            yield
        finally:
            self.effort = effort

    def _step_count(self, usual: float) -> int:
        return round(usual * self._pace * self.effort)

    def refit(
        self,
        cloud: GaussianCloud,
        sight: Sight,
        steps: int,
        *,
        frozen: Collection[str] = (),
        ties: Mapping[str, Tie] | None = None,
        boldness: float = 1,
        decay: float = 0.1,
    ) -> Refitted:
        """`cloud`, adjusted to look like the whole scene. Fields that are `frozen` keep their bits.

        `sight` is of these splats, or of them before small changes. `steps` is the number for a
        large scene at the usual effort. `boldness` multiplies the rates, which otherwise suit the
        error that there is to mend.
        """
        ties, free = ties or {}, [name for name in FIELDS if name not in frozen]
        if ties:
            cloud = cloud.replace(**{name: tie.table[tie.indices] for name, tie in ties.items()})
        unchanged = Refitted(cloud, {name: tie.table for name, tie in ties.items()}, np.empty(0))
        if not (count := self._step_count(steps)):
            return unchanged
        scene, first = self.renderer.load(_movable(cloud, free)), self._steps_taken
        self._steps_taken += count
        targets = [self._targets[(first + n) % len(self._targets)] for n in range(count)]
        before = self._errors(scene)
        boldness *= min(math.sqrt(np.median(before)) / _USUAL_ERROR, _BOLDEST)
        boldness *= min(math.sqrt(count / _SETTLING_STEPS), 1)
        usual = _rates(scene.cloud, sight, ties)
        rates = {name: usual[name] * boldness for name in free if getattr(cloud, name).size}
        with self.meter.following(self.work(len(cloud), steps)):
            fitted = scene.refit(targets, _LOSS, Adam(rates=rates, decay=decay), ties)
        # Gradients know nothing of the order of drawing, so a refit can do harm.
        after = self._errors(self.renderer.load(fitted.cloud))
        return fitted if np.log(after / before).mean() < 0 else unchanged

    def _errors(self, scene: Scene) -> NDArray[np.float64]:
        """The mean squared error in each of a few pictures that no refit is shown."""
        gaps = (scene.draw(view).over() - self._wanted(view) for view in self._checks)
        return np.array([np.square(gap).mean(dtype=np.float64) + 1e-14 for gap in gaps])


def _around(viewpoints: Viewpoints, count: int) -> list[View]:
    steps = _STEPS_FROM_REAL if viewpoints.capture else _STEPS_FROM_GUESSED
    moved = [viewpoints.nearby(count, step, seed) for seed, step in enumerate(steps, 1)]
    # Each time round the cameras starts at the next step, so that every camera gets them all.
    cameras = len(viewpoints.views)
    views = [moved[(n % cameras + n // cameras) % len(steps)][n] for n in range(count)]
    return _zoomed(views, viewpoints)


def _zoomed(views: list[View], viewpoints: Viewpoints) -> list[View]:
    """Views from all round take in the whole of an object, but people look closer too."""
    if viewpoints.basis != "all-round":
        return views
    return [
        replace(view, focal=(view.focal[0] * zoom, view.focal[1] * zoom))
        for view, zoom in zip(views, cycle(_ZOOMS))
    ]


def _pace(splats: int) -> float:
    return min(max((splats / _FULL_SCENE) ** 0.6, _LEAST_PACE), 1)


def _pixels(splats: int) -> int:
    return int(min(max(splats * _PIXELS_PER_SPLAT, _FEWEST_PIXELS), _MOST_PIXELS))


def _movable(cloud: GaussianCloud, free: Collection[str]) -> GaussianCloud:
    """The same to look at, with no free value so extreme that steps of the usual size are lost."""
    changes = {}
    if "rotations" in free:
        lengths = np.linalg.norm(cloud.rotations.astype(np.float64), axis=1, keepdims=True)
        changes["rotations"] = cloud.rotations / lengths
    if "log_scales" in free:
        least = np.maximum(cloud.log_scales.max(1, keepdims=True) + math.log(_THINNEST), -40)
        changes["log_scales"] = np.maximum(cloud.log_scales, least)
    if "opacity_logits" in free:
        changes["opacity_logits"] = cloud.opacity_logits.clip(-_WIDEST_LOGIT, _WIDEST_LOGIT)
        if cloud.linear_alphas is not None and (cloud.linear_alphas > 1).any():
            changes["linear_alphas"] = cloud.linear_alphas
    return cloud.replace(**changes)


def _rates(cloud: GaussianCloud, sight: Sight, ties: Mapping[str, Tie]) -> dict[str, Floats]:
    """By field. Adam's steps ignore how much a value shows, so the stiffest ones are slowed."""
    stiffness, moving = sight.stiffness(cloud), _moving_rates(cloud)
    shown = {
        "positions": stiffness.position * moving**2,
        "log_scales": stiffness.log_scales.max(0),
        "rotations": stiffness.turns.max(0),
        "opacity_logits": sight.removal,
        "sh_dc": sight.tint,
        "sh_rest": sight.tint,
    }
    rates = {}
    for name, usual in (_RATES | {"positions": moving}).items():
        each = shown[name].astype(np.float64) + 1e-100
        if tie := ties.get(name):
            each = np.bincount(tie.indices, each, len(tie.table)) + 1e-100
        slowing = np.sqrt(np.minimum(np.percentile(each, _UNSLOWED) / each, 1))
        rates[name] = (usual * slowing).astype(np.float32)
    return rates


def _moving_rates(cloud: GaussianCloud) -> Floats:
    """(N,): a wide splat moves faster than a narrow one, but not in proportion."""
    widths = np.sort(packed(cloud.log_scales), 1)[:, 1].clip(-40, 40)
    typical = np.median(widths)
    return np.asarray(_MOVING * np.exp((np.maximum(widths, typical - 1.2) + typical) / 2))
