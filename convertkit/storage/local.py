"""Sources on this machine: files, folders, globs, bytes and streams."""

import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.runtime.mapping import map_file
from convertkit.storage.bounds import Bounds, real
from convertkit.storage.copies import chunks_of, copy_within_limits
from convertkit.storage.files import any_length, open_to_read
from convertkit.storage.names import OutsideError, inside_folder
from convertkit.storage.source import GlobSource, Source
from convertkit.storage.staging import scratch_file
from convertkit.storage.stream import ranged_stream
from convertkit.storage.swap import settle


def open_path(text: str, limits: Limits) -> Source:
    """The source for a file, folder, named pipe or glob."""
    path = Path(text).expanduser()
    with _naming(str(path)):
        settle([*reversed(path.absolute().parents), path])
        if path.is_fifo():
            with path.open("rb") as pipe:
                return spooled(pipe, str(path), limits)
        if glob.has_magic(str(path)) and not LocalSource(path).exists():
            return LocalGlob(path)
        any_length(path).stat()
    return LocalSource(path)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", name) from error


def _mapped(file: BinaryIO) -> memoryview:
    return map_file(file.fileno(), os.fstat(file.fileno()).st_size)


def spooled(stream: BinaryIO, name: str, limits: Limits) -> Source:
    """A stream's bytes, copied to a temporary file so that they can be mapped."""
    with _naming(name), tempfile.TemporaryFile() as file:
        copy_within_limits(chunks_of(stream), file, limits, name)
        file.flush()
        return MemorySource(_mapped(file), name)


class LocalSource(Source):
    """A file or folder on disk. With no `bounds`, it is one that the user named."""

    def __init__(
        self, path: Path, sizes_read: dict[str, int] | None = None, bounds: Bounds | None = None
    ) -> None:
        super().__init__(str(path), path.absolute().name, sizes_read)
        self._given = path
        self._path = any_length(path)
        self._bounds = bounds or Bounds((path,))
        self._is_folder: bool | None = None

    @cached_property
    def _is_inside(self) -> bool:
        return self._bounds.hold(self._given)

    def refuse_if_outside(self) -> None:
        if not self._is_inside:
            raise OutsideError(
                f"leads through a symbolic link to {real(self._given)}, which is outside the "
                "input's folder; such a file is read only if you name it, or copy it in",
                self.name,
            )

    def reaching(self, folder: Source) -> Source:
        if not isinstance(folder, LocalSource):
            return self
        return LocalSource(self._given, self.sizes_read, self._bounds | folder._bounds)

    def exists(self) -> bool:
        return os.path.exists(self._path)  # noqa: PTH110 (Path.exists raises on a long name)

    @property
    def is_folder(self) -> bool:
        # Each sniffer asks, and a file whose size is known has been found to be there.
        if "size" not in vars(self) or self._is_folder is None:
            self._is_folder = os.path.isdir(self._path)  # noqa: PTH112
        return self._is_folder

    @cached_property
    def size(self) -> int:
        self.refuse_if_outside()
        with _naming(self.name):
            return self._path.stat().st_size

    @property
    def version(self) -> str:
        with _naming(self.name):
            return f"{self.size} {self._path.stat().st_mtime_ns}"

    def read(self, offset: int = 0, length: int | None = None) -> bytes:
        rest = max(0, self.size - offset)
        with _naming(self.name), self.open() as file:
            file.seek(min(offset, self.size))
            return file.read(rest if length is None else min(length, rest))

    def buffer(self) -> memoryview:
        with _naming(self.name), self.open() as file:
            return _mapped(file)

    def open(self) -> BinaryIO:
        with _naming(self.name):
            return open_to_read(self.local_path())

    def local_path(self) -> Path:
        self.refuse_if_outside()
        if not self.is_folder:
            self.sizes_read[self.name] = self.size
        return self._path

    def names(self) -> list[str]:
        self.refuse_if_outside()
        with _naming(self.name):
            return sorted(entry.name for entry in self._path.iterdir())

    def child(self, relative: str) -> Source:
        return LocalSource(self._settled(inside_folder(relative)), self.sizes_read, self._bounds)

    def _settled(self, relative: str) -> Path:
        """The path, once no folder on the way to it is in the middle of a swap."""
        steps = list(accumulate(relative.split("/"), Path.joinpath, initial=self._given))
        settle(steps[1:])
        return steps[-1]

    @property
    def parent(self) -> Source:
        path = self._given.resolve() if self._given.name in ("", "..") else self._given
        bounds = self._bounds
        # A format may know that the input is part of a larger folder, as COLMAP's sparse/0 is.
        if self._given in bounds.named:
            bounds |= Bounds((path.parent,))
        return LocalSource(path.parent, self.sizes_read, bounds)


class LocalGlob(LocalSource, GlobSource):
    def __init__(self, pattern: Path) -> None:
        folder = next(folder for folder in pattern.parents if not glob.has_magic(str(folder)))
        super().__init__(folder)
        self.name = str(pattern)
        relative = str(pattern.relative_to(folder))
        matches = glob.glob(relative, root_dir=folder, recursive=True)  # noqa: PTH207
        self._matches = dict.fromkeys(sorted(match.replace(os.sep, "/") for match in matches))
        if not self._matches:
            quoted = self.name.startswith("'")  # Windows' cmd passes single quotes on.
            hint = "; put it in double quotes, not single ones" if quoted else ""
            raise InputError(f"no file matches this pattern{hint}", self.name)

    def names(self) -> list[str]:
        return list(self._matches)

    def child(self, relative: str) -> Source:
        if relative in self._matches:  # The user's pattern names it, wherever it may lead.
            return LocalSource(self._settled(relative), self.sizes_read)
        return super().child(relative)


class MemorySource(Source):
    """One file's bytes, with no folder around them."""

    def __init__(self, data: bytes | bytearray | memoryview, name: str = "<bytes>") -> None:
        self._data = memoryview(data).toreadonly().cast("B") if len(data) else memoryview(b"")
        super().__init__(name, Path(name).name, {name: len(self._data)})

    def exists(self) -> bool:
        return True

    @property
    def is_folder(self) -> bool:
        return False

    @property
    def size(self) -> int:
        return len(self._data)

    def read(self, offset: int = 0, length: int | None = None) -> bytes:
        return bytes(self._data[offset:][:length])

    def buffer(self) -> memoryview:
        return self._data

    def open(self) -> BinaryIO:
        return ranged_stream(self.read, self.size)

    @cached_property
    def _copy(self) -> Path:
        path = scratch_file(self, self.basename)
        path.write_bytes(self._data)
        return path

    def local_path(self) -> Path:
        return self._copy

    def names(self) -> list[str]:
        return []

    def child(self, relative: str) -> Source:
        raise InputError(
            f"needs the file {relative!r} beside it; give a path, not bytes", self.name
        )

    @property
    def parent(self) -> Source:
        return self
