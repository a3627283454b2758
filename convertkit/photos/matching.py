"""Finds the file of each photo, mask and depth map."""

import posixpath
import warnings
from collections.abc import Sequence
from contextlib import suppress

from convertkit.errors import InputError
from convertkit.model.cameras.folders import (
    PHOTO_SUFFIX,
    PhotoFolder,
    below_shared_folder,
    without_suffix,
)
from convertkit.model.cameras.pictures import Size
from convertkit.photos.decoding import photo_file
from convertkit.runtime import thread_map
from convertkit.storage.source import Source


def photo_names(folder: PhotoFolder) -> list[str]:
    """The sorted names of the photos in the first place that has any."""
    root, places = folder.photo_places
    for place in places:
        with suppress(InputError):
            found = filter(PHOTO_SUFFIX.search, root.child(place).names())
            if names := [name for name in found if not name.startswith(".")]:
                return names
    return []


def photo_files(folder: PhotoFolder, names: Sequence[str]) -> list[Source | None]:
    """The file of each photo, or None where it is missing."""
    return Finder(folder).photos(names)


def photo_sizes(folder: PhotoFolder, names: Sequence[str]) -> list[Size | None]:
    """The width and height of each photo as it is stored, or None where it cannot be opened."""

    def size(file: Source | None) -> Size | None:
        with suppress(InputError):
            return photo_file(file).size if file else None
        return None

    with warnings.catch_warnings(action="ignore"):
        return list(thread_map(size, photo_files(folder, names), "measuring photos"))


class Finder:
    """Looks up the files of a capture, listing each folder at most once."""

    def __init__(self, folder: PhotoFolder) -> None:
        self._folder = folder
        self._listings: dict[str, dict[str, list[str]]] = {}

    def photos(self, names: Sequence[str]) -> list[Source | None]:
        """The file of each name, or None. A capture that has moved is found by its names' ends."""
        root, places = self._folder.photo_places

        def find(*spellings: str) -> Source | None:
            paths = (posixpath.join(place, each) for each in spellings for place in places)
            return next(filter(None, (self.file(root, path) for path in paths)), None)

        return list(map(find, names, below_shared_folder(names)))

    def companion(self, kind: str, name: str) -> Source | None:
        """The file in `masks` or `depths` that is named after a photo, as a.jpg.png or a.png."""
        return self.file(self._folder.root, f"{kind}/{name}.png") or self.file(
            self._folder.root, f"{kind}/{without_suffix(name)}.png"
        )

    def file(self, root: Source, path: str) -> Source | None:
        """The file at `path`, or else the only one with that name in another case or suffix."""
        with suppress(InputError, UnicodeError):
            if (exact := root.child(path)).exists() and not exact.is_folder:
                return exact
            stem = without_suffix(exact.basename).lower()
            if len(alike := self._listing(exact.parent).get(stem, [])) == 1:
                return exact.sibling(alike[0])
        return None

    def _listing(self, folder: Source) -> dict[str, list[str]]:
        """The image files in a folder, by their lower-case names without the suffix."""
        if folder.name not in self._listings:
            listing: dict[str, list[str]] = {}
            with suppress(InputError):
                for name in filter(PHOTO_SUFFIX.search, folder.names()):
                    listing.setdefault(without_suffix(name).lower(), []).append(name)
            self._listings[folder.name] = listing
        return self._listings[folder.name]
