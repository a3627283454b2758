"""Finds the index and the images of a SOG, in a ZIP or side by side."""

import posixpath
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import parse_json
from convertkit.plugin import Source
from convertkit_plugins.sog import INDEX_NAME

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


class Files(ABC):
    """Files by their paths from the folder of the index."""

    index: str

    @abstractmethod
    def size(self, name: str) -> int:
        """The bytes in a file, or an error that it is missing."""

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    def json(self, name: str, limits: Limits) -> Any:
        limits.check("header_bytes", self.size(name))
        return parse_json(self.read(name), limits)


class Folder(Files):
    def __init__(self, folder: Source, index: Source) -> None:
        index.refuse_if_interrupted()
        self._folder, self._index = folder, index
        self.index = index.basename

    def _source(self, name: str) -> Source:
        source = self._index if name == self.index else self._folder.child(name)
        if not source.exists():
            raise InputError(f"{name} is missing; an unbundled SOG needs all of its files")
        return source

    def size(self, name: str) -> int:
        return self._source(name).size

    def read(self, name: str) -> bytes:
        data = (source := self._source(name)).read()
        if data.isascii():  # No image is, but a stand-in for one is.
            source.refuse_if_interrupted()
        return data


class Bundle(Files):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        indexes = [name for name in archive.namelist() if posixpath.basename(name) == INDEX_NAME]
        if not indexes:
            raise InputError("this ZIP has no meta.json, so it is not a SOG")
        # Zipping a folder puts everything one level down.
        depth = min(name.count("/") for name in indexes)
        outermost = sorted(name for name in indexes if name.count("/") == depth)
        if len(set(outermost)) > 1:
            raise InputError(
                f"this ZIP holds several scenes ({', '.join(outermost[:3])}); unzip it"
            )
        self.root, self.index = posixpath.split(outermost[-1])

    def _entry(self, name: str) -> zipfile.ZipInfo:
        try:
            return self.archive.getinfo(posixpath.normpath(posixpath.join(self.root, name)))
        except KeyError:
            raise InputError(f"{name} is missing from the bundle") from None

    def size(self, name: str) -> int:
        return self._entry(name).file_size

    def read(self, name: str) -> bytes:
        entry = self._entry(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} is neither stored nor deflated; unzip the bundle first")
        try:
            # Asking for the declared size and no more stops an entry that expands past it.
            with self.archive.open(entry) as file:
                return file.read(entry.file_size + 1)
        except (*_ZIP_ERRORS, OSError) as error:
            raise InputError(
                f"{name} is damaged, or not of the size that the ZIP declares ({error})"
            ) from error


@contextmanager
def open_files(source: Source) -> Iterator[Files]:
    if source.is_folder:
        if not (index := source.child(INDEX_NAME)).exists():
            raise InputError("this folder has no meta.json, so it is not a SOG")
        yield Folder(source, index)
    elif source.head.startswith(b"PK"):
        with source.open() as stream:
            try:
                archive = zipfile.ZipFile(stream)
            except (*_ZIP_ERRORS, OSError) as error:
                message = f"the ZIP's directory is damaged ({error}); the copy may be incomplete"
                raise InputError(message) from error
            yield Bundle(archive)
    elif source.basename.lower().endswith(".sog") and b"{" not in source.head[:64]:
        raise InputError("not a SOG: a bundle is a ZIP, and this does not start like one")
    else:
        yield Folder(source.parent, source)
