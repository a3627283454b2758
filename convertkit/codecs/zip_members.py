"""The files in a format that is a ZIP archive, without copying those that are not compressed."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.runtime import allocate
from convertkit.storage.source import Source
from convertkit.storage.stream import ranged_stream

__all__ = ["ZipMembers"]

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_CHUNK = 1 << 20
_MOST_DEFLATED = 1100
"""Deflate cannot shrink anything by a larger factor."""
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


@contextmanager
def _damage(what: str) -> Iterator[None]:
    try:
        yield
    except (*_ZIP_ERRORS, OSError) as error:
        raise InputError(f"{what} is damaged ({error}); the copy may be incomplete") from error


class ZipMembers:
    """An open ZIP archive. Only its directory is read until a file is asked for."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        with _damage("the ZIP archive's directory"):
            self._archive = zipfile.ZipFile(ranged_stream(source.read, source.size))
        self.sizes = {entry.filename: entry.file_size for entry in self._archive.infolist()}
        """The bytes in each file, by its path."""
        limits.check("decompressed_bytes", sum(self.sizes.values()))

    def read(self, name: str) -> memoryview:
        """A file's bytes. A large stored file is mapped, and its checksum is not tested."""
        entry = self._entry(name)
        if entry.compress_type == zipfile.ZIP_STORED and entry.file_size > _CHUNK:
            header = self._source.read_exactly(entry.header_offset, _LOCAL_HEADER.size, name)
            signature, *lengths = _LOCAL_HEADER.unpack(header)
            if signature != b"PK\x03\x04" or entry.compress_size != entry.file_size:
                raise InputError(f"{name} is not as the ZIP archive's directory describes it")
            start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
            self._source.require(start + entry.file_size, name)
            return self._mapped[start : start + entry.file_size]
        data, end = allocate(entry.file_size, np.uint8).data, 0
        for chunk in self._chunks(entry):
            data[end : (end := end + len(chunk))] = chunk
        if end != entry.file_size:
            raise InputError(f"{name} is shorter than the ZIP archive's directory says")
        return data

    def is_intact(self, name: str) -> bool:
        """Whether a file matches its checksum."""
        try:
            return sum(map(len, self._chunks(self._entry(name)))) == self.sizes[name]
        except InputError:
            return False

    @cached_property
    def _mapped(self) -> memoryview:
        return self._source.buffer()

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if name not in self.sizes:
            raise InputError(f"the ZIP archive lacks {name[:80]}")
        entry = self._archive.getinfo(name)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name} is neither stored nor deflated; zip it again")
        self._source.require(entry.header_offset + entry.compress_size, name)
        if entry.header_offset < 0 or entry.file_size > _MOST_DEFLATED * entry.compress_size:
            raise InputError(f"{name} is not as the ZIP archive's directory describes it")
        return entry

    def _chunks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        with _damage(entry.filename), self._archive.open(entry) as file:
            while chunk := file.read(_CHUNK):
                yield chunk
