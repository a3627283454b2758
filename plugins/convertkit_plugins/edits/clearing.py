"""`--remove-floaters` takes what spoils an orbit, unless the cameras need it.

Training paints the sky, distant trees and the edges of the photos with loose splats that look just
like floaters. So in a capture a splat's shape and company only make it a suspect.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.model import Model, stand_in
from convertkit.model.temporal import motion_layout
from convertkit.plugin import Context
from convertkit.rendering import Scene, View, Viewpoints, drawing_seconds
from convertkit.runtime import packed, task
from convertkit_plugins.edits import mending
from convertkit_plugins.edits.floaters import Floats, Mask, floaters
from convertkit_plugins.edits.marks import is_marking, unmarked
from convertkit_plugins.edits.selection import choose

Errors = NDArray[np.float64]

_ALLOWED_ERROR = 10 ** (-55 / 10)
"""At strength 1, removal alone leaves the cameras' pictures 55 dB from what they were. If those
were 35 dB from the photos, that costs 0.04 dB."""
_PHOTOS_ERROR = 10 ** (-30 / 10)
_LOSS_TO_MEND, _LOSS_WHEN_MENDED = 0.6, 0.08
"""The decibels that may be lost against photos of that error, before and after a refit."""
_LEAST_CLEARED, _MOST_HAZE = 0.05, 0.25
"""A refit is slow and changes many splats. It is made only if that clears the first share of the
orbit's pictures, and leaves no more than the second in haze, at strength 1."""
_MOST_MENDED = 2_000_000
"""Splats. A refit holds several copies of the scene in memory."""
_FOR_SPECKS, _TRIES = 0.2, 5
_SIDE = 128
"""Pixels. Floaters are large, so small pictures show them well enough."""
_CAMERAS, _STEPS = (96, 192), (0.01, 0.05, 0.1)
_CHECKED_CAMERAS, _ORBIT_VIEWS = 24, 24
_CHECKED_STEP = 0.02
"""A refit is checked this far from the cameras, as a share of their depth."""
_FARTHEST_BACK = 2.5
"""How far behind the cameras an orbit goes, in depths of what they show."""
_LARGE, _LONG = 5, 8
"""A splat this many times as large, or as long, as the median one is always a suspect."""
_NEEDED, _MESSY = 0.002, 0.02
"""Layers of one colour cover for each other, so that each seems to change nothing. These squared
errors are charged all the same for every pixel that a splat paints, near the cameras and afar."""
_MESS_PER_NEED, _LEAST_MESS = 10, 2e-6


def remove_floaters(splats: Model, strength: float, context: Context) -> Model:
    if (seen := _cameras_that_matter(stand_in(splats), strength, context)) is None:
        return choose(splats, lambda cloud: ~floaters(cloud, strength), context)
    # Frames, tiles and moving splats cannot be refitted one by one.
    if not isinstance(splats, GaussianCloud) or motion_layout(splats.extras):
        return choose(splats, lambda cloud: _Suspects(cloud, seen, strength, context).safe, context)
    suspects = _Suspects(unmarked(splats), seen, strength, context)
    mended = suspects.mended()
    if mended is None or is_marking(context):
        return choose(splats, lambda _: mended.staying if mended else suspects.safe, context)
    message = "splats refitted to paint what the floaters painted"
    context.report.add("info", "remove-floaters", message, mended.changed)
    return mended.cloud


def _cameras_that_matter(
    cloud: GaussianCloud, strength: float, context: Context
) -> Viewpoints | None:
    """None for an object that was cut out, since all that floats around it is junk."""
    if not (cloud.valid() & np.isfinite(cloud.scales).all(1)).any():
        return None
    seen = Viewpoints.of(cloud, context.report)
    if seen.basis == "inferred" and len(seen.views) > len(seen.cameras):
        # Enough junk makes an object look like a capture, but one that has an edge.
        bare = cloud[~floaters(cloud, strength)]
        return seen if Viewpoints.of(bare).cameras else None
    return seen if seen.cameras else None


