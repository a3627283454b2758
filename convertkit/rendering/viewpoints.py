"""The one answer to "where is this scene seen from?"."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

import numpy as np

from convertkit.errors import UsageError
from convertkit.model import CloudSequence, GaussianCloud
from convertkit.model.stations import Poses
from convertkit.rendering.around import outside_views, sphere_views
from convertkit.rendering.framing import Framing
from convertkit.rendering.inference import search
from convertkit.rendering.inference.candidates import Candidates, level_rotations
from convertkit.rendering.inference.captures import Trial, inferred_views, views_of
from convertkit.rendering.survey import Survey
from convertkit.rendering.view import View
from convertkit.report import Report

Basis = Literal["given", "found", "inferred", "all-round"]

_FEWEST_JUDGES, _MOST_JUDGES, _JUDGED_PIXELS = 6, 16, 6_000_000
FEWEST_TRAINED = 20_000
"""Training leaves more splats than this. A smaller scene was thinned, so its splats no longer tell
how closely it is looked at, and it is safer to keep all of it."""
_STEP = 0.1
_JUDGES_STEP = 0.05
"""From a real camera. A longer step may end in a bush or a wall, where nobody stands."""
_JUDGES_TURNS, _JUDGES_DRAWS = (0, 15, -15, 30), 3
_BLINDED = 0.25
"""A judge that shows only this share of what a place beside it shows stands in haze or a wall."""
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
    cameras: tuple[View, ...]
    """The real or inferred cameras: `views` without those that were added from all round."""
    judges: tuple[View, ...]
    """The few views by which `compare` and the searches for a size or a PSNR judge the scene.
    They stand a step away from the cameras, as held-out photos do."""
    capture: str = ""
    """The name of the file or folder that the cameras came from."""

    @classmethod
    def of(cls, scene: GaussianCloud | CloudSequence, report: Report | None = None) -> Viewpoints:
        """From the scene's cameras, else inferred. `report` is told which.

        Inference takes a second or two, so ask once, and before any splats are removed.
        """
        return viewpoints_of(Survey(scene), report or Report())

    def nearby(self, count: int, step: float = _STEP, seed: int = 1) -> list[View]:
        """`count` views, each moved at random by about `step` of its depth, and turned a little.

        A scene that is fitted to these holds up a step away from the cameras. Seed 0 is the
        judges', so fit to any other.
        """
        return _moved(self.views, self.depths, count, step, np.random.default_rng(seed))

    def describe(self) -> str:
        """For example, "the cameras of cameras.json, found beside the scene"."""
        return {
            "given": f"the cameras of {self.capture}",
            "found": f"the cameras of {self.capture}, found beside the scene",
            "inferred": "cameras inferred from the scene (--seen-from gives the real ones)",
            "all-round": "all round, as an object that was cut out",
        }[self.basis]


def standard_views(cloud: GaussianCloud, framing: Framing) -> list[View]:
    """The views by which scenes are compared: `Viewpoints.judges`, for a framing of your own."""
    return list(viewpoints_of(Survey(cloud, framing), Report()).judges)


def viewpoints_of(survey: Survey, report: Report, *, for_framing: bool = False) -> Viewpoints:
    """Framing needs only the clearest of the inferred cameras, but those of a thinned scene too."""
    answer = _from_cameras(survey, report)
    if not answer and (for_framing or len(survey.cloud) >= FEWEST_TRAINED):
        answer = _inferred(survey, survey.likely if for_framing else survey.retraced)
    answer = answer or _all_round(survey)
    report.add("info", "seen_from", f"seen from {answer.describe()}")
    capture = {"capture": answer.capture} if answer.capture else {}
    report.details["seen_from"] = {"basis": answer.basis, **capture}
    return answer


def _from_cameras(survey: Survey, report: Report) -> Viewpoints | None:
    if not (stations := survey.cloud.space.seen_from):
        return None
    if all(lead.given for lead in stations.leads):
        return _given([each for lead in stations.leads for each in lead.captures()], survey, report)
    # Merged scenes are judged as a whole, each with its next likeliest capture.
    for captures in zip(*(lead.captures() for lead in stations.leads), strict=False):
        if not survey.sketch:
            return None
        trial, name = Trial.of(captures, survey.sketch), _names(captures)
        # Cameras in other coordinates may well look at the scene, but not as its own do.
        if not (misfit := trial.misfit(survey.stands_alone) or trial.outdone_by(survey.likely)):
            return _answer("found", trial.sized(), trial.seen, survey, name, survey.stands_alone)
        report.add("info", "seen_from", f"the cameras of {name} were not used, since {misfit}")
    return None


def _given(captures: Sequence[Poses], survey: Survey, report: Report) -> Viewpoints:
    # Inputs that were merged bring the same cameras, unless their own edits moved them.
    captures = list({each.eyes.tobytes(): each for each in captures}.values())
    name = _names(captures)
    if not survey.sketch:
        return _answer("given", views_of(captures), None, survey, name)
    trial = Trial.of(captures, survey.sketch)
    if trial.seen.share_shown < _NOTHING:
        raise UsageError(
            f"--seen-from {name}: these cameras do not show the scene. "
            "They must be in the coordinates that the scene has when it is read"
        )
    if misfit := trial.misfit(survey.stands_alone):
        message = f"the cameras of {name} do not seem to be the scene's own, since {misfit}"
        report.add("warning", "seen_from", message)
    return _answer("given", trial.sized(), trial.seen, survey, name)


def _inferred(survey: Survey, cameras: Candidates | None) -> Viewpoints | None:
    if cameras is None or survey.likely is None or not survey.sketch:
        return None
    around = survey.stands_alone or survey.has_edge(survey.likely)
    return _answer("inferred", inferred_views(cameras, survey.sketch), cameras, survey, "", around)


def _all_round(survey: Survey) -> Viewpoints:
    views = _mixed(sphere_views(survey.framing, search.COUNT), survey.inside)
    outside = [outside_views(survey.framing, turn) for turn in _JUDGES_TURNS]
    return Viewpoints(
        basis="all-round",
        views=tuple(views),
        depths=tuple(_depth_of_subject(each, survey.framing) for each in views),
        cameras=(),
        judges=(*_in_the_open(outside, survey), *survey.inside),
    )


def _answer(
    basis: Basis,
    cameras: list[View],
    seen: Candidates | None,
    survey: Survey,
    capture: str,
    around: bool = False,
) -> Viewpoints:
    """`seen` is what the first of `cameras` show. `around` adds views from all round, for a scene
    that people can turn about in a viewer."""
    depths = np.array([_depth_of_subject(each, survey.framing) for each in cameras])
    if seen is not None and survey.sketch and (useful := np.flatnonzero(seen.shown.any(1))).size:
        known = seen.depths[useful] * survey.sketch.radius
        depths[:], depths[useful] = np.median(known), known
    near = min(_TRAINERS_NEAR, float(np.median(depths)) / 8)
    cameras = [replace(each, near=near) for each in cameras]
    depth_of = dict(zip(cameras, depths.tolist(), strict=True))
    added = (search.COUNT if survey.stands_alone else search.COUNT // 4) if around else 0
    views = _mixed(cameras, sphere_views(survey.framing, added))
    affordable = _JUDGED_PIXELS // max(math.prod(each.size) for each in cameras)
    count = min(max(affordable, _FEWEST_JUDGES), _MOST_JUDGES)
    step, rng = _JUDGES_STEP if capture else _STEP, np.random.default_rng(0)
    draws = [_moved(cameras, depths, count, step, rng) for _ in range(_JUDGES_DRAWS)]
    return Viewpoints(
        basis=basis,
        views=tuple(views),
        depths=tuple(depth_of.get(v) or _depth_of_subject(v, survey.framing) for v in views),
        cameras=tuple(cameras),
        judges=tuple(_in_the_open(draws, survey)),
        capture=capture,
    )


def _in_the_open(choices: Sequence[list[View]], survey: Survey) -> list[View]:
    """The first list of judges, with one from a later list in the place of each that is blinded.

    A splat just before the lens fills the picture, and its error alone would decide the figure.
    """
    if not survey.sketch:
        return choices[0]
    shown = np.array([Candidates.of_views(survey.sketch, each).shown.sum(1) for each in choices])
    firsts = (shown >= _BLINDED * shown.max(0)).argmax(0)
    return [choices[first][index] for index, first in enumerate(firsts)]


def _moved(
    views: Sequence[View],
    depths: Iterable[float],
    count: int,
    step: float,
    rng: np.random.Generator,
) -> list[View]:
    moved = []
    for view, depth in islice(cycle(zip(views, depths, strict=True)), count):
        shift, sway = rng.normal(0, step * depth / math.sqrt(3), (2, 3))
        forward = depth * view.rotation[2] + sway - shift
        rotation = level_rotations(forward[None], -view.rotation[1])[0]
        moved.append(replace(view, eye=view.eye + shift, rotation=rotation))
    return moved


def _depth_of_subject(view: View, framing: Framing) -> float:
    return max(float(np.linalg.norm(view.eye - framing.center)), framing.radius / 2)


def _names(captures: Sequence[Poses]) -> str:
    return " and ".join(dict.fromkeys(each.name for each in captures))


def _mixed(first: list[View], second: list[View]) -> list[View]:
    """Both, each spread evenly through the result."""
    places = [(n + 0.5) / len(part) for part in (first, second) for n in range(len(part))]
    both = first + second
    return [both[index] for index in np.argsort(places, kind="stable")]
