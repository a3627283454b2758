"""The one answer to "where is this scene seen from?"."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Literal, TypeVar

import numpy as np

from convertkit.errors import UsageError
from convertkit.model import CloudSequence, GaussianCloud, up_axis
from convertkit.model.stations import Poses
from convertkit.rendering.around import inside_views, outside_views, sphere_views
from convertkit.rendering.framing import Framing
from convertkit.rendering.inference import search
from convertkit.rendering.inference.candidates import (
    PIXELS_PER_WIDTH,
    SLOPES,
    Candidates,
    level_rotations,
)
from convertkit.rendering.inference.captures import LONGEST_SIDE, Trial, views_of
from convertkit.rendering.inference.sketch import Sketch
from convertkit.rendering.view import View
from convertkit.report import Report

Basis = Literal["given", "found", "inferred", "all-round"]
Item = TypeVar("Item")

_FEWEST_TRAINED = 2000
"""A scene with fewer splats says too little of any cameras."""
_SHORTEST_SIDE = 384
_MOST_JUDGES, _FEWEST_JUDGES, _JUDGED_PIXELS = 16, 6, 6_000_000
_EMPTY_AROUND = 0.25
_HAZE = 0.05
"""Seen whole, an object that was cut out has room around it, and little of it is a blur."""
_ONE_SIDED = 0.15
"""The length of the mean bearing above which a scene was photographed from one side."""
_EDGE = 0.2
"""A scene has an edge if its views, taken from twice as far, have this share of holes."""
_NOTHING = 0.01
_TRAINERS_NEAR = 0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class Viewpoints:
    """Where a scene is seen from, in its own coordinates (positions plus origin)."""

    basis: Basis
    """The cameras were "given" by the user, "found" beside the scene or "inferred" from it; or it
    is an object that was cut out, and is seen from "all-round"."""
    views: tuple[View, ...]
    """The first few, however many, are a fair sample of them all."""
    depths: tuple[float, ...]
    """For each view, the typical depth of what it shows."""
    judges: tuple[View, ...]
    """The few views by which `compare` and the searches for a size or a PSNR judge the scene."""
    stands_alone: bool
    """Whether the scene has no surroundings, so that nothing spoils a look from outside."""
    capture: str = ""
    """The name of the file or folder that the cameras came from."""

    @classmethod
    def of(cls, scene: GaussianCloud | CloudSequence, report: Report | None = None) -> Viewpoints:
        """From the scene's cameras, else inferred. `report` is told which.

        Inference takes about a second, so ask once, and before any splats are removed.
        """
        return Survey(scene, report).viewpoints()

    def nearby(self, count: int, step: float = 0.1, seed: int = 0) -> list[View]:
        """`count` views, each moved at random by about `step` of its depth, and turned a little.

        A scene that is fitted to these holds up a step away from the cameras.
        """
        rng, moved = np.random.default_rng(seed), []
        for view, depth in islice(cycle(zip(self.views, self.depths, strict=True)), count):
            shift, sway = rng.normal(0, step * depth / math.sqrt(3), (2, 3))
            forward = depth * view.rotation[2] + sway - shift
            rotation = level_rotations(forward[None], -view.rotation[1])[0]
            moved.append(replace(view, eye=view.eye + shift, rotation=rotation))
        return moved

    def describe(self) -> str:
        """For example, "the cameras of cameras.json, found beside the scene"."""
        return {
            "given": f"the cameras of {self.capture}",
            "found": f"the cameras of {self.capture}, found beside the scene",
            "inferred": "cameras inferred from the scene (--seen-from gives the real ones)",
            "all-round": "all round, as an object that was cut out",
        }[self.basis]


def standard_views(cloud: GaussianCloud, framing: Framing) -> list[View]:
    """The views by which scenes are compared: `Viewpoints.judges`, for a subject of your choice."""
    return list(Survey(cloud, framing=framing).viewpoints().judges)


class Survey:
    """Looks a scene over once. Of a clip, only the framing takes in more than the first frame."""

    def __init__(
        self,
        scene: GaussianCloud | CloudSequence,
        report: Report | None = None,
        framing: Framing | None = None,
    ) -> None:
        self.cloud = scene if isinstance(scene, GaussianCloud) else scene[0]
        self.framing = framing or Framing.of(scene, up_axis(self.cloud))
        self._report = Report() if report is None else report

    @cached_property
    def sketch(self) -> Sketch | None:
        return Sketch.of(self.cloud)

    @cached_property
    def stands_alone(self) -> bool:
        if len(self.cloud) < _FEWEST_TRAINED or not (sketch := self.sketch):
            return True
        outside = Candidates.of_views(sketch, sphere_views(self.framing, 16))
        empty = float(outside.holes.mean())
        return bool(empty > _EMPTY_AROUND and outside.blur.mean() <= _HAZE * (1 - empty))

    @cached_property
    def inside(self) -> list[View]:
        """Views outward, if the scene is a room that stands alone."""
        return inside_views(self.cloud, self.framing) if self.stands_alone else []

    def viewpoints(self) -> Viewpoints:
        answer = self._from_cameras() or self._inferred() or self._all_round()
        self._report.add("info", "seen_from", f"seen from {answer.describe()}")
        capture = {"capture": answer.capture} if answer.capture else {}
        self._report.details["seen_from"] = {"basis": answer.basis, **capture}
        return answer

    def _from_cameras(self) -> Viewpoints | None:
        if not (stations := self.cloud.space.seen_from):
            return None
        if all(lead.given for lead in stations.leads):
            return self._given([each for lead in stations.leads for each in lead.captures()])
        if not (sketch := self.sketch):
            return None
        # Merged scenes are judged as a whole, so each offers only its likeliest capture at a time.
        for captures in zip(*(lead.captures() for lead in stations.leads), strict=False):
            trial = Trial.of(list(captures), sketch)
            if not (misfit := trial.misfit(self.stands_alone)):
                return self._answer(
                    "found", trial.sized(), trial.seen, _names(captures), around=self.stands_alone
                )
            message = f"the cameras of {_names(captures)} were not used, since {misfit}"
            self._report.add("info", "seen_from", message)
        return None

    def _given(self, captures: list[Poses]) -> Viewpoints:
        # Inputs that were merged bring the same cameras, unless their own edits moved them.
        captures = list({each.eyes.tobytes(): each for each in captures}.values())
        name = _names(captures)
        if not self.sketch:
            return self._answer("given", [v for c in captures for v in views_of(c)], None, name)
        trial = Trial.of(captures, self.sketch)
        if trial.share_shown < _NOTHING:
            raise UsageError(
                f"--seen-from {name}: these cameras do not show the scene. "
                "They must be in the coordinates that the scene has when it is read"
            )
        if misfit := trial.misfit(self.stands_alone):
            message = f"the scene was hardly trained from the cameras of {name}, since {misfit}"
            self._report.add("warning", "seen_from", message)
        return self._answer("given", trial.sized(), trial.seen, name)

    def _inferred(self) -> Viewpoints | None:
        if len(self.cloud) < _FEWEST_TRAINED or not (sketch := self.sketch):
            return None
        one_sided = np.linalg.norm(sketch.bearings.mean(0)) > _ONE_SIDED
        if self.stands_alone and not one_sided and not self.inside:
            return None
        indoors = sketch.inward(self.inside[0].eye) if self.inside else None
        seen = search.likely_views(sketch, self.framing.up, indoors)
        backed_off = seen.eyes - seen.forwards * seen.depths[:, None]
        wider = Candidates.at(sketch, backed_off[:16], seen.forwards[:16], self.framing.up)
        has_edge = bool(np.median(wider.holes) > _EDGE)
        if has_edge and self.stands_alone and not self.inside:
            return None
        across, down = SLOPES
        width = 2 * across * PIXELS_PER_WIDTH / float(np.median(seen.angles))
        width = round(min(max(width, _SHORTEST_SIDE), LONGEST_SIDE))
        size, focal = (width, round(width * down / across)), width / (2 * across)
        views = [
            View(
                rotation=rotation,
                eye=eye,
                size=size,
                focal=(focal, focal),
                principal=(size[0] / 2, size[1] / 2),
            )
            for rotation, eye in zip(seen.rotations, sketch.outward(seen.eyes), strict=True)
        ]
        return self._answer("inferred", views, seen, around=has_edge or self.stands_alone)

    def _all_round(self) -> Viewpoints:
        views = _mixed(sphere_views(self.framing, search.COUNT), self.inside)
        return Viewpoints(
            basis="all-round",
            views=tuple(views),
            depths=tuple(map(self._depth_of_subject, views)),
            judges=(*outside_views(self.framing), *self.inside),
            stands_alone=True,
        )

    def _answer(
        self,
        basis: Basis,
        views: list[View],
        seen: Candidates | None,
        capture: str = "",
        *,
        around: bool = False,
    ) -> Viewpoints:
        """`seen` is what the first of `views` show. `around` adds views from all round."""
        depths = list(map(self._depth_of_subject, views))
        if seen is not None and self.sketch:
            useful = seen.shown.any(1)
            known = seen.depths * self.sketch.radius
            depths = [float(np.median(known[useful]))] * len(views)
            depths[: len(seen)] = np.where(useful, known, depths[0]).tolist()
        near = min(_TRAINERS_NEAR, float(np.median(depths)) / 8)
        pairs = [
            (replace(view, near=near), depth) for view, depth in zip(views, depths, strict=True)
        ]
        affordable = _JUDGED_PIXELS // max(math.prod(each.size) for each in views)
        judges = pairs[: min(max(affordable, _FEWEST_JUDGES), _MOST_JUDGES)]
        if around:  # People turn such a scene round in a viewer.
            others = sphere_views(self.framing, len(pairs) // 3)
            pairs = _mixed(pairs, [(each, self._depth_of_subject(each)) for each in others])
        return Viewpoints(
            basis=basis,
            views=tuple(view for view, _ in pairs),
            depths=tuple(depth for _, depth in pairs),
            judges=tuple(view for view, _ in judges),
            stands_alone=self.stands_alone,
            capture=capture,
        )

    def _depth_of_subject(self, view: View) -> float:
        return max(float(np.linalg.norm(view.eye - self.framing.center)), self.framing.radius / 2)


def _names(captures: Sequence[Poses]) -> str:
    return " and ".join(dict.fromkeys(each.name for each in captures))


def _mixed(first: list[Item], second: list[Item]) -> list[Item]:
    """Both, each spread evenly through the result."""
    places = [(n + 0.5) / len(part) for part in (first, second) for n in range(len(part))]
    both = first + second
    return [both[index] for index in np.argsort(places, kind="stable")]
