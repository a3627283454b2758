"""Gives the pictures of a capture the paths that they will have in the output."""

import posixpath
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from convertkit.errors import InputError
from convertkit.model.base import Model
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.folders import (
    PHOTO_SUFFIX,
    leads_outside,
    listed,
    relative_names,
    without_suffix,
)
from convertkit.model.cameras.pictures import Picture, Shot
from convertkit.model.terms import CameraCapabilities
from convertkit.photos.attachment import NO_PHOTOS, with_photos
from convertkit.report import Report


def for_output(cameras: Model, holds: CameraCapabilities, report: Report) -> CameraSet:
    """The capture with its photos attached if the output wants them, and named for the output."""
    assert isinstance(cameras, CameraSet)
    if holds.wants_photos and len(cameras.images):
        if attached := with_photos(cameras, report):
            cameras = attached
        elif cameras.folder:
            raise InputError(NO_PHOTOS, cameras.folder.root.name)
        else:
            report.add("warning", "photos", NO_PHOTOS)
    if holds.photos and cameras.images.shots:
        return _with_output_paths(cameras)
    return _with_relative_names(cameras, report) if holds.images else cameras


def _with_relative_names(cameras: CameraSet, report: Report) -> CameraSet:
    """An absolute path holds its user's name, and means nothing on another machine."""
    images = cameras.images
    if any(map(leads_outside, images.names)):
        unposed = cameras.folder.unposed if cameras.folder else ()
        names = relative_names([*images.names, *unposed])[: len(images)]
        message = "photo names cut down to paths inside images/, without the folders above"
        report.add("info", "names", message, len(names))
        images = replace(images, names=tuple(names))
    if repeated := [name for name, count in Counter(images.names).items() if count > 1]:
        message = f"photo names that the input gives to several poses: {listed(repeated)}"
        report.add("warning", "names", message, len(repeated))

    def inside(folder: str, paths: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if paths and any(map(leads_outside, paths)):
            return tuple(f"{folder}/{path}" for path in relative_names(paths))
        return paths

    masks, depths = inside("masks", images.masks), inside("depths", images.depths)
    return cameras.replace(images=replace(images, masks=masks, depths=depths))


def _with_output_paths(cameras: CameraSet) -> CameraSet:
    """The capture with a distinct name for each photo, ending as its file will.

    nerfstudio wants masks for all images or for none, and likewise depth maps. So an image that
    lacks one gets a mask that hides nothing, or a depth map that knows nothing.
    """
    images = cameras.images
    assert images.shots is not None
    names = _distinct(list(map(_with_suffix, images.names, images.shots)))
    stems = Counter(without_suffix(name).lower() for name in names)
    files = [
        (name if stems[without_suffix(name).lower()] > 1 else without_suffix(name)) + ".png"
        for name in names
    ]
    masked = any(shot.mask for shot in images.shots)
    has_depth = any(shot.depth for shot in images.shots)

    def completed(shot: Shot) -> Shot:
        mask = shot.mask or (_uniform(shot, np.uint8(255)) if masked else None)
        depth = shot.depth or (_uniform(shot, np.float32(0)) if has_depth else None)
        return replace(shot, mask=mask, depth=depth)

    named = replace(
        images,
        names=tuple(names),
        shots=tuple(map(completed, images.shots)),
        masks=tuple(f"masks/{file}" for file in files) if masked else None,
        depths=tuple(f"depths/{file}" for file in files) if has_depth else None,
    )
    return cameras.replace(images=named)


def _uniform(shot: Shot, value: np.generic) -> Picture:
    return Picture(shot.photo.size, partial(np.full, shot.photo.size[::-1], value))


def _with_suffix(name: str, shot: Shot) -> str:
    photo = shot.photo
    found = PHOTO_SUFFIX.search(photo.origin.basename) if photo.origin else None
    suffix = found[0] if found else ""
    if photo.is_jpeg:
        suffix = suffix if suffix.lower() in (".jpg", ".jpeg") else ".jpg"
    elif not (photo.verbatim and suffix):
        suffix = ".png"
    return without_suffix(name) + suffix


def _distinct(names: list[str]) -> list[str]:
    """With a number added to any name that an earlier one has, in whatever letter case."""
    taken: set[str] = set()
    numbers: Counter[str] = Counter()
    distinct = []
    for wanted in names:
        name, (stem, suffix) = wanted, posixpath.splitext(wanted)
        while name.lower() in taken:
            numbers[wanted] += 1
            name = f"{stem}_{numbers[wanted] + 1}{suffix}"
        taken.add(name.lower())
        distinct.append(name)
    return distinct
