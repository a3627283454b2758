"""Atomic output: files are staged whole in a hidden folder, then published together."""

import io
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO, ClassVar, Self

from convertkit.errors import ConvertkitError, InputError, OutputError
from convertkit.storage import files
from convertkit.storage.local import LocalSource
from convertkit.storage.names import INTERRUPTED, as_disks_compare, canonical, safe_on_windows
from convertkit.storage.ownership import Ownership
from convertkit.storage.sink import Sink
from convertkit.storage.source import Source
from convertkit.storage.staging import Staging, uninterrupted


class Output(ABC):
    """The files of one job. Their paths are relative to a base folder; `root` is the target."""

    publishing_rank: ClassVar[int]
    """Of several outputs, the lower ranks are published first, since they are easier to undo."""
    durable = True
    """Whether new files are synced before they replace old ones, in case of a power cut."""

    def __init__(self, name: str, root: PurePosixPath, *, is_folder: bool, force: bool) -> None:
        self.name = name
        self.root = root
        self.is_folder = is_folder
        self.sink = Sink(self, root, index=True)
        self._force = force
        self._files: dict[PurePosixPath, bool] = {}  # each with whether it is an index
        self._indexes: list[PurePosixPath] = []
        self._stale: dict[PurePosixPath, bool] = {}
        self._ownership = Ownership(root.name)
        self._watched: dict[PurePosixPath, str | None] = {}  # each index's version, as first seen
        self._old_indexes: set[PurePosixPath] = set()

    @abstractmethod
    def display(self, relative: PurePosixPath) -> str: ...

    @abstractmethod
    def exists(self, relative: PurePosixPath) -> bool: ...

    @abstractmethod
    def _prepare(self, *, alone: bool) -> None:
        """Do all that is slow or likely to fail. Only an output that is `alone` may show yet."""

    @abstractmethod
    def _publish(self, undo: ExitStack | None) -> None:
        """Put `_files` in place and delete `_doomed`, the indexes last. Give `undo` a way back."""

    def _new_staging(self) -> Staging:
        return Staging()

    def _settle(self, relative: PurePosixPath) -> None:  # noqa: B027 (a stream has no folder)
        """Wait for, or clear up after, another run's swap in a folder on the way to this path."""

    def _is_taken(self, relative: PurePosixPath) -> bool:
        """Whether anything has this name, even a link that leads nowhere."""
        return self.exists(relative)

    def _may_own(self, relative: PurePosixPath) -> bool:
        return True

    def published(self, relative: PurePosixPath) -> Source:
        return LocalSource(Path(self.display(relative)))

    @property
    def _doomed(self) -> dict[PurePosixPath, bool]:
        """The old files that have no successor."""
        written = {as_disks_compare(str(path)) for path in self._files}
        stale = self._stale.items()
        return {path: index for path, index in stale if as_disks_compare(str(path)) not in written}

    @property
    def _is_several_files(self) -> bool:
        return len(self._files) > 1 or bool(self._doomed)

    @property
    def _home(self) -> PurePosixPath:
        """The output's folder, whether or not it existed when the job began."""
        paths = (*self._files, *self._stale)
        return self.root if all(self.root in path.parents for path in paths) else self.root.parent

    def _was_interrupted(self) -> bool:
        """Whether an index is a marker that no journal explains, which may be replaced unasked."""
        indexes = map(self.published, {self.root, *self._indexes})
        with suppress(InputError):
            return any(index.exists() and index.head == INTERRUPTED for index in indexes)
        return False

    def __enter__(self) -> Self:
        with self._explained():
            self._settle(self.root)
            if not self.is_folder:
                self._refuse_to_replace(self.root)
            if self._force:
                self._watch_target()
            self._staging = self._new_staging()
        return self

    def _watch_target(self) -> None:
        """A job in place loads its tiles as it goes, so their index is watched from the start."""
        if not self.is_folder:
            self._watched[self.root] = self._version(self.root)
            return
        with suppress(InputError):
            for name in self.published(self.root).names():
                if name.endswith(".json"):
                    self._watched[self.root / name] = self._version(self.root / name)

    def __exit__(self, *_exception: object) -> None:
        self._staging.discard()

    def failure(self, error: OSError) -> OutputError:
        return OutputError(f"cannot be written: {error.strerror or error}", self.name)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.failure(error) from error

    def stage(self, relative: PurePosixPath, *, index: bool) -> Path:
        if self.is_folder and relative == self.root:
            raise OutputError("is a folder, but this format is one file; name the file", self.name)
        self._files[relative] = index
        if index and relative not in self._indexes:
            self._indexes.append(relative)
        # Only the index tells whether old files are those of a killed job, which need no --force.
        # Until the writer names one, the check is left to `commit`.
        if self._indexes:
            self._refuse_to_replace(relative)
        path = self._staged(relative)
        with uninterrupted():
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def watch(self, index: PurePosixPath) -> None:
        """Note the state of an old index, to tell later whether another run has replaced it."""
        with self._explained():
            self._settle(index)
            if self._watched.setdefault(index, self._version(index)) is not None:
                self._old_indexes.add(index)

    def _version(self, relative: PurePosixPath) -> str | None:
        with suppress(InputError):  # Another run may be moving it this instant.
            return self.published(relative).version if self.exists(relative) else None
        return None

    def insist_on_claims(self) -> None:
        self._ownership.is_listed = True

    def claim(self, relative: PurePosixPath) -> None:
        self._ownership.claim(relative)

    def remove(self, relative: PurePosixPath, *, index: bool) -> None:
        if self._is_taken(relative) and self._may_own(relative):
            self.claim(relative)
            self._stale[relative] = index

    def restart(self) -> None:
        """Forget what was staged, to write the output again."""
        files.remove_tree(self._staged(PurePosixPath()), waiting_room=self._staging.path.parent)
        self._files.clear()
        self._indexes.clear()
        self._stale.clear()
        self._ownership = Ownership(self.root.name)

    def staged_source(self) -> Source:
        """The output as a reader would find it, before it is published."""
        return LocalSource(self._staged(self.root))

    def sizes(self) -> dict[str, int]:
        """The bytes of each staged file, by its final name."""
        return {
            self.display(file): self._staged(file).stat().st_size for file in sorted(self._files)
        }

    def commit(self) -> None:
        commit_together([self])

    def deliver(self, data: bytes) -> None:
        """Write and publish an output that is one small file."""
        with self._explained():
            self.sink.write(data)
        self.commit()

    def _staged(self, relative: PurePosixPath) -> Path:
        parts = map(safe_on_windows, relative.parts) if sys.platform == "win32" else relative.parts
        return files.any_length(self._staging.path.joinpath("new", *parts))

    def _refuse_to_replace(self, relative: PurePosixPath) -> None:
        if not self._force and self.exists(relative) and not self._was_interrupted():
            raise self._in_the_way(relative)

    def _in_the_way(self, relative: PurePosixPath) -> OutputError:
        return OutputError("already exists; add --force to replace it", self.display(relative))

    def _check(self) -> None:
        """Refuse to publish over anything but the output that was there when the job began."""
        for relative in (*self._files, *self._stale):
            self._refuse_to_replace(relative)
        if self._is_several_files:
            for index in self._watched.keys() & {*self._indexes, *self._old_indexes}:
                if self._version(index) != self._watched[index]:
                    cause = "another run replaced it while this one worked, and its output was kept"
                    raise OutputError(f"not written: {cause}", self.display(index))
        # With no index, as for pictures, each file is an output that the user named.
        if not (self._indexes and self._is_several_files) or self._was_interrupted():
            return
        has_old_index = bool(self._old_indexes) or any(map(self.exists, self._indexes))
        for relative in (each for each, is_index in self._files.items() if not is_index):
            is_covered = self._ownership.covers(relative, has_old_index=has_old_index)
            if not (is_covered and self._may_own(relative)) and self.exists(relative):
                raise OutputError(
                    f"is in the way, and is no part of an old {self.display(self._indexes[0])}, so "
                    "--force does not replace it; move it away, or write to another folder",
                    self.display(relative),
                )


