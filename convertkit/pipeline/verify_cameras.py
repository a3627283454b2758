"""Measures a camera file that was read back against what was written."""

import math
from functools import cache

import numpy as np

from convertkit.errors import PluginError
from convertkit.geometry.projection import project, sample_rays
from convertkit.model import CameraSet
from convertkit.model.deviations import Tally
from convertkit.report import Deviation
from convertkit.runtime import map_blocks

_UNITS = {"pixel": "pixels", "center": "scene units", "point": "scene units"}


def camera_errors(expected: CameraSet, found: CameraSet) -> dict[str, Deviation]:
    """Errors in `pixel`, camera `center` and sparse `point`, for the parts that the format holds.

    Writers keep the order of images and of points.
    """
    for part in ("images", "points"):
        written, read = len(getattr(expected, part)), len(getattr(found, part))
        if read not in (0, written):
            raise PluginError(f"{written:,} {part} read back as {read:,}")
    totals = {}
    if len(found.images):
        totals["pixel"] = _pixel_errors(expected, found)
        moves = found.images.centers - expected.images.centers
        totals["center"] = Tally.of(np.linalg.norm(moves, axis=1))

    def point_errors(rows: slice) -> Tally:
        moves = found.points.positions[rows] - expected.points.positions[rows]
        return Tally.of(np.linalg.norm(moves, axis=1))

    totals["point"] = sum(map_blocks(point_errors, len(found.points)), Tally())
    return {
        name: Deviation(total.worst, math.sqrt(total.squares / total.count), _UNITS[name])
        for name, total in totals.items()
        if total.count
    }


def _pixel_errors(expected: CameraSet, found: CameraSet) -> Tally:
    """Of points that fill each photo, as far away as the cameras are spread."""
    centers, found_centers = expected.images.centers, found.images.centers
    axes, found_axes = expected.images.axes, found.images.axes
    depth = float(np.median(np.linalg.norm(centers - centers.mean(0), axis=1))) or 1.0
    rays_of = cache(sample_rays)
    total = Tally()
    for image in range(len(expected.images)):
        lens = expected.camera_of(image).lens
        rays = rays_of(lens)
        offsets = depth * rays @ axes[image].T + (centers[image] - found_centers[image])
        seen = project(found.camera_of(image).lens, offsets @ found_axes[image])
        total += Tally.of(np.linalg.norm(seen - project(lens, rays), axis=1))
    return total
