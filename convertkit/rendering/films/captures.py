"""A steady path along the way that a capture's photographer took."""

import math
import re

import numpy as np

from convertkit.errors import UnsupportedError
from convertkit.model import CameraSet
from convertkit.model.cameras import Camera
from convertkit.rendering.films import curves
from convertkit.rendering.films.path import Array, CameraPath
from convertkit.rendering.inference.upright import vertical_of_cameras

_FPS = 30
_SHORTEST_SECONDS = 2
_STEADYING_SECONDS = 0.4
"""The σ of the smoothing. It takes out a hand's shake, and shrinks a circle by about 2%."""
_WIDEST, _LONGER_SIDE = 100.0, 1920


def of_capture(capture: CameraSet, name: str) -> CameraPath:
    """From the first photo to the last, in the order of their names, at an even pace."""
    images = capture.images
    axes, eyes = images.axes, images.centers
    posed = np.flatnonzero(np.isfinite(axes).all((1, 2)) & np.isfinite(eyes).all(1))
    if len(posed) < 2:
        raise UnsupportedError("a path needs at least two posed cameras", name)
    order = sorted(posed.tolist(), key=lambda index: _by_number(images.names[index]))
    turns = curves.turns_of(axes[order])
    times = _times(eyes[order], turns)
    frames = round(max(times[-1], _SHORTEST_SECONDS) * _FPS)
    moments = np.linspace(0, times[-1], frames)
    columns = [
        _steadied(np.interp(moments, times, column)) for column in (*eyes[order].T, *turns.T)
    ]
    camera = capture.camera_of(order[len(order) // 2])
    return CameraPath(
        name=name,
        frames=frames,
        fps=_FPS,
        at=curves.through_frames(np.column_stack([*columns, np.full(frames, _fov_of(camera))])),
        fov_spans_longer_side=True,
        size=_size_of(camera),
        vertical=vertical_of_cameras(axes[order].transpose(0, 2, 1)),
    )


def _by_number(name: str) -> list[tuple[int, str]]:
    """Puts "9.jpg" before "10.jpg"."""
    parts = re.split(r"0*([0-9]+)", name)
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]


def _times(eyes: Array, turns: Array) -> Array:
    """Seconds at each photo: one for each radian turned, and for each radius of the capture."""
    radius = math.sqrt(eyes.var(0).sum()) or 1
    moves = np.linalg.norm(np.diff(eyes, axis=0), axis=1) / radius
    angles = 2 * np.arccos(np.minimum((turns[1:] * turns[:-1]).sum(1), 1))
    return np.concatenate([[0], np.cumsum(moves + angles + 1e-9)])


def _steadied(values: Array) -> Array:
    """A Gaussian filter. The ends are mirrored through themselves, so that they stay in place."""
    sigma = _STEADYING_SECONDS * _FPS
    reach = round(4 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(values, reach, "reflect", reflect_type="odd")
    return np.convolve(padded, weights / weights.sum(), "valid")


def _size_of(camera: Camera) -> tuple[int, int] | None:
    """The photos' shape, since a wider film would show what they never saw."""
    if "fx" not in camera.terms or min(camera.width, camera.height) < 1:
        return None
    factor = _LONGER_SIDE / max(camera.width, camera.height)
    return max(1, round(camera.width * factor)), max(1, round(camera.height * factor))


def _fov_of(camera: Camera) -> float:
    """Across the photo's longer side, and no wider than a pinhole can show well."""
    if not (focal := camera.terms.get("fx", 0)) > 0:
        return _WIDEST
    return min(math.degrees(2 * math.atan(max(camera.width, camera.height) / 2 / focal)), _WIDEST)
