"""The views in which a piece of a scene is weighed and refitted, in its stage's units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.shapes import Floats
from convertkit.detail.decimation.stage import Stage
from convertkit.model import GaussianCloud, up_axis
from convertkit.rendering import View, Viewpoints
from convertkit.rendering.options import AXES

Doubles: TypeAlias = NDArray[np.float64]

# Steps of the R2 sequence, any run of which covers a square, and so a sphere, evenly.
_R2_STEPS = np.array([0.7548776662, 0.5698402910])
_GOLDEN = 0.6180339887
_LOWEST = -0.65
"""The sine of the lowest elevation from which people look at a scene."""
_CUT_EVERY, _CUT_SOFTNESS = 4, 0.2
"""The second is the depth over which splats fade in behind a cut."""
_ZOOM = 0.3
"""The size of a pixel varies from view to view, by up to this in its logarithm."""
_MARGIN, _REACH = 0.1, 2

_MOST_CAMERAS, _WITNESSES = 4096, 128
_MOST_FROM_CAMERAS = 0.75
"""The other views are from all round, since nothing keeps people to where the cameras were."""
_ATTENDED = 8
"""A camera says how a place is looked at up to this many times the depth of its subject."""
_STEP = 0.06
_BACKING = (0, 0, 1, 0, 2.5)
"""How far views are moved back from the cameras, in turn. Like `_STEP`, as shares of depth."""
_WIDER = 0.1
"""People see past the edges of the photos, so views reach this share farther on each side."""


class Outlook(NamedTuple):
    """From where a scene is looked at. Without cameras, from all round, but seldom from beneath."""

    up: Doubles
    cameras: Sequence[View] = ()
    """With their eyes measured from the scene's origin."""
    depths: Sequence[float] = ()

    @classmethod
    def of(cls, cloud: GaussianCloud, viewpoints: Viewpoints | None = None) -> Self:
        up = np.array(AXES[up_axis(cloud)], np.float64)
        if viewpoints is None:
            return cls(up)
        depth_of = dict(zip(viewpoints.views, viewpoints.depths, strict=True))
        cameras = viewpoints.cameras[:_MOST_CAMERAS]
        return cls(
            up,
            [replace(each, eye=each.eye - cloud.origin) for each in cameras],
            [depth_of[each] for each in cameras],
        )


