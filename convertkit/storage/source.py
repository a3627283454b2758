"""The read-only view of a file or folder that a reader is given."""

import io
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.json_text import parse_json
from convertkit.storage.names import INTERRUPTED

HEAD_BYTES = 4096
_GIT_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_TEXT_ENCODING = "utf-8-sig"  # UTF-8, with or without the byte order mark that Windows tools add


class Source(ABC):
    """A file or a folder: on disk, in memory or behind a URL."""

    def __init__(self, name: str, basename: str, sizes_read: dict[str, int] | None = None) -> None:
        self.name = name
        """As messages show it."""
        self.basename = basename
        """The last part of the path."""
        self.sizes_read = {} if sizes_read is None else sizes_read
        """The size of each file that was read through this source or its relatives, by name."""

    @abstractmethod
    def exists(self) -> bool: ...

    @property
    @abstractmethod
    def is_folder(self) -> bool: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The bytes in a file."""

    @abstractmethod
    def read(self, offset: int = 0, length: int | None = None) -> bytes:
        """Up to `length` bytes from `offset`, or all the rest. One request, for a URL."""

    @abstractmethod
    def buffer(self) -> memoryview:
        """The whole file, memory-mapped where it can be: use this for large files."""

    @abstractmethod
    def open(self) -> BinaryIO:
        """A seekable stream, which the caller closes."""

    @abstractmethod
    def local_path(self) -> Path:
        """A file on disk with these bytes, for a library that insists; valid as long as `self`."""

    @abstractmethod
    def names(self) -> list[str]:
        """What a folder holds, sorted."""

    @abstractmethod
    def child(self, relative: str) -> "Source":
        """A file or folder inside this folder. A path that leaves the folder is refused.

        A symbolic link that leads out of the input's folder is refused when it is read or listed.
        """

    @property
    @abstractmethod
    def parent(self) -> "Source":
        """The folder that holds this. Going above the input makes that the input's folder."""

    @property
    def location(self) -> str:
        """The path or URL that opens this again. Unlike `name`, it may hold a secret."""
        return self.name

    @property
    def version(self) -> str:
        """Text that changes when a file does, as far as that shows without reading it."""
        return str(self.size)

    def sibling(self, relative: str) -> "Source":
        """A file that this one names. A path that leaves this one's folder is refused."""
        return self.parent.child(relative)

    def with_query(self, query: str) -> "Source":
        """This file, asked for with the query of the URI that named it. Only a web server cares."""
        return self

    def reaching(self, folder: "Source") -> "Source":
        """This source, with its links also free to lead into a `folder` that the user named."""
        return self

    def refuse_if_outside(self) -> None:  # noqa: B027 (only files on disk can be links)
        """Refuse now, as reading would, a symbolic link that leads out of the input's folder."""

    @cached_property
    def head(self) -> bytes:
        """The first 4 KiB of a file, for sniffers; empty for a folder."""
        return b"" if self.is_folder else self.read(0, HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """`head` as text, for sniffers. Bytes that are not UTF-8 become U+FFFD."""
        return self.head.decode(_TEXT_ENCODING, "replace")

    def read_exactly(self, offset: int, length: int, what: str) -> bytes:
        """`length` bytes from `offset`, or an error saying that the file ends inside `what`."""
        self.require(offset + length, what)
        return self.read(offset, length)

    def require(self, end: int, what: str) -> None:
        """Refuse a file that ends before byte `end`, where `what` does."""
        if end > self.size:
            raise InputError(
                f"the file has {self.size:,} bytes, but {what} would end at byte {end:,}; "
                "the copy may be incomplete",
                self.name,
            )

    def refuse_if_interrupted(self) -> None:
        """Refuse a stand-in for a file that was not written or not fetched, and say what to do."""
        if self.head == INTERRUPTED:
            raise InputError(INTERRUPTED.decode().strip(), self.name)
        if self.head.startswith(_GIT_LFS_POINTER):
            raise InputError(
                "is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository, "
                "or download the file by its own link",
                self.name,
            )

    def text(self) -> str:
        """The file as UTF-8 text, without a BOM."""
        self.refuse_if_interrupted()
        try:
            return self.read().decode(_TEXT_ENCODING)
        except UnicodeDecodeError as error:
            message = f"byte {error.start:,} is not UTF-8; save the file as UTF-8"
            raise InputError(message, self.name) from error

    def open_text(self, errors: str = "strict", newline: str | None = None) -> TextIO:
        """`text` as a stream, which the caller closes. The arguments are those of `open`."""
        return io.TextIOWrapper(self.open(), _TEXT_ENCODING, errors, newline)

    def json(self, limits: Limits) -> Any:
        """The file as JSON values."""
        self.refuse_if_interrupted()
        limits.check("text_bytes", self.size)
        return parse_json(self.read(), limits, self.name)


class GlobSource(Source):
    """The files that a pattern matches, as if a folder held just those."""
