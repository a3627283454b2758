"""The place that a writer is given to write to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import BinaryIO, Protocol

from convertkit.errors import InputError
from convertkit.runtime.mapping import reserve
from convertkit.storage.files import create
from convertkit.storage.names import inside_folder
from convertkit.storage.source import Source


class Destination(Protocol):
    """What a sink needs of the output that it is part of."""

    root: PurePosixPath
    is_folder: bool

    def display(self, relative: PurePosixPath) -> str: ...
    def exists(self, relative: PurePosixPath) -> bool: ...
    def published(self, relative: PurePosixPath) -> Source: ...
    def stage(self, relative: PurePosixPath, *, index: bool) -> Path: ...
    def watch(self, index: PurePosixPath) -> None: ...
    def insist_on_claims(self) -> None: ...
    def claim(self, relative: PurePosixPath) -> None: ...
    def remove(self, relative: PurePosixPath, *, index: bool) -> None: ...


class Sink:
    """A file or folder of the output. Nothing shows at the target until the whole job succeeds.

    Of several files, the index (the one that readers start from) goes into place last. That is
    the sink that the writer was given if it is written as a file, and any marked `index=True`.
    """

    def __init__(self, output: Destination, relative: PurePosixPath, *, index: bool) -> None:
        self._output = output
        self._relative = relative
        self._index = index

    @property
    def name(self) -> str:
        """As messages show it."""
        return self._output.display(self._relative)

    @property
    def basename(self) -> str:
        return self._relative.name

    @property
    def is_folder(self) -> bool:
        """Whether the user named a folder: one that exists, or a path with a trailing slash."""
        return self._output.is_folder and self._relative == self._output.root

    def open(self) -> BinaryIO:
        """A new seekable file, which the caller closes."""
        return create(self.local_path())

    @contextmanager
    def open_sized(self, size: int) -> Iterator[Callable[[int, bytes | memoryview], None]]:
        """A new file of `size` bytes, as a function `put(offset, data)` that any thread may call.

        A worker can then write its block while that is in its cache. Bytes never put are zeros.
        """
        turn = Lock()

        def put(offset: int, data: bytes | memoryview) -> None:
            with turn:
                file.seek(offset)
                file.write(data)

        with self.open() as file:
            reserve(file.fileno(), size)
            yield put
            if file.seek(0, os.SEEK_END) < size:
                file.truncate(size)

    def write(self, data: bytes | bytearray | memoryview) -> None:
        """Make `data` the whole file."""
        self.local_path().write_bytes(data)

    def local_path(self) -> Path:
        """Where to create this file, for a library that insists on a path."""
        return self._output.stage(self._relative, index=self._index)

    def child(self, relative: str, *, index: bool = False) -> Sink:
        """A file or folder inside this one, which is then a folder."""
        return self._at(self._relative / inside_folder(relative), index)

    def sibling(self, relative: str, *, index: bool = False) -> Sink:
        """A file or folder beside this one."""
        return self._at(self._relative.parent / inside_folder(relative), index)

    def _at(self, relative: PurePosixPath, index: bool) -> Sink:
        if index:
            self._output.watch(relative)
        return Sink(self._output, relative, index=index)

    def exists(self) -> bool:
        """Whether the target holds such a file from before this job."""
        return self._output.exists(self._relative)

    def old(self) -> Source:
        """The file of this name from before this job, if it `exists`, such as an old index."""
        return self._output.published(self._relative)

    def replaces(self, listed: Callable[[Source], Iterable[str]]) -> None:
        """Say which files belong to the old output whose index has this name, if there is one.

        `listed` reads the old index and gives their paths from its folder. Each is written anew
        or deleted, and any other file that is in the new output's way is refused, even with
        --force. If `listed` raises an `InputError`, the files that it gave until then count.
        """
        if self._index:
            self._output.insist_on_claims()
        if self.exists():
            with suppress(InputError):
                (old := self.old()).refuse_if_interrupted()
                for path in listed(old):
                    with suppress(InputError):  # No output owns a file outside its folder.
                        self.sibling(path).remove()

    def claim(self) -> None:
        """Let the old file of this name be written over, as a part of the old output."""
        self._output.claim(self._relative)

    def remove(self) -> None:
        """Delete the old file of this name as the new output goes into place, unless rewritten.

        Call it only for a file that belongs to the output being replaced, as one that its index
        lists does. A name that merely fits a pattern may be the user's own file.
        """
        self._output.remove(self._relative, index=self._index)
