"""Turns a capture's cameras into views, and checks that they belong to the scene."""

import math
from dataclasses import dataclass

import numpy as np

from convertkit.model.stations import Poses
from convertkit.rendering.inference.candidates import PIXELS_PER_WIDTH, Candidates
from convertkit.rendering.inference.sketch import GOLDEN, Sketch
from convertkit.rendering.view import View

LONGEST_SIDE = 1600
"""Trainers shrink larger photos to this, or further."""
_SHORTEST_LIMIT = 640
_SPARE_RESOLUTION = 1.6
_CHECKED = 192
_LEAST_SHOWN = 0.7
_MOST_BLUR, _MOST_HOLES = 0.3, 0.1
_PIXELS_PER_WIDTH = (0.3, 24)
"""The range allows for photos that were shrunk for training, and for a decimated scene."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A capture's views, and what an even sample of them shows of a sketch."""

    views: list[View]
    """In such an order that the first few are spread along the whole capture."""
    seen: Candidates
    """Of the first views."""

    @classmethod
    def of(cls, captures: list[Poses], sketch: Sketch) -> "Trial":
        views = [view for each in captures for view in views_of(each)]
        views = [views[index] for index in spread_order(len(views))]
        return cls(views, Candidates.of_views(sketch, views[:_CHECKED]))

    @property
    def share_shown(self) -> float:
        return float(self.seen.shown.any(0).mean())

    def misfit(self, stands_alone: bool) -> str | None:
        """Why the scene cannot have been trained from these cameras, if so."""
        seen = self.seen[self.seen.shown.any(1)]
        if self.share_shown < _LEAST_SHOWN:
            return f"they show only {self.share_shown:.0%} of the scene"
        if not _PIXELS_PER_WIDTH[0] < self._pixels_per_width() < _PIXELS_PER_WIDTH[1]:
            return "they are at another scale than the scene"
        if np.median(seen.blur) > _MOST_BLUR or np.mean(seen.agreement) < -0.01:
            return "they see the scene from behind, or through haze"
        if np.median(self.seen.holes) > _MOST_HOLES and not stands_alone:
            return "they look past the scene"
        return None

    def sized(self) -> list[View]:
        """The views, with no more pixels than the scene has detail for."""
        needed = _SPARE_RESOLUTION * PIXELS_PER_WIDTH / self._pixels_per_width()

        def limited(view: View) -> View:
            side = round(min(max(needed * max(view.size), _SHORTEST_LIMIT), LONGEST_SIDE))
            return view if max(view.size) <= side else view.fitted_into((side, side))

        return list(map(limited, self.views))

    def _pixels_per_width(self) -> float:
        focals = [math.sqrt(math.prod(view.focal)) for view in self.views[: len(self.seen)]]
        return float(np.median((self.seen.angles * focals)[self.seen.shown.any(1)]))


def views_of(poses: Poses) -> list[View]:
    return [
        View(
            rotation=rotation,
            eye=eye,
            size=(round(width), round(height)),
            focal=(fx, fy),
            principal=(cx, cy),
        )
        for rotation, eye, (width, height, fx, fy, cx, cy) in zip(
            poses.rotations, poses.eyes, poses.lenses.tolist(), strict=True
        )
    ]


def spread_order(count: int) -> list[int]:
    """0 to `count`, in such an order that the first few, however many, are spread evenly."""
    return list(np.argsort(np.argsort((0.5 + np.arange(count) * GOLDEN) % 1)).tolist())