class _Mended(NamedTuple):
    staying: Mask
    cloud: GaussianCloud
    changed: int


class _Suspects:
    """The splats that may go, in the order in which they do. A mask is of those that stay."""

    def __init__(
        self, cloud: GaussianCloud, seen: Viewpoints, strength: float, context: Context
    ) -> None:
        self._cloud, self._seen, self._strength, self._context = cloud, seen, strength, context
        self._plain = cloud.limited_to_sh_degree(0).replace(extras={})
        self._renderer = context.renderer(drawing_seconds(len(cloud), _SIDE**2, steps=200))
        count = int(np.clip(len(seen.cameras), *_CAMERAS))
        self._cameras = _near_cameras(seen, count, _STEPS, seed=1)
        allowed, small = _ALLOWED_ERROR * strength**2, list(map(_small, self._cameras))
        with task("looking for floaters", 5) as advance:
            scene = self._renderer.load(self._plain)
            need = _effects(scene, small, _NEEDED)
            advance(3)
            mess = _effects(scene, _orbit(seen), _MESSY)
            loose, large = floaters(cloud, strength), _in_the_way(cloud, seen)
            self._suspected = loose | large
            self._rows = _ranked(loose, large, need, mess * strength, allowed)
            self._costs = np.cumsum(need[self._rows], dtype=np.float64)
            self._errors = _errors_from(scene, small[:_CHECKED_CAMERAS])
            advance(1)
            self.safe = self._within(allowed, lambda errors: float(errors.mean()) / allowed)
            """Removal that needs no refit."""
            advance(1)

    def mended(self) -> _Mended | None:
        """A bolder removal than `safe`, if that clears the orbit and a refit makes up for it."""
        if len(self._cloud) > _MOST_MENDED:
            return None
        # A refit mends less of a larger loss, so this grows more slowly than what may be left.
        allowed = _LOSS_TO_MEND * self._strength
        bold = self._within(allowed * _PHOTOS_ERROR, lambda errors: _loss(errors) / allowed)
        before, after = self._haze(self.safe), self._haze(bold)
        if after > min(before - _LEAST_CLEARED / self._strength, _MOST_HAZE * self._strength):
            return None
        count, pixels = len(self._cloud), mending.pixels_for(len(self._cloud))
        renderer = self._context.renderer(
            drawing_seconds(count, pixels, draws=len(self._cameras), steps=mending.STEPS)
        )
        whole = renderer.load(self._cloud)
        cloud, changed = mending.mended(renderer.load(self._cloud[bold]), whole, self._cameras)
        unfitted = _near_cameras(self._seen, _CHECKED_CAMERAS, [_CHECKED_STEP], seed=0)
        errors = _errors_from(whole, [each.sampled(pixels) for each in unfitted])
        loss = _loss(errors(renderer.load(cloud)))
        is_mended = loss <= _LOSS_WHEN_MENDED * self._strength**2
        return _Mended(bold, cloud, changed) if is_mended else None

    def _within(self, budget: float, excess: Callable[[Errors], float]) -> Mask:
        """Without the first suspects, whose costs add up to `budget` or as much less as it takes.

        The costs were measured one splat at a time, so their sum is checked by drawing. `excess`
        is the factor by which the pictures' errors are too large.
        """
        finite: Mask = np.asarray(np.isfinite(packed(self._cloud.positions)).all(1))
        for _ in range(_TRIES):
            staying, going = finite.copy(), self._costs <= budget
            staying[self._rows[going]] = False
            factor = excess(self._errors(self._load(staying)))
            if factor <= 1:
                return staying
            budget = 0.8 * self._costs[going].max(initial=0) / factor
        return finite

    def _haze(self, staying: Mask) -> float:
        """The share of the orbit's pictures that the suspects among these splats paint."""
        views = _orbit(self._seen)
        shown = self._load(staying).weigh(views).shown
        return float(shown[self._suspected[staying]].sum()) / _pixels(views)

    def _load(self, staying: Mask) -> Scene:
        return self._renderer.load(self._plain[staying])


