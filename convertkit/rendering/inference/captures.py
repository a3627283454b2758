"""Turns real or inferred cameras into views, and checks that real ones belong to the scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from convertkit.model.stations import Poses
from convertkit.rendering.inference.candidates import PIXELS_PER_WIDTH, SLOPES, Candidates
from convertkit.rendering.inference.sketch import GOLDEN, Sketch
from convertkit.rendering.view import View

_LONGEST_SIDE = 1600
"""Trainers shrink larger photos to this, or further."""
_SHORTEST_LIMIT, _NARROWEST_INFERRED = 640, 384
_SPARE_RESOLUTION = 1.6
_CHECKED = 192
_LEAST_SHOWN = 0.7
_MOST_BLUR, _MOST_HOLES = 0.3, 0.1
_LESS_SHOWN, _LESS_CLEAR = 0.1, 2.0
_PIXELS_PER_WIDTH = (0.3, 24)
"""The range allows for photos that were shrunk for training, and for a decimated scene."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A capture's views, and what an even sample of them shows of a sketch."""

    views: list[View]
    seen: Candidates
    """Of the first views."""

    @classmethod
    def of(cls, captures: Sequence[Poses], sketch: Sketch) -> "Trial":
        views = views_of(captures)
        return cls(views, Candidates.of_views(sketch, views[:_CHECKED]))

    def misfit(self, stands_alone: bool) -> str | None:
        """Why the scene cannot have been trained from these cameras, if so."""
        seen = self.seen[self.seen.shown.any(1)]
        # Of a large capture only a sample was tried, and that may well leave much unseen.
        if self.seen.share_shown < _LEAST_SHOWN * min(1, 2 * len(self.seen) / len(self.views)):
            return f"they show only {self.seen.share_shown:.0%} of the scene"
        if not _PIXELS_PER_WIDTH[0] < self._pixels_per_width() < _PIXELS_PER_WIDTH[1]:
            return "they are at another scale than the scene"
        if np.median(seen.blur) > _MOST_BLUR or np.mean(seen.agreement) < -0.01:
            return "they see the scene from behind, or through haze"
        if np.median(self.seen.holes) > _MOST_HOLES and not stands_alone:
            return "they look past the scene"
        return None

    def outdone_by(self, inferred: Candidates | None) -> str | None:
        """Why inferred cameras suit the scene much better than these, if they do."""
        if inferred is None:
            return None
        is_whole = len(self.seen) == len(self.views)
        if is_whole and self.seen.share_shown < inferred.share_shown - _LESS_SHOWN:
            return f"they show only {self.seen.share_shown:.0%} of the scene"
        if np.median(self.seen.clarity()) < np.median(inferred.clarity()) - _LESS_CLEAR:
            return "the scene looks much clearer from elsewhere"
        return None

    def sized(self) -> list[View]:
        """The views, with no more pixels than the scene has detail for."""
        needed = _SPARE_RESOLUTION * PIXELS_PER_WIDTH / self._pixels_per_width()

        def limited(view: View) -> View:
            side = round(min(max(needed * max(view.size), _SHORTEST_LIMIT), _LONGEST_SIDE))
            return view if max(view.size) <= side else view.fitted_into((side, side))

        return list(map(limited, self.views))

    def _pixels_per_width(self) -> float:
        focals = [math.sqrt(math.prod(view.focal)) for view in self.views[: len(self.seen)]]
        return float(np.median((self.seen.angles * focals)[self.seen.shown.any(1)]))


def inferred_views(cameras: Candidates, sketch: Sketch) -> list[View]:
    """At the resolution that makes the splats which they show as wide as training leaves them."""
    across, down = SLOPES
    width = 2 * across * PIXELS_PER_WIDTH / float(np.median(cameras.angles))
    width = round(min(max(width, _NARROWEST_INFERRED), _LONGEST_SIDE))
    size, focal = (width, round(width * down / across)), width / (2 * across)
    middle = size[0] / 2, size[1] / 2
    return [
        View(rotation=rotation, eye=eye, size=size, focal=(focal, focal), principal=middle)
        for rotation, eye in zip(cameras.rotations, sketch.outward(cameras.eyes), strict=True)
    ]


def views_of(captures: Sequence[Poses]) -> list[View]:
    """In such an order that the first few, however many, are spread along the whole capture."""
    views = [
        View(
            rotation=rotation,
            eye=eye,
            size=(round(width), round(height)),
            focal=(fx, fy),
            principal=(cx, cy),
        )
        for poses in captures
        for rotation, eye, (width, height, fx, fy, cx, cy) in zip(
            poses.rotations, poses.eyes, poses.lenses.tolist(), strict=True
        )
    ]
    ranks = np.argsort(np.argsort((0.5 + np.arange(len(views)) * GOLDEN) % 1))
    return [views[rank] for rank in ranks]
