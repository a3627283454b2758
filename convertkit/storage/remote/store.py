"""Files in object stores, and on every other file system that fsspec knows."""

import glob
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import fsspec

from convertkit.errors import ConvertkitError, InputError, MissingExtraError
from convertkit.storage.names import inside_folder, shown
from convertkit.storage.remote.ranged import RangedSource
from convertkit.storage.source import GlobSource, Source

_DOWNLOAD_STEP = 32 << 20


@dataclass(frozen=True)
class Place:
    """A path on one of fsspec's file systems."""

    system: Any
    path: str
    url: str

    @property
    def name(self) -> str:
        return shown(self.url)

    def __truediv__(self, relative: object) -> "Place":
        if str(relative) == ".":
            return self
        url = posixpath.join(self.url, str(relative))
        return Place(self.system, posixpath.join(self.path, str(relative)), url)

    @property
    def parent(self) -> "Place":
        url = self.url.rstrip("/").rpartition("/")[0]
        return Place(self.system, posixpath.dirname(self.path), url)


@contextmanager
def explained(name: str, failure: type[ConvertkitError]) -> Iterator[None]:
    """Each store's client has exceptions of its own; all of them become a `failure`."""
    try:
        yield
    except ConvertkitError:
        raise
    except ImportError as error:
        raise MissingExtraError(f"fsspec lacks a driver for this URL: {error}", name) from error
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, FileNotFoundError) and " " not in cause:  # It is just the path.
            cause = "No such file or directory"
        verb = "read" if failure is InputError else "written"
        raise failure(f"cannot be {verb}: {cause}", name) from error


def locate(url: str, failure: type[ConvertkitError]) -> Place:
    with explained(shown(url), failure):
        system, path = fsspec.url_to_fs(url)
        system.invalidate_cache()  # fsspec keeps listings for as long as the process lives.
    return Place(system, path.rstrip("/") or path, url)


class StoreSource(RangedSource):
    def __init__(self, place: Place, sizes_read: dict[str, int] | None = None) -> None:
        super().__init__(place.name, posixpath.basename(place.path), sizes_read)
        self._place = place

    @property
    def location(self) -> str:
        return self._place.url

    @cached_property
    def _facts(self) -> dict[str, Any]:
        with explained(self.name, InputError), suppress(FileNotFoundError):
            return dict(self._place.system.info(self._place.path))
        return {}

    def exists(self) -> bool:
        return bool(self._facts)

    @property
    def is_folder(self) -> bool:
        return self._facts.get("type") == "directory"

    @property
    def size(self) -> int:
        if not self.exists():
            raise InputError("cannot be read: No such file or directory", self.name)
        return int(self._facts["size"] or 0)

    @property
    def version(self) -> str:
        keys = ("ETag", "etag", "mtime", "modify", "created")
        return f"{self.size} {next((self._facts[key] for key in keys if key in self._facts), '')}"

    def _fetch(self, start: int, end: int) -> bytes:
        with explained(self.name, InputError):
            data = self._place.system.cat_file(self._place.path, start=start, end=end)
        if len(data) != end - start:
            raise InputError("changed in the store while it was being read; try again", self.name)
        return bytes(data)

    def _download(self) -> None:
        with self._new_copy() as file:
            for chunk in self._chunks():
                file.write(chunk)

    def _chunks(self) -> Iterator[bytes]:
        # An open file, unlike separate ranges, notices if the object is replaced meanwhile.
        with explained(self.name, InputError), self._place.system.open(self._place.path) as file:
            while chunk := file.read(_DOWNLOAD_STEP):
                yield chunk

    def names(self) -> list[str]:
        with explained(self.name, InputError):
            paths = self._place.system.ls(self._place.path, detail=False)
        inside = {path.rstrip("/") for path in paths} - {self._place.path}
        return sorted(map(posixpath.basename, inside))

    def child(self, relative: str) -> Source:
        return StoreSource(self._place / inside_folder(relative), self.sizes_read)

    @property
    def parent(self) -> Source:
        return StoreSource(self._place.parent, self.sizes_read)


class StoreGlob(StoreSource, GlobSource):
    def __init__(self, pattern: Place) -> None:
        folder = pattern.parent
        while glob.has_magic(folder.path):
            folder = folder.parent
        super().__init__(folder)
        self.name = pattern.name
        with explained(self.name, InputError):
            paths = pattern.system.glob(pattern.path)
        self._matches = sorted(posixpath.relpath(path, folder.path) for path in paths)
        if not self._matches:
            raise InputError("no file matches this pattern", self.name)

    def names(self) -> list[str]:
        return self._matches
