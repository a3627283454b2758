"""Finds the photo of each pose. A file serves one pose, or none."""

import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from convertkit.errors import InputError
from convertkit.model.cameras.folders import (
    PHOTO_SUFFIX,
    PhotoFolder,
    below_shared_folder,
)
from convertkit.model.cameras.pictures import Size
from convertkit.photos.decoding import photo_file
from convertkit.photos.listing import Listing, is_picture
from convertkit.photos.pairing import Pairing, in_any_case, with_any_suffix
from convertkit.runtime import thread_map
from convertkit.storage.names import OutsideError
from convertkit.storage.source import Source

# A camera that saves RAW and JPEG gives both one name. Only the JPEG can be opened.
UNOPENED = re.compile(r"\.(dng|exr|jxl)\Z", re.I)


class Matcher:
    """The files of the photos that `names` name. Without `asks`, only listed files are found."""

    def __init__(self, folder: PhotoFolder, names: Sequence[str], *, asks: bool = True) -> None:
        self._folder = folder
        self._names = [posixpath.normpath(name) for name in (*names, *folder.unposed)]
        root, self._places = folder.photo_places
        self.listing = Listing(root, asks=asks)
        self._pairing = Pairing(len(self._names))
        self._match()
        self.found = self._pairing.found
        """By a name's index: a place, and the file's path inside it."""
        found = map(self.found.get, range(len(names)))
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
        opened = [path for path in photos if not UNOPENED.search(path)]
        rounds = (in_any_case, photos), (with_any_suffix, opened), (with_any_suffix, photos)
        for key, some in rounds:
            if self._pairing.open and some:
                self._pairing.offer(list(map(key, names)), place, some, key, by_ends=by_ends)

    def name_as_found(self, index: int) -> str:
        """The name of a photo that was found, with any further folders that its file lies in."""
        name, (_, path) = self._names[index], self.found[index]
        return path if path.count("/") > name.count("/") else name

    def paths(self) -> list[str]:
        """Each photo's path in its place, or its name if it has no file. The unposed come last."""
        return [self.found[i][1] if i in self.found else name for i, name in enumerate(self._names)]


def photo_names(folder: PhotoFolder) -> list[str]:
    """The sorted names of the photos in the first place that has any."""
    root, places = folder.photo_places
    listing = Listing(root)
    for place in places:
        if names := list(filter(is_picture, listing.names(place) or ())):
            return names
        if listing.refusal:
            with naming_photo_dir():
                raise listing.refusal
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
