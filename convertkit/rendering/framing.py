"""Places cameras round the subject of a scene, so that all of it is in the picture."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.errors import UnsupportedError
from convertkit.maths import quaternions
from convertkit.model import CloudSequence, GaussianCloud, up_axis
from convertkit.model.cloud.validity import refuse_if_none_valid
from convertkit.rendering.options import AXES, ELEVATION, FOV, Vector
from convertkit.rendering.subject import find_subject
from convertkit.rendering.view import View, direction

_SAMPLED_SPLATS = 32_768
_SAMPLED_FRAMES = 5
_KEPT_POINTS = 8192
_FILL = 0.88
"""The share of the picture's width or height that the subject fills. The page uses it too."""
_STANDARD_NEAR = 0.2
_STEEPEST = 89.999


@dataclass(frozen=True, kw_only=True, eq=False)
class Framing:
    """Where a scene's subject is, in the scene's own coordinates (positions plus origin)."""

    center: NDArray[np.float64]
    """(3,)"""
    radius: float
    """Of a sphere about `center` that holds the subject; above 0."""
    up: Vector
    points: NDArray[np.float64]
    """(M, 3): the centres of a sample of the subject's splats."""
    margin: float
    """How far a typical splat shows beyond its centre."""
    outline: NDArray[np.float64]
    """(K, 3): the subject's outermost points, at most 98. A view that shows these shows it all."""

    @classmethod
    def of(cls, scene: GaussianCloud | CloudSequence, up: str | None = None) -> Framing:
        """One framing serves a whole sequence. `up` is a key of `AXES`, or the scene's own."""
        points, axes = (
            np.concatenate(each) for each in zip(*map(_sample, _stills(scene)), strict=True)
        )
        if len(points) == 0:
            for still in _stills(scene):
                refuse_if_none_valid(still.valid())
            raise UnsupportedError("the scene has no splats to show")
        subject = find_subject(points, axes)
        points, outline = points[subject.indices], subject.outline
        margin = 3 * float(np.median(np.linalg.norm(axes[subject.indices], axis=1)))
        center = (outline.min(0) + outline.max(0)) / 2
        reach = float(np.linalg.norm(outline - center, axis=1).max())
        margin = margin if reach + margin > 0 else 1.0
        return cls(
            center=center,
            radius=reach + margin,
            up=AXES[up or up_axis(scene)],
            points=points[:: -(-len(points) // _KEPT_POINTS)],
            margin=margin,
            outline=outline,
        )

    @property
    def near(self) -> float:
        """The trainers' near plane, brought closer where it would cut into a small scene."""
        return min(_STANDARD_NEAR, self.radius / 10)

    def view(
        self,
        size: tuple[int, int],
        *,
        azimuth: float = 0,
        elevation: float = ELEVATION.default,
        fov: float = FOV.default,
        distance: float | None = None,
        target: ArrayLike | None = None,
    ) -> View:
        """The view from a point on an orbit, by default just far enough away to show the subject.

        Angles are in degrees, and `fov` is the vertical field of view.
        """
        target = self.center if target is None else np.asarray(target, np.float64)
        if distance is None:
            distance = self.fitting_distance(size, [azimuth], elevation, fov, target)
        # Stopping just short of the pole lets the azimuth still decide how the picture is turned.
        back = direction(self.up, azimuth, max(-_STEEPEST, min(elevation, _STEEPEST)))
        eye = target + distance * back
        return View.looking_at(eye, target, up=self.up, size=size, fov=fov, near=self.near)

    def fitting_distance(
        self,
        size: tuple[int, int],
        azimuths: Iterable[float],
        elevation: float,
        fov: float,
        target: ArrayLike | None = None,
    ) -> float:
        """The least distance from `target` at which the subject fits from every azimuth."""
        offsets = self.outline - (self.center if target is None else np.asarray(target))

        def needed(azimuth: float) -> float:
            view = self.view(size, azimuth=azimuth, elevation=elevation, fov=fov, distance=1)
            seen = offsets @ view.rotation.T
            slopes = _FILL * np.divide(view.principal, view.focal)
            depths = ((np.abs(seen[:, :2]) + self.margin) / slopes).max(1)
            return float((np.maximum(depths, self.radius / 2) - seen[:, 2]).max())

        return max(self.radius, *map(needed, azimuths))


def _stills(scene: GaussianCloud | CloudSequence) -> Iterable[GaussianCloud]:
    if isinstance(scene, GaussianCloud):
        return [scene]
    indices = np.linspace(0, len(scene) - 1, min(len(scene), _SAMPLED_FRAMES))
    return (scene[round(index)] for index in indices)


@np.errstate(all="ignore")
def _sample(cloud: GaussianCloud) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The centres (M, 3) and longest axes (M, 3) of some of the splats that show."""
    cloud = cloud.limited_to_sh_degree(0)
    if len(cloud) > _SAMPLED_SPLATS:
        # Steps of the golden ratio sample evenly, even if the file's order repeats in a pattern.
        steps = np.arange(_SAMPLED_SPLATS) * 0.6180339887498949 % 1
        cloud = cloud[np.sort((steps * len(cloud)).astype(np.int64))]
    sizes = cloud.scales.max(1).astype(np.float64)
    shown = cloud.valid() & np.isfinite(sizes)
    if (solid := shown & (cloud.alphas > 0.05)).any():
        shown = solid
    cloud, sizes = cloud[shown], sizes[shown]
    turns = quaternions.to_matrices(cloud.rotations)
    longest = turns[np.arange(len(cloud)), :, cloud.log_scales.argmax(1)]
    return cloud.positions + np.array(cloud.origin), longest * sizes[:, None]
