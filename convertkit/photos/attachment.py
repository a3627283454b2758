"""Finds each image's photo, mask and depth map, and makes sure that they agree with its camera."""

import posixpath
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from convertkit.errors import InputError
from convertkit.maths import Camera, Lens
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.folders import PhotoFolder, listed, relative_names
from convertkit.model.cameras.lens_fitting import with_new_lenses
from convertkit.model.cameras.pictures import Picture, Shot, Size
from convertkit.model.cameras.selection import moved_tracks, take_images
from convertkit.photos import decoding
from convertkit.photos.matching import Finder
from convertkit.report import NoteKind, Report
from convertkit.runtime import thread_map
from convertkit.storage.source import Source

NO_PHOTOS = (
    "none of the photos was found; put them in images/ beside the input, "
    "or name their folder with --photo-dir"
)
"""What to tell the user when `with_photos` finds none."""

# A photo this close to its camera's size has been cropped or undistorted, not merely resized.
_NEAR_SAME_SIZE = 1.15

_Finding = tuple[NoteKind, str, str]
_MISSING: _Finding = ("dropped", "photos", "images whose photos are missing")
_UNREADABLE: _Finding = ("dropped", "photos", "images whose photos cannot be opened")
_MISSHAPEN: _Finding = ("dropped", "photos", "images whose photos do not have their camera's size")
_TURNED: _Finding = ("repaired", "orientation", "photos turned as their EXIF tag and camera say")
_RESIZED: _Finding = ("repaired", "photo_sizes", "cameras scaled to the size of their photos")


def with_photos(cameras: CameraSet, report: Report) -> CameraSet | None:
    """The capture with `images.shots` filled in from its folder; None if no photo is there.

    An image whose photo is missing or does not fit its camera is left out, and named in the report.
    A camera whose photos were merely resized is scaled to match them.
    """
    if cameras.images.shots is not None:
        return cameras
    if (folder := cameras.folder) is None:
        return None
    search = _Search(cameras, folder)
    if not any(search.files):
        return None
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of large photos and odd EXIF.
        shots = list(thread_map(search.shot, range(len(cameras.images)), "finding photos"))
    # A reader's warnings that the photos may not be found under their names are now settled.
    report.notes[:] = [note for note in report.notes if note.subject != "names"]
    for (kind, subject, what), found in sorted(search.findings.items()):
        report.add(kind, subject, f"{what}: {listed(sorted(found))}", len(found))
    if not (kept := [index for index, shot in enumerate(shots) if shot]):
        causes = "; ".join(str(note) for note in report.notes if note.subject == "photos")
        raise InputError(f"no photo can be used ({causes})", folder.root.name)
    cameras = take_images(cameras, kept, report)
    images = replace(
        cameras.images,
        names=tuple(relative_names(cameras.images.names)),
        shots=tuple(filter(None, shots)),
    )
    return _scaled_to_photos(cameras.replace(images=images, folder=None))


class _Search:
    def __init__(self, cameras: CameraSet, folder: PhotoFolder) -> None:
        self._cameras, self._folder, self._finder = cameras, folder, Finder(folder)
        self.files = self._finder.photos(cameras.images.names)
        self.findings: dict[_Finding, list[str]] = defaultdict(list)

    def shot(self, index: int) -> Shot | None:
        name, camera = self._cameras.images.names[index], self._cameras.camera_of(index)
        if (file := self.files[index]) is None:
            self.findings[_MISSING].append(name)
            return None
        try:
            photo = decoding.photo_file(file)
        except InputError:
            self.findings[_UNREADABLE].append(name)
            return None
        stored, wanted = photo.size, (camera.width, camera.height)
        # Solvers differ on whether they obey the EXIF tag, and only the camera's shape shows it.
        if photo.orientation > 4 and not _fits(stored, wanted) and _fits(stored[::-1], wanted):
            turn = partial(decoding.upright, orientation=photo.orientation)
            photo = photo.changed(turn, stored[::-1])
            self.findings[_TURNED].append(name)
        if photo.size != wanted:
            sizes = "{}×{}, not {}×{}".format(*photo.size, *wanted)
            self.findings[_RESIZED if _fits(photo.size, wanted) else _MISSHAPEN].append(
                f"{name} ({sizes})"
            )
        if not _fits(photo.size, wanted):
            return None
        mask = self._checked("masks", name, photo, partial(self._mask, index, file))
        depth = self._checked("depth maps", name, photo, partial(self._depth, index))
        if mask and mask.size != photo.size:
            mask = mask.changed(partial(decoding.resized, size=photo.size), photo.size)
        shot = Shot(photo, mask, depth, self._folder.margin)
        return reduce(lambda each, change: change(each), self._folder.changes, shot)

    def _checked(
        self, what: str, name: str, photo: Picture, find: Callable[[], Picture | None]
    ) -> Picture | None:
        try:
            if (found := find()) is None or _same_shape(found.size, photo.size):
                return found
            cause = "that do not have their photo's shape"
        except InputError:
            cause = "that are missing or cannot be opened"
        self.findings["dropped", "masks", f"{what} {cause}, for"].append(name)
        return None

    def _mask(self, index: int, photo: Source) -> Picture | None:
        images = self._cameras.images
        if images.masks:
            return decoding.mask_file(self._folder.root.child(images.masks[index]))
        file = self._finder.companion("masks", images.names[index]) or self._finder.file(
            photo.parent, f"{photo.basename}.mask.png"
        )
        return decoding.mask_file(file) if file else None

    def _depth(self, index: int) -> Picture | None:
        images = self._cameras.images
        if images.depths:
            return decoding.depth_file(self._folder.root.child(images.depths[index]))
        if self._folder.depth_of:
            return self._folder.depth_of(posixpath.basename(images.names[index]))
        file = self._finder.companion("depths", images.names[index])
        return decoding.depth_file(file) if file else None


def _same_shape(first: Size, second: Size) -> bool:
    """Whether the smaller is the larger scaled evenly, with its sides rounded to whole pixels."""
    (width, height), (large_width, large_height) = sorted([first, second])
    return abs(width * large_height - height * large_width) < max(large_width, large_height)


def _fits(size: Size, wanted: Size) -> bool:
    resized = not 1 / _NEAR_SAME_SIZE < size[0] / wanted[0] < _NEAR_SAME_SIZE
    return size == wanted or (resized and _same_shape(size, wanted))


def _scaled_to_photos(cameras: CameraSet) -> CameraSet:
    images = cameras.images
    assert images.shots is not None
    sizes = [shot.photo.size for shot in images.shots]
    olds: list[Camera] = [cameras.camera_of(index) for index in range(len(images))]
    factors = np.divide(sizes, [(camera.width, camera.height) for camera in olds])
    if (factors == 1).all():
        return cameras
    changes = {size: partial(Lens.resized, size=size) for size in sizes}
    scaled = with_new_lenses(cameras, [changes[size] for size in sizes])
    tracks = moved_tracks(scaled, images, range(len(images)), lambda i, xy: xy * factors[i])
    return scaled.replace(tracks=tracks)
