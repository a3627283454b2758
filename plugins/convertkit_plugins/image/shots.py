"""Which pictures the options ask for."""

import math
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from convertkit import CameraSet, CloudSequence, UnsupportedError, UsageError
from convertkit.model import up_axis
from convertkit.plugin import Context
from convertkit.rendering import Framing, Orbit, View
from convertkit.rendering import options as common
from convertkit.rendering.films import (
    Film,
    Lens,
    picture_size,
    plan_settings,
    plan_view,
    through_lens,
)

_PLANS_SIZE = (1920, 720)
_ORBIT = (common.AZIMUTH, common.ELEVATION, common.DISTANCE)
_AIM = (common.TARGET, common.FOV)


@dataclass(frozen=True)
class Shot:
    frame: int
    view: View
    label: str
    """The name of its file, without a suffix, where the user leaves that to us."""


def plan_shots(frames: CloudSequence, framing: Framing, context: Context) -> list[Shot]:
    _refuse_clashes(context)
    if film := Film.of(context):
        return _path_shots(film, frames, context)
    if context.options["cameras"] is None:
        views = [("", _chosen_view(frames, framing, context))]
    else:
        views = _camera_views(framing, context)
    if len(views) == 1 and len(frames) > 1:
        return [Shot(frame, views[0][1], f"frame_{frame:04}") for frame in range(len(frames))]
    if len(frames) > 1:
        raise UnsupportedError(
            f"there are {len(frames):,} frames and {len(views):,} cameras; "
            "choose one frame with --frame, or one camera with --image-camera"
        )
    return [Shot(0, view, label or "view") for label, view in views]


def _refuse_clashes(context: Context) -> None:
    options = context.options
    if options["camera"] is not None and options["cameras"] is None:
        raise UsageError("--image-camera needs --image-cameras, the file to take it from")
    orbit = [each.name for each in _ORBIT if options.given(each.name)]
    aim = [each.shared_as or each.name for each in _AIM if options.given(each.name)]
    eye = ["image-eye"] if options["eye"] else []
    cameras = ["image-cameras"] if options["cameras"] else []
    path = ["camera-path"] if options.given("camera-path") else []
    lens = ["lens"] if options.given("lens") else []
    rivals = {
        "plans": orbit + aim + eye + cameras + path + lens,
        "cameras": orbit + aim + eye + path,
        "eye": orbit + path,
    }
    for name, others in rivals.items():
        if options[name] and others:
            raise UsageError(f"--image-{name} and --{others[0]} both set the view; give one")


def _chosen_view(frames: CloudSequence, framing: Framing, context: Context) -> View:
    options = context.options
    if options["plans"]:
        return framing.view(options["size"] or _PLANS_SIZE)
    lens: Lens = options["lens"] or "pinhole"
    size, eye = picture_size(lens, options["size"]), options["eye"]
    if eye is None and lens == "ortho":
        upright = Orbit.of(frames, size, options, enter=False).framing
        settings = plan_settings(upright, size, options, frames.space.place)
        _report_camera(settings, frames, framing, context)
        return plan_view(settings, size)
    if eye is None:
        orbit = Orbit.of(frames, size, options, context.report)
        view, up = orbit.view(), orbit.framing.up
        distance = float(np.linalg.norm(view.eye - orbit.start["target"]))
        settings = {**orbit.start, "distance": distance}
    else:
        target, vertical = options["target"] or framing.center, options["vertical"]
        if not (distance := float(np.linalg.norm(np.subtract(eye, target)))):
            raise UsageError("--image-eye is the point that it looks at; give another --look-at")
        fov = common.FOV.default if lens == "equirect" else options["fov"]
        settings = {"image-eye": eye, "target": target, "fov": fov, "vertical": vertical}
        up = vertical or framing.up
        view = View.looking_at(eye, target, up=up, size=size, fov=fov, near=framing.near)
    if lens == "equirect" or (lens == "fisheye" and not options.given("fov")):
        settings["fov"] = None
    _report_camera(settings, frames, framing, context)
    return through_lens(view, lens, distance=distance, fov=settings["fov"], up=up)


def _path_shots(film: Film, frames: CloudSequence, context: Context) -> list[Shot]:
    """One for each of the path's own frames."""
    size = picture_size(film.lens, context.options["size"], film.size)
    moments = ((frame, frame / film.path.fps) for frame in range(film.path.frames))
    return [
        Shot(frame, view, f"frame_{number:04}")
        for number, (frame, view) in enumerate(film.shots(frames, size, moments, context))
    ]


def _report_camera(
    settings: dict[str, Any], frames: CloudSequence, framing: Framing, context: Context
) -> None:
    """Give the view as flags, so that the user can repeat it on another scene, or adjust it."""
    decimals = max(2, 4 - math.floor(math.log10(framing.radius)))  # finer than a pixel
    flags = [
        f"--{'look-at' if name == 'target' else name} "
        + ",".join(f"{round(x, decimals) + 0.0:.15g}" for x in np.ravel(value).tolist())
        for name, value in settings.items()
        if value is not None
    ]
    if lens := context.options["lens"]:
        flags.append(f"--lens {lens}")
    text = " ".join([*flags, f"--up {up_axis(frames)}"])
    context.report.add("info", "view", f"seen from {text}")
    context.report.details["image"] = {"view": text}


def _camera_views(framing: Framing, context: Context) -> list[tuple[str, View]]:
    source = context.open(context.options["cameras"])
    cameras = context.read(source)
    if not isinstance(cameras, CameraSet) or not len(cameras.images):
        raise UnsupportedError("holds no posed cameras to render from", source.name)
    names, views = cameras.images.names, []
    lens: Lens = context.options["lens"] or "pinhole"
    for index in _chosen_images(names, context.options["camera"], source.name):
        view, camera = View.of_image(cameras, index, framing.near), cameras.camera_of(index)
        if lens in ("fisheye", "equirect"):
            view = replace(view, size=picture_size(lens, context.options["size"]))
        elif context.options["size"]:
            view = view.fitted_into(context.options["size"])
        if max(view.size) > common.LONGEST_SIDE:
            raise UnsupportedError(
                f"{names[index]} is {camera.width:,} by {camera.height:,} pixels, and a side may "
                f"have {common.LONGEST_SIDE:,}; add --image-size",
                source.name,
            )
        if lens == "pinhole" and (camera.distortion or camera.is_fisheye):
            message = "pinhole views of cameras whose lenses distort, so unlike their photos"
            context.report.add("warning", "distortion", message, 1)
        distance = max(float(np.linalg.norm(view.eye - framing.center)), framing.near)
        view = through_lens(view, lens, distance=distance, fov=None)
        views.append((_without_suffix(names[index]), view))
    return views


def _chosen_images(names: tuple[str, ...], choice: str | None, file: str) -> list[int]:
    if choice is None:
        return list(range(len(names)))
    for known in (names, tuple(map(_without_suffix, names))):
        if choice in known:
            return [known.index(choice)]
    if choice.isdecimal() and int(choice) < len(names):
        return [int(choice)]
    raise UnsupportedError(
        f"has no camera {choice!r}; give a name such as {names[0]!r}, or 0 to {len(names) - 1}",
        file,
    )


def _without_suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    # Names such as "take.0001" have no suffix to lose.
    return name.removesuffix(suffix) if suffix[1:2].isalpha() else name
