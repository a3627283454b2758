"""The pictures along `--camera-path`, and the frame of a clip that each shows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from convertkit.errors import UnsupportedError, UsageError
from convertkit.model import CameraSet, CloudSequence
from convertkit.plugin import Context
from convertkit.rendering.films.captures import of_capture
from convertkit.rendering.films.lenses import through_lens
from convertkit.rendering.films.path import CameraPath
from convertkit.rendering.films.reading import read_path
from convertkit.rendering.framing import Framing
from convertkit.rendering.options import AZIMUTH, CAMERA_PATH, DISTANCE, ELEVATION, LENS, TARGET
from convertkit.rendering.view import Lens, View


def frame_at(scene: CloudSequence, seconds: float) -> int:
    """The frame of a clip that plays at its own rate, over and over."""
    return scene.index_at(scene.times[0] + (seconds + 1e-7) % scene.duration)


@dataclass(frozen=True, eq=False)
class Film:
    """A camera path, and the lens that it is filmed through."""

    path: CameraPath
    lens: Lens

    @classmethod
    def of(cls, context: Context) -> Film | None:
        """For a format with the options `CAMERA_PATH`, `LENS` and `VIEW`. None without a path."""
        if (location := context.options[CAMERA_PATH.name]) is None:
            return None
        for rival in (AZIMUTH, ELEVATION, DISTANCE, TARGET):
            if context.options.given(rival.name):
                flag = rival.shared_as or rival.name
                raise UsageError(f"--camera-path and --{flag} both set the view; give one")
        source = context.open(location)
        if not (path := read_path(source, context.limits)):
            if not isinstance(capture := context.read(source), CameraSet):
                raise UnsupportedError("is neither a camera path nor a capture", source.name)
            path = of_capture(capture, source.name)
        if not (lens := context.options[LENS.name] or path.lens):
            message = "asks for a stereo film; add --lens equirect for a panorama with one eye"
            raise UnsupportedError(message, source.name)
        if path.left_out:
            context.report.add("warning", "camera_path", f"the path's film lacks {path.left_out}")
        return cls(path, lens)

    @property
    def size(self) -> tuple[int, int] | None:
        """The path's own size, unless that was meant for a lens of another shape."""
        is_flat = self.lens == "ortho" and self.path.lens == "pinhole"
        return self.path.size if is_flat or self.lens == self.path.lens else None

    def shots(
        self,
        scene: CloudSequence,
        size: tuple[int, int],
        moments: Iterable[tuple[float, float]],
        context: Context,
    ) -> Iterator[tuple[int, View]]:
        """The scene's frame and the view at each moment: the path's frame, and the film's time."""
        path, lens, options = self.path, self.lens, context.options
        framing = Framing.of(scene)
        is_own_lens = lens == path.lens
        is_levelled = lens == "equirect" and not is_own_lens
        up = framing.up if path.vertical is None else path.vertical
        if is_levelled or path.at(0).top is None:
            up = options["vertical"] or up
        if fov := options["fov"] if options.given("fov") and lens != "equirect" else None:
            at = path.at
            path = replace(
                path, at=lambda frame: at(frame)._replace(fov=fov), fov_spans_longer_side=False
            )
        if lens in ("pinhole", "ortho") and not _shows_subject(path, size, up, framing):
            message = (
                f"the path of {path.name} never looks at the scene's subject; "
                "it must be in the coordinates that the scene has after its edits"
            )
            context.report.add("warning", "camera_path", message)

        def shot(frame: float, seconds: float) -> tuple[int, View]:
            stance, view = path.at(frame), path.view(frame, size, up, framing.near)
            reach = stance.ahead if path.has_targets else framing.center - stance.eye
            distance = max(float(np.linalg.norm(reach)), framing.near)
            # nerfstudio gives a fisheye the focal length of a pinhole with that field of view.
            span = fov or (math.degrees(size[1] / view.focal[1]) if is_own_lens else None)
            view = through_lens(
                view, lens, distance=distance, fov=span, up=up if is_levelled else None
            )
            if stance.clip_time is None:
                return frame_at(scene, seconds), view
            first, last = scene.times[0], scene.times[-1]
            share = min(max(stance.clip_time, 0), 1)
            return scene.index_at(first + share * (last - first) + 1e-7), view

        return (shot(*moment) for moment in moments)


def _shows_subject(
    path: CameraPath, size: tuple[int, int], up: ArrayLike, framing: Framing
) -> bool:
    for frame in np.linspace(0, path.frames - 1, min(path.frames, 48)):
        view = path.view(frame, size, up)
        seen = (framing.points - view.eye) @ view.rotation.T
        if (np.abs(seen[:, :2]) * view.focal < seen[:, 2:] * view.principal).all(1).any():
            return True
    return False
