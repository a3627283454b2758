"""Applies the edits."""

import numpy as np

from convertkit import CameraSet, InputError, MissingExtraError, UnsupportedError
from convertkit.model import cameras as captures
from convertkit.photos import NO_PHOTOS, images_with_photos, undistorted, with_photos
from convertkit.plugin import Context


def undistort(cameras: CameraSet, _value: None, context: Context) -> CameraSet:
    return undistorted(_with_photos(cameras, context), context.report)


def depth_points(cameras: CameraSet, count: int, context: Context) -> CameraSet:
    # The photos are attached to a copy, so that asking for points does not also write them out.
    points = captures.depth_points(_with_photos(cameras, context), count)
    if not len(points):
        raise UnsupportedError("--depth-points needs depth maps, and none with any depth was found")
    return _seeded(cameras, points, "from the depth maps", context)


def random_points(cameras: CameraSet, count: int, context: Context) -> CameraSet:
    if not len(cameras.images):
        raise UnsupportedError("--random-points needs posed images, and the input has none")
    return _seeded(cameras, captures.random_points(cameras, count), "at random", context)


def max_photos(cameras: CameraSet, count: int, context: Context) -> CameraSet:
    if (had := len(cameras.images)) <= count:
        return cameras
    context.report.add("info", "max-photos", "images removed by --max-photos", had - count)
    # Images without a usable photo would be left out later, so they only make up a shortfall.
    try:
        usable = images_with_photos(cameras)
    except (InputError, MissingExtraError):
        usable = []  # If the output needs the photos, it fails with this cause.
    others = sorted(set(range(had)) - set(usable))
    chosen = _evenly(usable, count) + _evenly(others, count - len(usable))
    return captures.take_images(cameras, sorted(chosen), context.report)


def _evenly(indices: list[int], count: int) -> list[int]:
    places = np.linspace(0, len(indices) - 1, min(max(count, 0), len(indices)))
    return [indices[round(place)] for place in places]


def _with_photos(cameras: CameraSet, context: Context) -> CameraSet:
    if attached := with_photos(cameras, context.report):
        return attached
    raise InputError(NO_PHOTOS, cameras.folder.root.name if cameras.folder else None)


def _seeded(cameras: CameraSet, points: captures.Points, how: str, context: Context) -> CameraSet:
    message = f"seed points {how}, in place of any earlier points and tracks"
    context.report.add("info", "points", message, len(points))
    return cameras.replace(points=points, tracks=None)
