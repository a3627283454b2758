"""Decides what `--remove-floaters` takes: what spoils an orbit, unless the cameras need it.

Training paints the sky, distant trees and the edges of the photos with loose splats that look just
like floaters. So in a capture a splat's shape and company only make it a suspect.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.model import Model, stand_in
from convertkit.plugin import Context
from convertkit.rendering import Renderer, Scene, View, Viewpoints, drawing_seconds
from convertkit.runtime import packed, task
from convertkit_plugins.edits.floaters import Floats, Mask, floaters

_ALLOWED_ERROR = 10 ** (-55 / 10)
"""At strength 1, the cameras' pictures stay 55 dB from what they were. If those were 35 dB from
the photos, that costs 0.04 dB."""
_FOR_SPECKS = 0.2
_SIDE = 128
"""Pixels. Floaters are large, so small pictures show them well enough."""
_CAMERAS, _STEP = (96, 192), 0.12
_CHECKED_CAMERAS, _ORBIT_VIEWS = 24, 24
_FARTHEST_BACK = 2.5
"""How far behind the cameras an orbit goes, in depths of what they show."""
_LARGE = 6
"""A splat this many times the size of the median one is a suspect, whatever its company."""
_CONTRAST = 0.002
"""Layers of one colour cover for each other, so that each seems free to remove. This is the
squared error that is charged for every pixel that a splat paints, all the same."""


def clearing(splats: Model, strength: float, context: Context) -> Callable[[GaussianCloud], Mask]:
    """The function that says which splats stay, for each cloud of `splats`."""
    if (seen := _cameras_that_matter(stand_in(splats), strength, context)) is None:
        return lambda cloud: ~floaters(cloud, strength)

    def staying(cloud: GaussianCloud) -> Mask:
        seconds = drawing_seconds(len(cloud), _SIDE**2, draws=50, steps=100)
        return ~_needless(cloud, seen, strength, context.renderer(seconds))

    return staying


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


def _needless(cloud: GaussianCloud, seen: Viewpoints, strength: float, renderer: Renderer) -> Mask:
    plain = cloud.limited_to_sh_degree(0).replace(extras={})
    cameras = [_small(each) for each in _near_cameras(seen)]
    with task("looking for floaters", 5) as advance:
        scene = renderer.load(plain)
        need = _effects(scene, cameras)
        advance(3)
        mess = _effects(scene, _orbit(seen))
        allowed = _ALLOWED_ERROR * strength**2
        suspects = _ranked(floaters(cloud, strength), _in_the_way(cloud, seen), need, mess, allowed)
        advance(1)

        # The costs were measured one splat at a time, so what they add up to is checked by drawing.
        costs = np.cumsum(need[suspects], dtype=np.float64)
        cameras = cameras[:_CHECKED_CAMERAS]
        pictures = [scene.draw(each).over() for each in cameras]
        for budget in (allowed, allowed / 2, allowed / 4, allowed / 16, 0):
            removed: Mask = ~np.asarray(np.isfinite(packed(cloud.positions)).all(1))
            removed[suspects[costs <= budget]] = True
            if _error(renderer.load(plain[~removed]), cameras, pictures) <= allowed:
                break
        advance(1)
    return removed


def _ranked(
    loose: Mask, large: Mask, need: Floats, mess: Floats, allowed: float
) -> NDArray[np.intp]:
    """The splats that may go: specks that cost next to nothing, then the most mess for the cost."""
    specks = np.flatnonzero(loose)
    specks = specks[np.argsort(need[specks], kind="stable")]
    specks = specks[np.cumsum(need[specks], dtype=np.float64) <= _FOR_SPECKS * allowed]
    messy = np.setdiff1d(np.flatnonzero((loose | large) & (mess >= 2 * need)), specks)
    ratios = need[messy] / np.maximum(mess[messy], 1e-30)
    return np.concatenate([specks, messy[np.argsort(ratios, kind="stable")]])


def _near_cameras(seen: Viewpoints) -> list[View]:
    """People stand a step away from the real cameras too. Inferred ones are scattered already."""
    if seen.basis == "inferred":
        return list(seen.cameras)
    depth_of = dict(zip(seen.views, seen.depths, strict=True))
    alone = replace(seen, views=seen.cameras, depths=tuple(depth_of[v] for v in seen.cameras))
    return alone.nearby(int(np.clip(len(seen.cameras), *_CAMERAS)), _STEP)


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


def _effects(scene: Scene, views: Sequence[View]) -> Floats:
    """(N,): the mean squared change to these views without each splat."""
    weights = scene.weigh(views)
    pixels = sum(each.size[0] * each.size[1] for each in views)
    return np.asarray((weights.removal / 3 + _CONTRAST * weights.shown) / pixels)


def _error(scene: Scene, views: Sequence[View], pictures: Sequence[Floats]) -> float:
    pairs = zip(views, pictures, strict=True)
    return fmean(float(np.square(scene.draw(view).over() - old).mean()) for view, old in pairs)


@np.errstate(all="ignore")
def _in_the_way(cloud: GaussianCloud, seen: Viewpoints) -> Mask:
    """The large splats that an orbit passes. A distant sky hides nothing, and would get holes."""
    sizes = np.sort(cloud.log_scales, 1)[:, 1:].mean(1)
    large: Mask = sizes > np.nanmedian(sizes) + np.log(_LARGE)
    places, gaps = cloud.positions[large] + np.array(cloud.origin), np.inf
    for camera in seen.cameras[: _CAMERAS[0]]:
        gaps = np.minimum(gaps, np.linalg.norm(places - camera.eye, axis=1))
    large[large] = gaps < _FARTHEST_BACK * np.median(seen.depths)
    return large
