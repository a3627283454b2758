"""The files in a capture's folders. Each folder is listed once, since that may be a request."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from convertkit.errors import InputError
from convertkit.model.cameras.folders import PHOTO_SUFFIX
from convertkit.storage.names import OutsideError, canonical
from convertkit.storage.source import Source

# These hold other pictures under the photos' own names.
_NOT_PHOTOS = re.compile(r"(masks?|depths?|confidence|normals?)(_\d+)?|images_\d+(_png)?", re.I)
_DEEPEST = 6


def is_picture(path: str) -> bool:
    """macOS leaves a hidden ._a.jpg beside each a.jpg on a memory card."""
    return PHOTO_SUFFIX.search(path) is not None and not posixpath.basename(path).startswith(".")


class Listing:
    """All paths start from `place`, a folder inside `root`.

    `asks` allows a request for each file in a folder that the server does not list.
    """

    def __init__(self, root: Source, *, asks: bool = True) -> None:
        self.root, self._asks = root, asks
        self.refusal: OutsideError | None = None
        """Set once a folder has turned out to be a link that leads out of the input."""
        self._names: dict[str, list[str] | None] = {}

    def at(self, place: str, path: str) -> Source:
        return self.root.child(posixpath.join(place, path))

    def beside(self, place: str, paths: Iterable[str]) -> list[str]:
        """The files in the folders of `paths`. If a server lists none, those `paths` that exist."""
        wanted: dict[str, list[str]] = {}
        for path in paths:
            wanted.setdefault(posixpath.dirname(path), []).append(path)
        found = []
        for folder, inside in wanted.items():
            if (names := self.names(place, folder)) is None:
                asked = dict.fromkeys(inside if self._asks else ())
                found += [path for path in asked if self.is_file(place, path)]
            else:
                listed = (posixpath.join(folder, name) for name in names)
                found += [p for p in listed if PHOTO_SUFFIX.search(p) or self.is_file(place, p)]
        return found

    def below(self, place: str) -> list[str]:
        """The pictures in `place` and in its folders, such as a memory card's 100MEDIA."""
        found, folders, seen = [], [""], set()
        for folder in folders:
            for name in self.names(place, folder) or ():
                path = posixpath.join(folder, name)
                if name.startswith(".") or _NOT_PHOTOS.fullmatch(name):
                    continue
                if PHOTO_SUFFIX.search(name):
                    found.append(path)
                elif path.count("/") < _DEEPEST and (real := self._real_folder(place, path)):
                    folders += [path] * (real not in seen)  # Links may lead round in a circle.
                    seen.add(real)
        return found

    def names(self, place: str, folder: str = "") -> list[str] | None:
        """None if the folder is not there, or cannot be listed."""
        path = posixpath.join(place, folder).rstrip("/")
        if path not in self._names:
            self._names[path] = None
            with suppress(InputError, UnicodeError):
                source = self.root.child(path) if path else self.root
                try:
                    self._names[path] = source.names()
                except OutsideError as error:
                    self._names[path], self.refusal = [], self.refusal or error
        return self._names[path]

    def is_file(self, place: str, path: str) -> bool:
        with suppress(InputError, UnicodeError):
            return (file := self.at(place, path)).exists() and not file.is_folder
        return False

    def _real_folder(self, place: str, path: str) -> str | None:
        with suppress(InputError, UnicodeError):
            if (source := self.at(place, path)).is_folder:
                return canonical(source.name)
        return None
