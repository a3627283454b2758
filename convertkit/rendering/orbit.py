"""Where the camera of a picture, a video or a page stands, as far as the user has not said."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from convertkit.model import CloudSequence, GaussianCloud
from convertkit.plugin import Options
from convertkit.rendering.around import room_view
from convertkit.rendering.framing import Framing
from convertkit.rendering.inference.candidates import Candidates, Vectors, unit
from convertkit.rendering.inference.composition import Composition
from convertkit.rendering.inference.track import STEP, Track, lay_track
from convertkit.rendering.inference.upright import vertical_of_cameras, vertical_of_surfaces
from convertkit.rendering.options import VIEW, Vector
from convertkit.rendering.survey import Survey
from convertkit.rendering.view import View
from convertkit.rendering.viewpoints import FEWEST_TRAINED, Viewpoints, viewpoints_of
from convertkit.report import Report

_FITTED_AZIMUTHS = 24
_MOST_CAMERAS = 96
_LEVEL = math.cos(math.radians(2))
"""A scene that seems to lean by less is left as it is, since the estimate is no better."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Orbit:
    """An object is framed whole. A capture is shown from where it was photographed, upright."""

    framing: Framing
    """Its `up` is the exact vertical."""
    size: tuple[int, int]
    start: Mapping[str, Any]
    """The first view, as a value for each of `options.VIEW`. `distance` is None where the subject
    is to fit the picture, and `vertical` where that is the scene's up axis."""
    is_inside: bool = False
    """Whether the first view stands in a room that has nothing around it."""
    _track: Track | None = None

    @classmethod
    def of(
        cls,
        scene: GaussianCloud | CloudSequence,
        size: tuple[int, int],
        options: Options,
        report: Report | None = None,
        *,
        enter: bool = True,
    ) -> Orbit:
        """`options` include `options.VIEW`. Those that the user gave are kept.

        Without `enter`, a room that has nothing around it is framed from outside.
        """
        given = {each.name: options[each.name] for each in VIEW if options.given(each.name)}
        survey = Survey(scene)
        start: dict[str, Any] = {each.name: each.default for each in VIEW}
        start |= {"target": survey.framing.center} | given
        plain = cls(
            framing=_stood_up(survey.framing, start.get("vertical")), size=size, start=start
        )
        if "target" in given and "distance" in given:
            return plain
        seen = viewpoints_of(survey, notes := Report(), for_framing=True)
        if report and (seen.cameras or notes.notes[1:]):  # That an object is framed is no news.
            report.absorb(notes)
        if survey.inside and (not seen.capture or not enter):
            enter = enter and "target" not in given and "distance" not in given
            room = room_view(plain.framing, survey.inside[0].eye) if enter else None
            return replace(plain, start=start | room | given, is_inside=True) if room else plain
        if not seen.cameras or not survey.sketch or _is_thinned_object(survey, seen):
            return plain
        vertical = start.get("vertical") or _vertical(survey, seen)
        start |= {"vertical": vertical}
        plain = replace(plain, framing=_stood_up(survey.framing, vertical), start=start)
        if survey.stands_alone and survey.likely is None:
            return plain
        return plain._on_track(survey, seen, given)

    def view(self) -> View:
        """The first view."""
        return self._view(self.start["azimuth"], self.start["elevation"], self.start["distance"])

    def film(self, times: Iterable[float], revolutions: float | None = None) -> Iterator[View]:
        """The views at `times` in 0…1 of a loop that starts at the first view.

        By default the camera goes round once. Where only some sides were photographed, it swings
        from one end of those to the other and back.
        """
        first, track = self.start["azimuth"], self._track
        sweep = 360 * (1 if revolutions is None else revolutions)
        if track is None:
            passed = first + np.linspace(0, np.clip(sweep, -360, 360), _FITTED_AZIMUTHS + 1)
            aim = {name: self.start[name] for name in ("elevation", "fov", "target")}
            distance = self.start["distance"] or self.framing.fitting_distance(
                self.size, passed, **aim
            )
            return (self._view(first + sweep * time, aim["elevation"], distance) for time in times)
        azimuths = (first + sweep * time for time in times)
        if revolutions is None and not track.is_closed:
            middle = (track.azimuths[0] + track.azimuths[-1]) / 2
            offset = (first - middle + 180) % 360 - 180
            swing = max(track.azimuths[-1] - middle, abs(offset), STEP / 2)
            phase = math.asin(offset / swing)
            azimuths = (middle + swing * math.sin(phase + math.tau * time) for time in times)
        return (self._view(azimuth, *track.at(azimuth)) for azimuth in azimuths)

    def _view(self, azimuth: float, elevation: float, distance: float | None) -> View:
        aim = {name: self.start[name] for name in ("fov", "target")}
        return self.framing.view(
            self.size, azimuth=azimuth, elevation=elevation, distance=distance, **aim
        )

    def _on_track(self, survey: Survey, seen: Viewpoints, given: Mapping[str, Any]) -> Orbit:
        sketch = survey.sketch
        assert sketch
        cameras = Candidates.of_views(sketch, seen.cameras[:_MOST_CAMERAS])
        down = math.tan(math.radians(self.start["fov"]) / 2)
        slopes = down * self.size[0] / self.size[1], down
        composition = Composition.of(sketch, cameras, np.array(self.framing.up), slopes)
        target = sketch.inward(given["target"]) if "target" in given else composition.subject()
        fixed = {"elevation": given["elevation"]} if "elevation" in given else {}
        if "distance" in given:
            fixed["distance"] = given["distance"] / sketch.radius
        track = lay_track(composition, target, fixed)
        track = replace(track, distances=track.distances * sketch.radius)
        azimuth = given.get("azimuth", float(track.azimuths[track.best] + 180) % 360 - 180)
        elevation, distance = track.at(azimuth)
        chosen = {"azimuth": azimuth, "elevation": elevation, "distance": distance}
        start = {**self.start, **chosen, "target": sketch.outward(target), **given}
        return replace(self, start=start, _track=track)


def _is_thinned_object(survey: Survey, seen: Viewpoints) -> bool:
    """What is left of a capture that was thinned to its subject is best shown whole."""
    if seen.capture or len(survey.cloud) >= FEWEST_TRAINED or survey.likely is None:
        return False
    return survey.has_edge(survey.likely)


def _vertical(survey: Survey, seen: Viewpoints) -> Vector | None:
    """None if the scene's up axis will do."""
    space, axis = survey.cloud.space, np.array(survey.framing.up)
    if space.place:
        return None
    if seen.basis == "inferred":
        assert survey.sketch
        vertical = vertical_of_surfaces(survey.cloud, survey.sketch, axis)
    else:
        vertical = vertical_of_cameras(np.array([each.rotation for each in seen.cameras]))
    overruled = space.up and vertical @ axis < math.sqrt(0.5)
    return (
        None if overruled or vertical @ axis > _LEVEL or not vertical.any() else _rounded(vertical)
    )


def _rounded(vertical: Vectors) -> Vector:
    """To as many digits as the report gives, so that its flags repeat the view."""
    x, y, z = vertical.round(2).tolist()
    return x, y, z


def _stood_up(framing: Framing, vertical: Vector | None) -> Framing:
    return framing if vertical is None else replace(framing, up=tuple(unit(vertical).tolist()))
