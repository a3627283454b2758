"""The paths of SuperSplat's editor, of its viewer, and of splat-transform."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct, field

from convertkit.codecs.typed_json import checked
from convertkit.errors import InputError
from convertkit.rendering.films import curves
from convertkit.rendering.films.path import Array, CameraPath, Stance

Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Point = tuple[Number, Number, Number]
Fov = Annotated[float, Meta(gt=0, lt=180)]
Rate = Annotated[float, Meta(ge=1e-3, le=1e4)]

_HALF_TURN = np.array([-1.0, -1.0, 1.0])
"""The engine shows a PLY turned half round z."""
_USUAL_FOV, _USUAL_RATE = 60.0, 30.0


class _Camera(Struct):
    fov: Fov | None = None


class _Pose(Struct):
    position: Point
    target: Point
    frame: Number | None = None
    fov: Fov | None = None
    up: Point | None = None


class _PoseSet(Struct):
    poses: list[_Pose] = []


class _Timeline(Struct, rename="camel"):
    frames: Annotated[float, Meta(ge=1, le=1e12)] = 180
    frame_rate: Rate = _USUAL_RATE
    smoothness: Number = 1
    loop: bool = True


class _Project(Struct, rename="camel"):
    pose_sets: list[_PoseSet] | None = None
    timeline: _Timeline = field(default_factory=_Timeline)
    camera: _Camera = field(default_factory=_Camera)


class _Values(Struct):
    position: list[Number]
    target: list[Number]
    fov: list[Fov] | None = None


class _Keyframes(Struct):
    times: list[Number]
    values: _Values


class _Track(Struct, rename="camel"):
    duration: Annotated[float, Meta(gt=0, le=1e9)]
    keyframes: _Keyframes
    frame_rate: Rate | None = None
    loop_mode: Literal["none", "repeat", "pingpong"] = "none"
    interpolation: Literal["step", "spline"] = "spline"
    smoothness: Number = 0


class _Settings(Struct, rename="camel"):
    anim_tracks: list[_Track] | None = None
    camera: _Camera = field(default_factory=_Camera)


class _FrameList(Struct, rename="camel"):
    frames: list[_Pose]
    frame_rate: Rate = _USUAL_RATE


def of_project(document: Any, name: str) -> CameraPath:
    """The first set of poses on the editor's timeline."""
    project = checked(document, _Project)
    timeline, frames = project.timeline, int(project.timeline.frames)
    poses = project.pose_sets[0].poses if project.pose_sets else []
    # Projects from before the timeline have a pose every second.
    timed = {
        number * timeline.frame_rate if pose.frame is None else pose.frame: pose
        for number, pose in enumerate(poses)
    }
    if not (times := sorted(time for time in timed if 0 <= time < frames)):
        raise InputError("has no camera poses on its timeline; add some in SuperSplat")
    keys = _rows([timed[time] for time in times], project.camera.fov or _USUAL_FOV)
    period = frames if timeline.loop else None
    curve = curves.hermite(np.array(times, float), keys, timeline.smoothness, period)
    return _supersplat_path(name, frames, timeline.frame_rate, curve)


def of_settings(document: Any, name: str) -> CameraPath:
    """The first track of the viewer's settings. A `pingpong` track goes there and back."""
    settings = checked(document, _Settings)
    if not settings.anim_tracks:
        raise InputError("has no camera animation: 'animTracks' is empty")
    track = settings.anim_tracks[0]
    rate, values = track.frame_rate or _USUAL_RATE, track.keyframes.values
    # The oldest tracks have no rate, and count in seconds.
    times = np.array(track.keyframes.times, float) * (1 if track.frame_rate else rate)
    fovs = values.fov or [settings.camera.fov or _USUAL_FOV] * len(times)
    if not len(times) or {len(values.position), len(values.target), 3 * len(fovs)} != {
        3 * len(times)
    }:
        raise InputError("its track needs keys, each with a time, a position, a target and a fov")
    if (np.diff(times) <= 0).any():
        raise InputError("the times of its track's keys must rise")
    points = (np.reshape(each, (-1, 3)) for each in (values.position, values.target))
    keys, length = np.column_stack([*points, fovs]), track.duration * rate
    # The viewer closes every curve. A last key at the very end gets a second to reach the first.
    period = length + rate * (track.duration == times[-1] / rate)
    if track.interpolation == "step":
        curve = curves.steps(times, keys)
    else:
        closes = period > times[-1] - times[0]
        curve = curves.hermite(times, keys, track.smoothness, period if closes else None)
    laps = 2 if track.loop_mode == "pingpong" else 1
    frames = max(1, int(laps * length + 0.5))
    return _supersplat_path(name, frames, rate, lambda frame: curve(length - abs(length - frame)))


def of_frames(document: Any, name: str) -> CameraPath:
    """splat-transform's list of every frame, the only one of these paths that can roll."""
    track = checked(document, _FrameList)
    keys = _rows(track.frames, _USUAL_FOV)
    if any(pose.up for pose in track.frames):
        ups = np.array([pose.up or (0, 1, 0) for pose in track.frames], float)
        if not (lengths := np.linalg.norm(ups, axis=1, keepdims=True)).all():
            raise InputError(f"frames[{lengths.argmin()}].up has no length, so it is no direction")
        keys = np.hstack([keys, ups / lengths])
    at = _stances(curves.lines(keys))
    return CameraPath(name=name, frames=len(keys), fps=track.frame_rate, at=at, has_targets=True)


def _rows(poses: list[_Pose], fov: float) -> Array:
    return np.array([[*pose.position, *pose.target, pose.fov or fov] for pose in poses], float)


def _stances(curve: curves.Curve) -> Callable[[float], Stance]:
    def at(frame: float) -> Stance:
        row = curve(frame)
        top = row[7:] * _HALF_TURN if len(row) > 7 else None
        return Stance(row[:3] * _HALF_TURN, (row[3:6] - row[:3]) * _HALF_TURN, top, float(row[6]))

    return at


def _supersplat_path(name: str, frames: int, fps: float, curve: curves.Curve) -> CameraPath:
    return CameraPath(
        name=name,
        frames=frames,
        fps=fps,
        at=_stances(curve),
        has_targets=True,
        fov_spans_longer_side=True,
    )
