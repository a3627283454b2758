"""Atomic output to an object store, or to another of fsspec's file systems."""

import posixpath
import uuid
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath

from convertkit.errors import OutputError
from convertkit.limits import Limits
from convertkit.storage.names import staging_name
from convertkit.storage.output import Output
from convertkit.storage.remote.store import StoreSource, explained, locate
from convertkit.storage.remote.store_swap import Journal, StoreSwap, is_object_store, to_write
from convertkit.storage.source import Source


class StoreOutput(Output):
    publishing_rank = 1

    def __init__(self, url: str, *, force: bool) -> None:
        target = locate(url, OutputError)
        self._system = target.system
        with explained(target.name, OutputError):
            is_folder = url.endswith("/") or self._system.isdir(target.path)
        self._base = target if is_folder else target.parent
        root = PurePosixPath("" if is_folder else posixpath.basename(target.path))
        super().__init__(target.name, root, is_folder=is_folder, force=force)
        self._uploads: PurePosixPath | None = None

    def display(self, relative: PurePosixPath) -> str:
        return (self._base / relative).name

    def exists(self, relative: PurePosixPath) -> bool:
        with explained(self.display(relative), OutputError):
            return bool(self._system.exists((self._base / relative).path))

    def published(self, relative: PurePosixPath) -> Source:
        return StoreSource(self._base / relative, Limits())

    def _settle(self, relative: PurePosixPath) -> None:
        folder = relative if self.is_folder and relative == self.root else relative.parent
        with explained(self.name, OutputError):
            StoreSwap(self._system, self._path(folder)).settle()

    def _path(self, relative: PurePosixPath) -> str:
        return (self._base / relative).path

    def __exit__(self, *exception: object) -> None:
        if self._uploads:
            with suppress(Exception):  # The next swap clears what is left.
                self._system.rm(self._path(self._uploads), recursive=True)
                if not is_object_store(self._system):
                    self._system.rmdir(self._path(self._uploads.parent))
        super().__exit__(*exception)

    def _prepare(self, *, alone: bool) -> None:
        # One upload to an object store is atomic. In any other case the files go to a hidden
        # folder first, so that the old output stays whole if an upload fails.
        home, self._uploads = self._home, None
        if self._is_several_files or not (alone and is_object_store(self._system)):
            self._uploads = home / staging_name(self.root.name) / uuid.uuid4().hex[:8]
        with explained(self.name, OutputError):
            for relative in self._files:
                path = self._path((self._uploads or home) / relative.relative_to(home))
                self._system.put_file(str(self._staged(relative)), to_write(self._system, path))

    def _publish(self, undo: ExitStack | None) -> None:
        if not self._uploads:
            return
        with explained(self.name, OutputError):
            if self._is_several_files:
                self._swap(self._uploads)
                return
            for relative in self._files:
                place = self._system.cp_file if is_object_store(self._system) else self._system.mv
                upload = self._uploads / relative.relative_to(self._home)
                place(self._path(upload), to_write(self._system, self._path(relative)))

    def _swap(self, uploads: PurePosixPath) -> None:
        home = self._home
        journal = Journal(
            uploads=str(uploads.relative_to(home)),
            parts=[str(path.relative_to(home)) for path in self._files if not self._files[path]],
            indexes=[str(path.relative_to(home)) for path in self._files if self._files[path]],
            doomed=[str(path.relative_to(home)) for path in self._doomed],
        )
        swap = StoreSwap(self._system, self._path(home))
        while not swap.begin(journal):
            swap.settle()
        try:
            self._system.invalidate_cache()
            self._check()
            if len(swap.uploaded(journal)) < len(self._files):
                raise OutputError("not written: another run has just replaced it", self.name)
        except BaseException:
            swap.abandon()
            raise
        self._uploads = None  # They are the journal's now, and may be the only whole copy.
        swap.finish(journal)