class Shots:
    """Views of some bodies: mostly from the cameras that look at them, if there are any.

    The rest are in parallel projection, which stands for any great distance.
    """

    def __init__(self, outlook: Outlook, stage: Stage, bodies: Floats, seed: int) -> None:
        self._outlook, self._stage, self._rng = outlook, stage, np.random.default_rng(seed)
        self._points = bodies[:: len(bodies) // 1000 + 1, :3].astype(np.float64)
        self._interest, self._rays, share = np.empty(0), np.empty((0, 3)), 0.0
        if outlook.cameras:
            self._interest, self._rays, share = self._attention()
        self.from_cameras = min(2 * share, 1) * _MOST_FROM_CAMERAS
        """The share of the views."""

    def views(self, count: int, pixel: float, blur: float) -> list[View]:
        """Pixels are about `pixel` wide at the bodies. Any run of the views is a fair sample."""
        is_near = np.diff(np.floor(np.arange(count + 1) * self.from_cameras + 0.5)) > 0
        near, far = iter(self._chosen(is_near.sum())), iter(self._forwards((~is_near).sum()))
        # With enough views, some start inside the subject, so that a room is seen from within too.
        cuts = count >= 2 * _CUT_EVERY and not self.from_cameras
        views = []
        for number, from_camera in enumerate(is_near):
            side = pixel * math.exp(self._rng.uniform(-_ZOOM, _ZOOM))
            if from_camera:
                view = self._by_camera(next(near), _BACKING[number % len(_BACKING)], side)
            else:
                view = self._parallel(next(far), side, cuts and number % _CUT_EVERY == 1)
            views.append(replace(view, blur=blur))
        return views

    def bearings(self) -> Doubles:
        """(N, 3): a sample of the directions in which the bodies are looked at."""
        near = round(_WITNESSES * self.from_cameras)
        rays = self._rays[self._rng.integers(0, max(len(self._rays), 1), near)]
        return np.vstack([rays, self._forwards(_WITNESSES - near)])

    def _attention(self) -> tuple[Doubles, Doubles, float]:
        """How much each camera shows of the bodies, the rays to them, and the share that shows."""
        cameras, radius = self._outlook.cameras, self._stage.radius
        depths = np.array(self._outlook.depths)[:, None] / radius
        eyes = (np.array([each.eye for each in cameras]) - self._stage.center) / radius
        rays = self._points[:: len(self._points) // _WITNESSES + 1] - eyes[:, None]
        seen = rays @ np.array([each.rotation.T for each in cameras])
        low, high = np.array([_frame(each) for each in cameras]).transpose(1, 0, 2)[:, :, None]
        flat, ahead = seen[..., :2], seen[..., 2:]
        shown = ((flat > low * ahead) & (flat < high * ahead)).all(2)
        shown &= ahead[..., 0] < _ATTENDED * depths
        interest = (shown / np.maximum(ahead[..., 0], depths / 2)).sum(1)
        rays = rays[shown]
        return interest, rays / np.linalg.norm(rays, axis=1)[:, None], float(shown.any(0).mean())

    def _chosen(self, count: int) -> list[int]:
        """Cameras, each as often as it shows the bodies well."""
        if not count:
            return []
        lots = (np.arange(count) * _GOLDEN + self._rng.random()) % 1
        sums = self._interest.cumsum()
        return list(sums.searchsorted(lots * sums[-1], "right"))

    def _by_camera(self, number: int, backing: float, pixel: float) -> View:
        """The part of a camera's picture that shows the bodies, from a step away."""
        camera, radius = self._outlook.cameras[number], float(self._stage.radius)
        step = self._rng.normal(0, _STEP / math.sqrt(3), 3) - backing * camera.rotation[2]
        eye = (camera.eye + step * self._outlook.depths[number] - self._stage.center) / radius
        seen, (low, high) = (self._points - eye) @ camera.rotation.T, _frame(camera)
        seen = seen[((seen[:, :2] > low * seen[:, 2:]) & (seen[:, :2] < high * seen[:, 2:])).all(1)]
        if not len(seen):
            return self._parallel(camera.rotation[2], pixel, cut=False)
        depth, places = np.sort(seen[:, 2])[len(seen) // 2], seen[:, :2] / seen[:, 2:]
        low = np.maximum(low, places.min(0) - _MARGIN / depth)
        high = np.minimum(high, places.max(0) + _MARGIN / depth)
        focal = min(min(depth, 2 * _REACH / math.sqrt(np.prod(high - low))) / pixel, *camera.focal)
        return View(
            rotation=camera.rotation,
            eye=eye,
            size=_size((high - low) * focal),
            focal=(focal, focal),
            principal=(-low[0] * focal, -low[1] * focal),
            near=camera.near / radius,
        )

    def _forwards(self, count: int) -> Doubles:
        """(count, 3): directions of view, spread evenly."""
        order = (np.arange(count) * _R2_STEPS[0] % 1).argsort().argsort()
        heights = _LOWEST + (1 - _LOWEST) * (order + 0.5) / max(count, 1)
        turns, across = math.tau * (order * _GOLDEN + self._rng.random()), np.sqrt(1 - heights**2)
        backs = np.stack([across * np.cos(turns), across * np.sin(turns), heights], 1)
        return np.asarray(-backs @ self._axes(self._outlook.up))

    def _axes(self, third: Doubles) -> Doubles:
        """A rotation with this last row, at a random roll."""
        x, y, z = third
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        first = cross @ self._rng.normal(size=3)
        first /= math.sqrt(first @ first)
        return np.array([first, cross @ first, third])

    def _parallel(self, forward: Doubles, pixel: float, cut: bool) -> View:
        rotation = self._axes(forward)
        seen, strays = np.sort(rotation @ self._points.T), len(self._points) // 500
        low = np.maximum(seen[:, strays], -_REACH) - _MARGIN
        high = np.minimum(seen[:, -1 - strays], _REACH) + _MARGIN
        low[2] = -2 * _REACH
        if cut:
            low[2] = seen[2, int(seen.shape[1] * self._rng.uniform(0.2, 0.7))] - _CUT_SOFTNESS / 2
        return View(
            rotation=rotation,
            eye=low @ rotation,
            size=_size((high - low)[:2] / pixel),
            focal=(1 / pixel, 1 / pixel),
            principal=(0.5, 0.5),
            near=0,
            lens="ortho",
            fade=_CUT_SOFTNESS,
        )


def _frame(camera: View) -> tuple[Doubles, Doubles]:
    """The least and the greatest x and y that a view from this camera shows at a depth of 1."""
    size, low = np.divide(camera.size, camera.focal), -np.divide(camera.principal, camera.focal)
    return low - _WIDER * size, low + (1 + _WIDER) * size


def _size(pixels: Doubles) -> tuple[int, int]:
    width, height = (4 * max(1, int(each / 4) + 1) for each in pixels)
    return width, height
