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
from convertkit.limits import Limits
from convertkit.storage.copies import copy_within_limits
from convertkit.storage.names import INTERRUPTED, inside_folder, shown, without_secrets
from convertkit.storage.remote.ranged import RangedSource
from convertkit.storage.remote.store_swap import StoreSwap
from convertkit.storage.source import GlobSource, Source

_DOWNLOAD_STEP = 32 << 20
_DEEPEST_INDEX = 3  # as in sparse/0/cameras.bin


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
        raise failure(f"cannot be {verb}: {without_secrets(cause)}", name) from error


def locate(url: str, failure: type[ConvertkitError]) -> Place:
    with explained(shown(url), failure):
        system, path = fsspec.url_to_fs(url)
        system.invalidate_cache()  # fsspec keeps listings for as long as the process lives.
    return Place(system, path.rstrip("/") or path, url)


def open_in_store(url: str, limits: Limits) -> Source:
    """The file, folder or glob at `url`, which must exist."""
    place = locate(url, InputError)
    source = StoreSource(place, limits)
    if not source.exists():
        if glob.has_magic(place.path):
            return StoreGlob(place, limits)
        source.read()  # raises what the store answered
    return source


class StoreSource(RangedSource):
    def __init__(
        self, place: Place, limits: Limits, sizes_read: dict[str, int] | None = None
    ) -> None:
        super().__init__(place.name, posixpath.basename(place.path), limits, sizes_read)
        self._place = place
        self._absence = "No such file or directory"

    @property
    def location(self) -> str:
        return self._place.url

    @cached_property
    def _facts(self) -> dict[str, Any]:
        with explained(self.name, InputError):
            try:
                return dict(self._place.system.info(self._place.path))
            except FileNotFoundError:
                pass
            except PermissionError as error:
                # S3 answers 403 for a missing key, unless we may list the bucket.
                self._absence = f"access is denied, or there is no such file ({error})"
        return {}

    def exists(self) -> bool:
        return bool(self._facts)

    @property
    def is_folder(self) -> bool:
        return self._facts.get("type") == "directory"

    @property
    def size(self) -> int:
        if not self.exists():
            raise InputError(f"cannot be read: {without_secrets(self._absence)}", self.name)
        return int(self._facts["size"] or 0)

    @property
    def version(self) -> str:
        keys = ("ETag", "etag", "mtime", "modify", "created")
        return f"{self.size} {next((self._facts[key] for key in keys if key in self._facts), '')}"

    def refuse_if_interrupted(self) -> None:
        """A swap is looked for only once its marker is met, since each look is a request."""
        if self.head == INTERRUPTED:
            folder = self._place
            for _ in range(_DEEPEST_INDEX):
                folder = folder.parent
                with suppress(InputError), explained(self.name, InputError):  # We may only read.
                    StoreSwap(folder.system, folder.path).settle()
            self._place.system.invalidate_cache()
            del self.head, self._facts
            self._first_bytes = self._copy = None
        super().refuse_if_interrupted()

    def _fetch(self, start: int, end: int) -> bytes:
        with explained(self.name, InputError):
            data = self._place.system.cat_file(self._place.path, start=start, end=end)
        if len(data) != end - start:
            raise InputError("changed in the store while it was being read; try again", self.name)
        return bytes(data)

    def _download(self) -> None:
        self._limits.check("decompressed_bytes", self.size, self.name)
        with self._new_copy() as file:
            copy_within_limits(self._chunks(), file, self._limits, self.name)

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
        return StoreSource(self._place / inside_folder(relative), self._limits, self.sizes_read)

    @property
    def parent(self) -> Source:
        return StoreSource(self._place.parent, self._limits, self.sizes_read)


class StoreGlob(StoreSource, GlobSource):
    def __init__(self, pattern: Place, limits: Limits) -> None:
        folder = pattern.parent
        while glob.has_magic(folder.path):
            folder = folder.parent
        super().__init__(folder, limits)
        self.name = pattern.name
        with explained(self.name, InputError):
            paths = pattern.system.glob(pattern.path)
        self._matches = sorted(posixpath.relpath(path, folder.path) for path in paths)
        if not self._matches:
            raise InputError("no file matches this pattern", self.name)

    def names(self) -> list[str]:
        return self._matches
