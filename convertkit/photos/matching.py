"""Finds the photo, mask and depth map of each pose. A file serves one pose, or none."""

import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from convertkit.errors import InputError
from convertkit.model.cameras.folders import (
    PHOTO_SUFFIX,
    PhotoFolder,
    below_shared_folder,
    without_suffix,
)
from convertkit.model.cameras.pictures import Size
from convertkit.photos.decoding import photo_file
from convertkit.photos.listing import Listing, is_picture
from convertkit.photos.pairing import Key, Pairing, in_any_case, with_any_suffix
from convertkit.runtime import thread_map
from convertkit.storage.names import OutsideError
from convertkit.storage.source import Source

# A camera that saves RAW and JPEG gives both one name. Only the JPEG can be opened.
_UNOPENED = re.compile(r"\.(dng|exr|jxl)\Z", re.I)
_MASK_MARK = re.compile(r"[._-]mask\Z")
_COMPANION_FOLDERS = {"masks": ("masks", "mask"), "depths": ("depths",)}


class Companions(NamedTuple):
    """The masks or the depth maps of a capture, by the index of their photo."""

    files: dict[int, Source]
    contested: set[int]
    unmatched: list[str]
    """The paths of those that belong to no photo."""


class Matcher:
    """The files of the photos that `names` name. Without `asks`, only listed files are found."""

    def __init__(self, folder: PhotoFolder, names: Sequence[str], *, asks: bool = True) -> None:
        self._folder, self._count = folder, len(names)
        self._names = [posixpath.normpath(name) for name in (*names, *folder.unposed)]
        root, self._places = folder.photo_places
        self.listing = Listing(root, asks=asks)
        self._companions = Listing(folder.root) if folder.chosen else self.listing
        self._pairing = Pairing(len(self._names))
        self._match()
        found = map(self._pairing.found.get, range(self._count))
        self.files = [each and self.listing.at(*each) for each in found]
        """The file of each name, or None."""
        self.contested = self._pairing.contested
        """The indices of the names that have several files, or share one with another name."""

    def _match(self) -> None:
        pairing, listing = self._pairing, self.listing
        # A capture that has moved is found without the folders that all its names begin with.
        for names in dict.fromkeys(map(tuple, (self._names, below_shared_folder(self._names)))):
            for place in self._places:
                paths = listing.beside(place, (names[index] for index in pairing.open))
                pairing.offer(names, place, paths)
                self._offer_loosely(names, place, paths, by_ends=False)
        for place in self._places:
            # Below the input's own folder lie earlier outputs and renders with the same names.
            if pairing.open and (place or self._folder.chosen):
                self._offer_loosely(self._names, place, listing.below(place), by_ends=True)

    def _offer_loosely(
        self, names: Sequence[str], place: str, paths: list[str], *, by_ends: bool
    ) -> None:
        photos = list(filter(PHOTO_SUFFIX.search, paths))
        opened = [path for path in photos if not _UNOPENED.search(path)]
        for key, some in (
            (in_any_case, photos),
            (with_any_suffix, opened),
            (with_any_suffix, photos),
        ):
            if self._pairing.open and some:
                self._pairing.offer(list(map(key, names)), place, some, key, by_ends=by_ends)

    def name_as_found(self, index: int) -> str:
        """The name of a photo that was found, with any further folders that its file lies in."""
        name, (_, path) = self._names[index], self._pairing.found[index]
        return path if path.count("/") > name.count("/") else name

    def companions(self, kind: str) -> Companions:
        """The "masks" or "depths" that are named after the photos, as a.jpg.png or a.png."""
        names, listing = self._all_photos(), self._companions
        pairing, listed = Pairing(len(names)), []
        whole, stems = list(map(in_any_case, names)), list(map(with_any_suffix, names))
        keys: list[Key] = [with_any_suffix]
        if kind == "masks":
            keys.append(without_mask_mark)
        for place in _COMPANION_FOLDERS[kind]:
            paths = self._companions_in(place, names)
            listed += [(place, path) for path in paths]
            for by_ends in (False, True) if paths else ():
                for key in keys:
                    for spelling in (whole, stems):
                        pairing.offer(spelling, place, paths, key, by_ends=by_ends)
        files = {index: listing.at(*found) for index, found in pairing.found.items()}
        if kind == "masks":
            files = self._masks_beside_photos() | files
        if listing.refusal:
            raise listing.refusal
        # An earlier conversion into this folder may have copied a.jpg.png to a.png.
        of_stem = {stems[index]: file for index, file in files.items()}

        def is_copy(place: str, path: str) -> bool:
            used = of_stem.get(with_any_suffix(path))
            return used is not None and used.read() == listing.at(place, path).read()

        left = (each for each in listed if not (pairing.is_taken(*each) or is_copy(*each)))
        unmatched = [posixpath.join(*each) for each in left]
        return Companions(files, pairing.contested, unmatched)

    def _companions_in(self, place: str, names: list[str]) -> list[str]:
        listing = self._companions
        if listing.names(place) is None and place not in _COMPANION_FOLDERS:
            return []
        # A server may list no folders, and then the usual names are asked for one by one.
        usual = (f"{each}.png" for name in names for each in (name, without_suffix(name)))
        paths = dict.fromkeys([*listing.below(place), *listing.beside(place, usual)])
        return [path for path in paths if is_picture(path)]

    def _all_photos(self) -> list[str]:
        """The names as they lie on disk, and then the photos there that no pose uses.

        Those have a claim to their own masks, which must be neither given away nor called strays.
        """
        found, listing = self._pairing.found, self.listing
        names = [found[i][1] if i in found else name for i, name in enumerate(self._names)]
        known = set(names)
        for place in {place for place, _ in found.values()}:
            paths = listing.below(place) if place else listing.beside(place, names)
            names += [
                path
                for path in paths
                if path not in known and is_picture(path) and not _UNOPENED.search(path)
                and not _MASK_MARK.search(with_any_suffix(path))
            ]  # fmt: skip
        return names

    def _masks_beside_photos(self) -> dict[int, Source]:
        """RealityScan's a.jpg.mask.png, and Metashape's a_mask.png."""
        found, files = self._pairing.found, dict[int, Source]()
        for place in {place for place, _ in found.values()}:
            photos = {index: path for index, (where, path) in found.items() if where == place}
            paths = [
                path
                for path in self.listing.beside(place, (f"{p}.mask.png" for p in photos.values()))
                if _MASK_MARK.search(with_any_suffix(path))
                and not self._pairing.is_taken(place, path)
            ]
            pairing, indices = Pairing(len(photos)), list(photos)
            for key in (in_any_case, with_any_suffix):
                pairing.offer(list(map(key, photos.values())), place, paths, without_mask_mark)
            files |= {indices[i]: self.listing.at(*each) for i, each in pairing.found.items()}
        return files


