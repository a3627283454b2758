"""Atomic output to this machine's disks."""

import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from convertkit.errors import OutputError
from convertkit.runtime.loop import Loop
from convertkit.storage import files
from convertkit.storage.bounds import real
from convertkit.storage.local import LocalSource
from convertkit.storage.names import RESERVED_ON_WINDOWS
from convertkit.storage.output import Output
from convertkit.storage.source import Source
from convertkit.storage.staging import Staging, staging_for
from convertkit.storage.swap import Change, holding, settle

_SYNCS_AT_ONCE = 16


class LocalOutput(Output):
    publishing_rank = 0

    def __init__(self, target: str, *, force: bool) -> None:
        path = Path(target).expanduser()
        is_folder = os.path.isdir(files.any_length(path)) or target.endswith(("/", os.sep))  # noqa: PTH112
        self._base = path if is_folder else path.parent
        root = PurePosixPath("" if is_folder else path.name)
        super().__init__(target, root, is_folder=is_folder, force=force)
        self._must_sync = False

    def display(self, relative: PurePosixPath) -> str:
        return str(self._base / relative)

    def exists(self, relative: PurePosixPath) -> bool:
        return self._path(relative).exists()

    def published(self, relative: PurePosixPath) -> Source:
        return LocalSource(self._base / relative)

    def _settle(self, relative: PurePosixPath) -> None:
        path = (self._base / relative).absolute()
        settle([*reversed(path.parents), path])

    def _is_taken(self, relative: PurePosixPath) -> bool:
        return os.path.lexists(self._path(relative))

    def _may_own(self, relative: PurePosixPath) -> bool:
        """A folder that is a link may lead to the user's originals, which no output owns."""
        path = self._path(relative)
        return not path.is_dir() and real(path.parent).is_relative_to(real(self._base))

    def _path(self, relative: PurePosixPath) -> Path:
        return files.any_length(self._base / relative)

    def _final(self, relative: PurePosixPath) -> Path:
        """A link that the user named as an output of one file is followed. Any other is replaced.

        A dataset's photos may be links to the originals, which must never be written over, and a
        linked index has parts of its own beside it.
        """
        path = self._path(relative)
        if relative == self.root and not self._is_several_files:
            return files.any_length(files.resolved(path))
        return path

    def _new_staging(self) -> Staging:
        return staging_for(self._final(self.root), is_folder=self.is_folder)

    def _refuse_to_replace(self, relative: PurePosixPath) -> None:
        path, name = self._path(relative), self.display(relative)
        if sys.platform == "win32":
            for part in (*self._base.parts[bool(self._base.anchor) :], *relative.parts):
                if RESERVED_ON_WINDOWS.search(part):
                    raise OutputError(f"Windows does not allow {part!r} as a name", name)
        if path.exists() and not path.is_file():
            raise OutputError("is not an ordinary file, so it is left alone", name)
        super()._refuse_to_replace(relative)
        if path.exists() and not (self._final(relative).is_symlink() or os.access(path, os.W_OK)):
            raise OutputError("is read-only, so it is left alone", name)

    def _prepare(self, *, alone: bool) -> None:
        replaced = {relative for relative in self._files if self._final(relative).exists()}
        links = {relative for relative in self._files if self._staged(relative).is_symlink()}
        for relative in links & replaced:
            staged = self._staged(relative)
            if staged.exists() and staged.samefile(self._final(relative)):
                del self._files[relative]  # The file must not give way to a link to itself.
                self._stale.pop(relative, None)
        for relative in links & self._files.keys():
            _make_relative(self._staged(relative), real(self._final(relative).parent))
        # Without a sync, a power cut could keep the rename but not the bytes, and lose both files.
        self._must_sync = self.durable and bool(replaced or self._stale)
        if self._must_sync:
            written = [self._staged(relative) for relative in self._files.keys() - links]
            # Together, so that the disk serves them in one commit.
            list(Loop(files.sync, written, _SYNCS_AT_ONCE).results())
        for relative in replaced - links:
            if not self._final(relative).is_symlink():
                shutil.copymode(self._final(relative), self._staged(relative))

    def _publish(self, undo: ExitStack | None) -> None:
        if self._is_several_files:
            self._publish_several(undo)
            return
        for relative in self._files:
            final = self._final(relative)
            final.parent.mkdir(parents=True, exist_ok=True)
            old = self._spare_copy(final, 0) if undo else None
            if self._force or os.path.lexists(final):
                self._refuse_to_replace(relative)
                files.replace(self._staged(relative), final)
            elif not files.place_if_absent(self._staged(relative), final):
                raise self._in_the_way(relative)
            if undo and old:
                undo.callback(files.replace, old, final)
            elif undo:
                undo.callback(final.unlink, missing_ok=True)

    def _publish_several(self, undo: ExitStack | None) -> None:
        home, folder = self._home, self._base / self._home
        changes = [
            Change(str(path.relative_to(home)), self._staged(path) if is_new else None, is_index)
            for is_new, paths in ((False, self._doomed), (True, self._files))
            for path, is_index in paths.items()
        ]
        # Another run may have named the index's own folder, such as sparse/0, as its target.
        inner = sorted({index.parent for index, marked in self._files.items() if marked} - {home})
        with ExitStack() as locks:
            for each in (home, *inner):
                self._path(each).mkdir(parents=True, exist_ok=True)
            swap, *_ = [locks.enter_context(holding(self._base / each)) for each in (home, *inner)]
            self._check()
            back = [
                change._replace(new=self._spare_copy(folder / change.path, number))
                for number, change in enumerate(changes if undo else ())
            ]
            swap.run(changes, durable=self._must_sync)
        if undo:
            undo.callback(self._swap_back, back)

    def _swap_back(self, changes: list[Change]) -> None:
        with self._explained(), holding(self._base / self._home) as swap:
            swap.run(changes, durable=self._must_sync)

    def _spare_copy(self, path: Path, number: int) -> Path | None:
        """A copy of an old file, to put back if a later output of the job fails."""
        path, spare = files.any_length(path), files.any_length(self._staging.path / f"was-{number}")
        if not os.path.lexists(path):
            return None
        try:
            os.link(path, spare, follow_symlinks=not path.is_symlink())
        except (OSError, NotImplementedError):  # FAT and many network drives have no links.
            shutil.copy2(path, spare, follow_symlinks=False)
        return spare


def _make_relative(link: Path, folder: Path) -> None:
    """Respell a link for its final `folder`. An absolute one tells where the user's home is."""
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        target = os.path.relpath(real(link), folder)
        link.unlink()
        link.symlink_to(target)
