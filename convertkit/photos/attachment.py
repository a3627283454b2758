"""Finds each image's photo, mask and depth map, and makes sure that they agree with its camera."""

import posixpath
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from convertkit.errors import InputError
from convertkit.maths import Camera, Lens
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.folders import PhotoFolder, leads_outside, listed, relative_names
from convertkit.model.cameras.lens_fitting import with_new_lenses
from convertkit.model.cameras.pictures import Picture, Shot, Size
from convertkit.model.cameras.selection import moved_tracks, take_images
from convertkit.photos import decoding, turning
from convertkit.photos.companions import find_companions
from convertkit.photos.matching import Matcher, naming_photo_dir
from convertkit.report import NoteKind, Report
from convertkit.runtime import thread_map
from convertkit.storage.names import OutsideError, shown
from convertkit.storage.source import Source

NO_PHOTOS = (
    "none of the photos was found; put them in images/ beside the input, "
    "or name their folder with --photo-dir, since no path is followed out of the input's folder"
)
"""What to tell the user when `with_photos` finds none."""

# A photo this close to its camera's size has been cropped or undistorted, not merely resized.
_NEAR_SAME_SIZE = 1.15

_COMPANIONS = {"masks": "masks", "depths": "depth maps"}
_Finder = Callable[[int], Picture | None]
_Finding = tuple[NoteKind, str, str]
_MISSING: _Finding = ("dropped", "photos", "images whose photos are missing")
_OUTSIDE: _Finding = (
    "dropped",
    "photos",
    "images whose photos lie outside the input's folder, and are read only from a --photo-dir",
)
_CONTESTED: _Finding = (
    "dropped",
    "photos",
    "images whose name fits several photos, or whose photo fits several names",
)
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
    with _searching():
        search = _Search(cameras, folder)
        if not search.has_photos:
            return None
        shots = search.shots()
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
        names=tuple(relative_names([search.matcher.name_as_found(index) for index in kept])),
        shots=tuple(filter(None, shots)),
    )
    return _scaled_to_photos(cameras.replace(images=images, folder=None))


def images_with_photos(cameras: CameraSet) -> list[int]:
    """The indices of the images that `with_photos` would keep."""
    if cameras.images.shots is not None:
        return list(range(len(cameras.images)))
    if cameras.folder is None:
        return []
    with _searching():
        return [i for i, photo in enumerate(_Search(cameras, cameras.folder).photos()) if photo]


@contextmanager
def _searching() -> Iterator[None]:
    # Pillow warns of large photos and odd EXIF data.
    with warnings.catch_warnings(action="ignore"), naming_photo_dir():
        yield


class _Photo(NamedTuple):
    picture: Picture
    """As its camera saw it."""
    orientation: int
    is_turned: bool