class StreamOutput(Output):
    """One file, copied to a stream once it is complete."""

    publishing_rank = 2

    def __init__(self, stream: BinaryIO) -> None:
        name = str(getattr(stream, "name", "<stream>"))
        super().__init__(name, PurePosixPath(Path(name).name), is_folder=False, force=True)
        self._stream = stream

    def display(self, relative: PurePosixPath) -> str:
        return self.name

    def exists(self, relative: PurePosixPath) -> bool:
        return False

    def _prepare(self, *, alone: bool) -> None:
        if list(self._files) != [self.root]:
            raise OutputError("this output is several files; give a path, not a stream", self.name)

    def _publish(self, undo: ExitStack | None) -> None:
        with self._staged(self.root).open("rb") as file:
            shutil.copyfileobj(file, self._stream)


class ScratchOutput(StreamOutput):
    """A file that is written only to be read back, such as the scene that a page embeds."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        error = exception[1]
        if isinstance(error, ConvertkitError) and error.file == self.name:
            error.file = None  # The user knows no such file, so the real output is named instead.
            if isinstance(error.__cause__, OSError):
                error.file = tempfile.gettempdir()
                error.message += "; this is the folder for temporary files, which TMPDIR sets"


def commit_together(outputs: Sequence[Output]) -> None:
    """Publish all of `outputs`, or none of them.

    Every check, sync and upload comes before the first rename. If a later step still fails, local
    files are put back; what has reached an object store or a stream cannot be.
    """
    ordered = sorted(outputs, key=lambda output: output.publishing_rank)
    streams = [output for output in ordered if isinstance(output, StreamOutput)]
    places = [output for output in ordered if output not in streams]
    _refuse_shared_names(places)
    for output in ordered:
        with output._explained():
            output._check()
            output._prepare(alone=len(ordered) == 1)
    with ExitStack() as undo:
        with uninterrupted():
            for output in places:
                with output._explained():
                    output._publish(None if output is ordered[-1] else undo)
        for output in streams:  # A stream may block for ever, so a signal does not wait for it.
            with output._explained():
                output._publish(None)
        undo.pop_all()


def _refuse_shared_names(outputs: Sequence[Output]) -> None:
    taken: set[str] = set()
    for output in outputs:
        base = canonical(output.display(PurePosixPath()))
        for relative in output._files:
            if (key := as_disks_compare(f"{base}/{relative}")) in taken:
                message = "two files of this job would have this name, so neither was written"
                raise OutputError(message, output.display(relative))
            taken.add(key)
