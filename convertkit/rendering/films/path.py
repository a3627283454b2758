"""Where a camera is over time, whichever program's file said so."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.errors import InputError
from convertkit.model.stations import Poses
from convertkit.rendering.view import Lens, View

Array: TypeAlias = NDArray[np.float64]

_SAMPLES, _SAMPLE_SIZE = 120, (1920, 1080)


class Stance(NamedTuple):
    """The camera at one moment, in the scene's own coordinates."""

    eye: Array
    ahead: Array
    """(3,): from the eye to what it looks at."""
    top: Array | None
    """(3,): the direction of the picture's top. None keeps the horizon level."""
    fov: float
    """In degrees."""
    clip_time: float | None = None
    """The moment of a clip that shows, from 0 to 1, if the path chooses it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CameraPath:
    """A camera's movement, counted in the frames of the program that made it."""

    name: str
    """Of the file or folder that it came from."""
    frames: int
    fps: float
    at: Callable[[float], Stance]
    """The camera at a frame, which need not be whole."""
    has_targets: bool = False
    """Whether the length of `Stance.ahead` is the distance to the subject."""
    fov_spans_longer_side: bool = False
    """Otherwise the field of view is vertical."""
    size: tuple[int, int] | None = None
    lens: Lens | None = "pinhole"
    """None for a lens that no renderer has."""
    vertical: Array | None = None
    """(3,): the direction that is up, if the path tells."""
    left_out: str = ""
    """What else the file asks for, which a film does not show."""

    def view(self, frame: float, size: tuple[int, int], up: ArrayLike, near: float = 0.2) -> View:
        """The pinhole view at a frame. `up` serves a path that has no roll of its own."""
        eye, ahead, top, fov, _ = self.at(frame)
        if np.linalg.norm(ahead) < 1e-12:
            message = f"at frame {frame:g} the camera stands on its target, so it has no direction"
            raise InputError(message, self.name)
        # A curve may overshoot its keys.
        slope = math.tan(math.radians(min(max(fov, 0.01), 179.9)) / 2)
        if self.fov_spans_longer_side:
            slope *= size[1] / max(size)
        fov = math.degrees(2 * math.atan(slope))
        above = np.asarray(top if top is not None and np.linalg.norm(top) > 1e-9 else up, float)
        above = above / np.linalg.norm(above)
        return View.looking_at(eye, eye + ahead, up=above, size=size, fov=fov, near=near)

    def poses(self, up: ArrayLike) -> Poses:
        """An even sample of its pinhole views, as the places from which a scene is seen."""
        frames = np.linspace(0, self.frames - 1, min(self.frames, _SAMPLES))
        views = [self.view(frame, self.size or _SAMPLE_SIZE, up) for frame in frames]
        return Poses(
            name=self.name,
            rotations=np.array([each.rotation for each in views]),
            eyes=np.array([each.eye for each in views]),
            lenses=np.array([[*each.size, *each.focal, *each.principal] for each in views]),
        )