def without_mask_mark(path: str) -> str:
    return _MASK_MARK.sub("", with_any_suffix(path))


def photo_names(folder: PhotoFolder) -> list[str]:
    """The sorted names of the photos in the first place that has any."""
    root, places = folder.photo_places
    listing = Listing(root)
    for place in places:
        if names := list(filter(is_picture, listing.names(place) or ())):
            return names
    return []


def photo_files(folder: PhotoFolder, names: Sequence[str]) -> list[Source | None]:
    """The file of each photo, or None where it is missing or could be another photo's."""
    return Matcher(folder, names).files


def photo_sizes(folder: PhotoFolder, names: Sequence[str]) -> list[Size | None]:
    """The width and height of each photo as it is stored, or None where it cannot be opened."""
    matcher = Matcher(folder, names)

    def size(file: Source | None) -> Size | None:
        if file is None:
            return None
        file.refuse_if_outside()
        with suppress(InputError):
            return photo_file(file).size
        return None

    with warnings.catch_warnings(action="ignore"), naming_photo_dir():
        if matcher.listing.refusal and not all(matcher.files):
            raise matcher.listing.refusal
        return list(thread_map(size, matcher.files, "measuring photos"))


@contextmanager
def naming_photo_dir() -> Iterator[None]:
    """Adds to the refusal of a link that leads out of the capture how the user can allow it."""
    try:
        yield
    except OutsideError as error:
        advice = "--photo-dir DIR names a folder that the capture's pictures may lie in"
        raise OutsideError(f"{error.message}. {advice}", error.file) from error