def _ranked(
    loose: Mask, large: Mask, need: Floats, mess: Floats, allowed: float
) -> NDArray[np.intp]:
    """The splats that may go: specks that cost next to nothing, then the most mess for the cost."""
    specks = np.flatnonzero(loose)
    specks = specks[np.argsort(need[specks], kind="stable")]
    specks = specks[np.cumsum(need[specks], dtype=np.float64) <= _FOR_SPECKS * allowed]
    # Thousands of slight splats would use up the budget, and clear nothing that one can see.
    mess = mess - _LEAST_MESS
    messy = np.setdiff1d(np.flatnonzero((loose | large) & (mess > _MESS_PER_NEED * need)), specks)
    return np.concatenate([specks, messy[np.argsort(need[messy] / mess[messy], kind="stable")]])


def _near_cameras(seen: Viewpoints, count: int, steps: Sequence[float], seed: int) -> list[View]:
    """People stand a step away from the cameras too. Each camera gets each of the steps in turn."""
    depth_of = dict(zip(seen.views, seen.depths, strict=True))
    alone = replace(seen, views=seen.cameras, depths=tuple(depth_of[v] for v in seen.cameras))
    moved = [alone.nearby(count, step, seed + n) for n, step in enumerate(steps)]
    return [moved[sum(divmod(n, len(seen.cameras))) % len(steps)][n] for n in range(count)]


def _orbit(seen: Viewpoints) -> list[View]:
    """From where people go in a viewer and no camera stood: farther back, and off to the sides."""
    views, backs = seen.nearby(_ORBIT_VIEWS, 0.4), np.linspace(0.3, _FARTHEST_BACK, _ORBIT_VIEWS)
    backs *= np.resize(seen.depths, _ORBIT_VIEWS)
    return [
        _small(replace(view, eye=view.eye - back * view.rotation[2]))
        for view, back in zip(views, backs, strict=True)
    ]


def _small(view: View) -> View:
    # With the usual blur, every fine splat would cover a whole pixel of so small a picture.
    return replace(view.fitted_into((_SIDE, _SIDE)), blur=0.1)


def _effects(scene: Scene, views: Sequence[View], per_pixel: float) -> Floats:
    """(N,): the mean squared change to these views without each splat."""
    weights = scene.weigh(views)
    return np.asarray((weights.removal / 3 + per_pixel * weights.shown) / _pixels(views))


def _pixels(views: Sequence[View]) -> int:
    return sum(each.size[0] * each.size[1] for each in views)


def _errors_from(scene: Scene, views: Sequence[View]) -> Callable[[Scene], Errors]:
    """The function that gives another scene's mean squared error in each view."""
    pairs = [(view, scene.draw(view).over()) for view in views]
    return lambda other: np.array([np.square(other.draw(v).over() - p).mean() for v, p in pairs])


def _loss(errors: Errors) -> float:
    """The decibels that these errors would cost against photos, as a mean over the views."""
    return float(10 * np.log10(1 + errors / _PHOTOS_ERROR).mean())


@np.errstate(all="ignore")
def _in_the_way(cloud: GaussianCloud, seen: Viewpoints) -> Mask:
    """The large splats that an orbit passes. A distant sky hides nothing, and would get holes."""
    _, widths, lengths = np.sort(cloud.log_scales, 1).T
    sizes = (widths + lengths) / 2
    large: Mask = sizes > np.nanmedian(sizes) + np.log(_LARGE)
    large |= lengths > np.nanmedian(lengths) + np.log(_LONG)
    places, gaps = cloud.positions[large] + np.array(cloud.origin), np.inf
    for camera in seen.cameras[: _CAMERAS[0]]:
        gaps = np.minimum(gaps, np.linalg.norm(places - camera.eye, axis=1))
    large[large] = gaps < _FARTHEST_BACK * np.median(seen.depths)
    return large
