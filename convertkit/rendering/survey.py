"""What kind of scene this is: a capture with its surroundings, an object or a room."""

from functools import cached_property

import numpy as np

from convertkit.model import CloudSequence, GaussianCloud
from convertkit.rendering.around import is_room, outward_views, sphere_views
from convertkit.rendering.framing import Framing
from convertkit.rendering.inference import search
from convertkit.rendering.inference.candidates import Candidates
from convertkit.rendering.inference.sketch import Sketch
from convertkit.rendering.view import View

_FEWEST = 2000
"""A scene with fewer splats says too little of any cameras."""
_EMPTY_AROUND, _HAZE = 0.25, 0.05
"""Seen whole, an object that was cut out has room around it, and little of it is a blur."""
_REMOTE, _BACKDROP = 3.5, 0.05
"""A scene has a backdrop if this share of its splats is this many radii from its middle."""
_ONE_SIDED, _FORWARD_FACING = 0.35, 0.7
"""How far the bearings agree if a scene was photographed mostly, or only, from one side."""
_FLAT = 0.3
_EDGE = 0.2
"""A scene has an edge if its views, taken from twice as far, have this share of holes."""
_FROM_BEHIND = 0.02
_GLANCES = 16


class Survey:
    """Each fact is worked out when it is first needed. A clip is judged by its first frame."""

    def __init__(
        self, scene: GaussianCloud | CloudSequence, framing: Framing | None = None
    ) -> None:
        self.framing = framing or Framing.of(scene)
        self.cloud = scene if isinstance(scene, GaussianCloud) else scene[0]

    @cached_property
    def sketch(self) -> Sketch | None:
        return Sketch.of(self.cloud)

    @cached_property
    def stands_alone(self) -> bool:
        """Whether there are no surroundings, so that nothing spoils a look from outside."""
        if len(self.cloud) < _FEWEST or not self.sketch:
            return True
        if (np.linalg.norm(self.sketch.points, axis=1) > _REMOTE).mean() > _BACKDROP:
            return False
        outside = Candidates.of_views(self.sketch, sphere_views(self.framing, _GLANCES))
        empty = float(outside.holes.mean())
        return bool(empty > _EMPTY_AROUND and outside.blur.mean() <= _HAZE * (1 - empty))

    @cached_property
    def inside(self) -> list[View]:
        """Views outward, if the scene is a room that stands alone."""
        if not (self.sketch and self.stands_alone and (views := outward_views(self.framing))):
            return []
        # A glance rules out most objects, and so spares drawing them.
        glances = Candidates.of_views(self.sketch, views)
        if glances.holes.mean() > _EMPTY_AROUND or glances.agreement.mean() < -_FROM_BEHIND:
            return []
        return views if is_room(self.cloud, self.framing, views) else []

    @cached_property
    def likely(self) -> Candidates | None:
        """The views that look most like the training photos; None for an object."""
        if len(self.cloud) < _FEWEST or not (sketch := self.sketch):
            return None
        if self.inside:
            return search.likely_views(sketch, self.framing.up, sketch.inward(self.inside[0].eye))
        accord = _accord(sketch)
        if self.stands_alone and accord < _ONE_SIDED and not _is_flat(sketch):
            return None
        # A wall or a field from which the haze was removed stands alone too, but has no edge.
        views = search.likely_views(sketch, self.framing.up)
        is_object = self.stands_alone and accord < _FORWARD_FACING and self.has_edge(views)
        return None if is_object else views

    @cached_property
    def retraced(self) -> Candidates | None:
        """`likely`, spread over all the directions from which the harmonics were trained."""
        if self.likely is None or not (sketch := self.sketch):
            return None
        indoors = sketch.inward(self.inside[0].eye) if self.inside else None
        return search.retraced(self.likely, sketch, self.framing.up, indoors)

    def has_edge(self, views: Candidates) -> bool:
        """Whether the scene ends not far beyond what these views show."""
        assert self.sketch
        eyes = views.eyes - views.forwards * views.depths[:, None]
        wider = Candidates.at(
            self.sketch, eyes[:_GLANCES], views.forwards[:_GLANCES], self.framing.up
        )
        return bool(np.median(wider.holes) > _EDGE)


def _accord(sketch: Sketch) -> float:
    """From 0 for bearings that point every way, or are unknown, to 1 for parallel ones."""
    lengths = np.linalg.norm(sketch.bearings, axis=1)
    return float(np.linalg.norm(sketch.bearings.sum(0)) / (lengths.sum() + 1e-9))


def _is_flat(sketch: Sketch) -> bool:
    bulk = sketch.points[np.linalg.norm(sketch.points, axis=1) < 3]
    thinnest, middle, _ = np.linalg.eigvalsh(bulk.T @ bulk)
    return bool(thinnest < _FLAT**2 * middle)