class _Search:
    def __init__(self, cameras: CameraSet, folder: PhotoFolder) -> None:
        self._cameras, self._folder, self._names = cameras, folder, cameras.images.names
        self.matcher = matcher = Matcher(folder, self._names)
        if matcher.listing.refusal and not all(matcher.files):
            raise matcher.listing.refusal
        self.has_photos = any(matcher.files) or bool(matcher.contested)
        self.findings: dict[_Finding, list[str]] = defaultdict(list)

    def photos(self) -> list[_Photo | None]:
        stored = list(thread_map(self._stored, range(len(self._names)), "finding photos"))
        # Solvers differ on whether they obey the EXIF tag, and only a camera's shape shows it.
        # What the quarter turns show is taken to hold for the half turns, which keep the shape.
        needs = [photo and self._needs_turn(index, photo) for index, photo in enumerate(stored)]
        evidence = set(needs) - {None}

        def oriented(index: int, photo: Picture) -> _Photo | None:
            turn = needs[index]
            if turn is None and photo.orientation != 1 and photo.origin:
                # Unlike a JPEG's decoder, a HEIC's turns the photo unless it is told not to.
                turn = evidence == {True} if evidence else decoding.is_heic(photo.origin)
            picture = turning.turned(photo, photo.orientation) if turn else photo
            if turn:
                self.findings[_TURNED].append(self._names[index])
            fits = self._has_its_size(index, picture)
            return _Photo(picture, photo.orientation, bool(turn)) if fits else None

        return [oriented(index, photo) if photo else None for index, photo in enumerate(stored)]

    def _stored(self, index: int) -> Picture | None:
        name = self._names[index]
        if file := self.matcher.files[index]:
            file.refuse_if_outside()
            with suppress(InputError):
                return decoding.photo_file(file)
            finding = _UNREADABLE
        elif index in self.matcher.contested:
            finding = _CONTESTED
        else:
            finding = _OUTSIDE if leads_outside(name) and not self._folder.chosen else _MISSING
        self.findings[finding].append(shown(name))
        return None

    def _wanted_size(self, index: int) -> Size:
        camera = self._cameras.camera_of(index)
        return camera.width, camera.height

    def _needs_turn(self, index: int, photo: Picture) -> bool | None:
        """None if the camera's shape does not tell."""
        wanted = self._wanted_size(index)
        as_stored, as_shown = _fits(photo.size, wanted), _fits(photo.size[::-1], wanted)
        return as_shown if photo.orientation > 4 and as_stored != as_shown else None

    def _has_its_size(self, index: int, photo: Picture) -> bool:
        wanted = self._wanted_size(index)
        fits = _fits(photo.size, wanted)
        if photo.size != wanted:
            entry = "{} ({}×{}, not {}×{})".format(self._names[index], *photo.size, *wanted)
            self.findings[_RESIZED if fits else _MISSHAPEN].append(entry)
        return fits

    def shots(self) -> list[Shot | None]:
        photos, images = self.photos(), self._cameras.images
        find_mask = self._finder("masks", images.masks, decoding.mask_file)
        find_depth = self._finder("depths", images.depths, decoding.depth_file)

        def shot(index: int) -> Shot | None:
            if (photo := photos[index]) is None:
                return None
            mask = self._checked("masks", index, photo, find_mask)
            depth = self._checked("depths", index, photo, find_depth)
            if mask and mask.size != (size := photo.picture.size):
                mask = mask.changed(partial(turning.resized, size=size), size)
            found = Shot(photo.picture, mask, depth, self._folder.margin, self._folder.root)
            return reduce(lambda each, change: change(each), self._folder.changes, found)

        return list(thread_map(shot, range(len(photos)), "finding masks"))

    def _finder(
        self, kind: str, paths: tuple[str, ...] | None, opened: Callable[[Source], Picture]
    ) -> _Finder:
        """By the paths that the camera file gives, or else by the names of the photos."""
        if paths:
            return lambda index: opened(self._folder.root.child(paths[index]))
        if kind == "depths" and (depth_of := self._folder.depth_of):
            return lambda index: depth_of(posixpath.basename(self._names[index]))
        files, contested, unmatched = find_companions(kind, self.matcher, self._folder.root)
        what = _COMPANIONS[kind]
        if unmatched:
            self.findings[
                "dropped", "masks", f"{what} that match no photo, or one that has another"
            ] += unmatched
        if names := [name for index, name in enumerate(self._names) if index in contested]:
            cause = "that fit several photos, or are one of several"
            self.findings["dropped", "masks", f"{what} {cause}, for"] += names
        return lambda index: opened(files[index]) if index in files else None

    def _checked(self, kind: str, index: int, photo: _Photo, find: _Finder) -> Picture | None:
        try:
            if (found := find(index)) is None or (found := _turned_like(photo, found)):
                return found
            cause = "that do not have their photo's shape"
        except OutsideError:
            raise
        except InputError:
            cause = "that are missing or cannot be opened"
        self.findings["dropped", "masks", f"{_COMPANIONS[kind]} {cause}, for"].append(
            self._names[index]
        )
        return None


def _turned_like(photo: _Photo, other: Picture) -> Picture | None:
    """A mask or depth map the way up that its photo is; None if no turn gives it that shape.

    It may have been made from the photo as it is stored, or as a viewer shows it.
    """
    size, orientation = photo.picture.size, photo.orientation
    turns = [1]
    if photo.is_turned and other.orientation == orientation:
        turns = [orientation]
    elif other.orientation > 4:
        turns.append(other.orientation)
    elif orientation > 4:
        turns.append(orientation if photo.is_turned else turning.opposite(orientation))
    choices = (other if turn == 1 else turning.turned(other, turn) for turn in turns)
    return next((each for each in choices if _same_shape(each.size, size)), None)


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
