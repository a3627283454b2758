"""Replaces several files of a folder as one step, which can be undone after a kill.

The holder of the folder's lock first writes a journal of all the files that will change. Each old
file is then moved into the lock's hidden folder before its successor takes its place. The swap has
happened once the last file is in place. Until then, whoever finds the journal puts the old files
back, so that running the killed command again gives what it would have given.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from convertkit.errors import InputError
from convertkit.storage import files
from convertkit.storage.bounds import real
from convertkit.storage.folder_lock import LOCK_NAME, locked
from convertkit.storage.names import INTERRUPTED, SWAP_FOLDER, inside_folder
from convertkit.storage.staging import clear_abandoned, uninterrupted

_JOURNAL = "journal.json"


class Change(NamedTuple):
    path: str
    """From the folder of the swap."""
    new: Path | None
    """The file that takes its place, or None to delete it."""
    is_index: bool


class _Entry(NamedTuple):
    """A line of the journal. A size is None where there is no such file."""

    path: str
    old_size: int | None
    new_size: int | None
    is_index: bool


@contextmanager
def holding(folder: Path, *, wait: bool = True) -> Iterator["Swap"]:
    """Lock `folder`, and clear up after any process that died while it held the lock."""
    with locked(folder, wait=wait) as hidden:
        swap = Swap(folder, hidden)
        swap.recover()
        yield swap


def settle(folders: Iterable[Path]) -> None:
    """Wait for a swap in any of these folders to end, or undo it if its process has died.

    Where that is not allowed, as on a read-only disk, the marker in the index stops any reader.
    """
    for folder in folders:
        hidden = files.any_length(folder / SWAP_FOLDER, room=20)
        if os.path.lexists(hidden):
            with suppress(OSError), holding(folder, wait=(hidden / _JOURNAL).exists()):
                clear_abandoned(folder)


class Swap:
    def __init__(self, folder: Path, hidden: Path) -> None:
        self._folder = folder
        self._hidden = hidden
        self._journal = hidden / _JOURNAL

    def run(self, changes: Sequence[Change], *, durable: bool) -> None:
        """Make all of the changes, or none. If `durable`, that holds across a power cut too."""
        # Deletions come first, as they may free a name, and the indexes last.
        changes = sorted(changes, key=lambda change: (change.new is not None, change.is_index))
        entries = [
            _Entry(path, _size(self._final(path)), _size(new) if new else None, is_index)
            for path, new, is_index in changes
        ]
        with uninterrupted():
            try:
                self._write(self._journal, json.dumps(entries).encode(), durable)
                self._move_in(changes, durable)
            except BaseException:
                self._undo(dict(enumerate(entries)))
                self._clear()
                raise
            self._prune(entry.path for entry in entries if entry.new_size is None)
            with suppress(OSError):  # The swap has happened, and the next run will clear the rest.
                self._clear()

    def recover(self) -> None:
        with uninterrupted():
            if self._journal.exists():
                entries = self._read_journal()
                if self._has_happened(entries):
                    self._prune(entry.path for entry in entries if entry.new_size is None)
                else:
                    self._undo(self._safe_to_undo(entries))
            self._clear()

    def _final(self, path: str) -> Path:
        return files.any_length(self._folder / path)

    def _old(self, number: int) -> Path:
        return self._hidden / f"old-{number}"

    def _write(self, path: Path, data: bytes, durable: bool) -> None:
        draft = self._hidden / "draft"
        draft.write_bytes(data)
        if durable:
            files.sync(draft)
        files.replace(draft, path)

    def _move_in(self, changes: Sequence[Change], durable: bool) -> None:
        folders = {self._final(change.path).parent for change in changes}
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)

        def barrier() -> None:
            """Keep the renames so far ahead of the next ones, even across a power cut."""
            for folder in (self._hidden, *folders) if durable else ():
                files.sync(folder)

        def move_out(number: int) -> Path:
            if os.path.lexists(final := self._final(changes[number].path)):
                files.replace(final, self._old(number))
            return final

        barrier()
        # A marker stands in for each index, so that other programs cannot read a mix either.
        for number, change in enumerate(changes):
            if change.is_index:
                final = move_out(number)
                if change.new:
                    self._write(final, INTERRUPTED, durable)
        barrier()
        for number, change in enumerate(changes):
            if not change.is_index:
                final = move_out(number)
                if change.new:
                    files.replace(change.new, final)
        barrier()
        for change in changes:
            if change.is_index and change.new:
                files.replace(change.new, self._final(change.path))
        barrier()

    def _was_moved_out(self, number: int, entry: _Entry) -> bool:
        """Whether a file at the entry's path is now one that the swap put there."""
        return entry.old_size is None or os.path.lexists(self._old(number))

    def _has_happened(self, entries: list[_Entry]) -> bool:
        final = self._final(entries[-1].path)
        return (
            self._was_moved_out(len(entries) - 1, entries[-1])
            and os.path.lexists(final)
            and not _is_marker(final)
        )

    def _undo(self, entries: dict[int, _Entry]) -> None:
        """Put the old files back. This needs no room on the disk, and may itself be cut short."""
        moved = [(n, each) for n, each in entries.items() if self._was_moved_out(n, each)][::-1]
        for _, entry in moved:
            if entry.is_index and not _is_marker(final := self._final(entry.path)):
                final.unlink(missing_ok=True)
        for number, entry in sorted(moved, key=lambda pair: pair[1].is_index):
            final = self._final(entry.path)
            if entry.old_size is not None:
                final.parent.mkdir(parents=True, exist_ok=True)
                files.replace(self._old(number), final)
            elif os.path.lexists(final):
                final.unlink()
        for folder in {self._final(each.path).parent for _, each in moved if each.old_size}:
            files.sync(folder)
        self._prune(entry.path for _, entry in moved if entry.old_size is None)

    def _read_journal(self) -> list[_Entry]:
        with suppress(ValueError, TypeError, AttributeError, RecursionError, InputError):
            entries = [_Entry(*each) for each in json.loads(self._journal.read_bytes())]
            if entries and all(inside_folder(each.path) == each.path for each in entries):
                return entries
        raise OSError(f"{self._journal} is damaged; save what you need of its folder and delete it")

    def _safe_to_undo(self, entries: list[_Entry]) -> dict[int, _Entry]:
        """The entries by number. The folder may have changed since, or come from a stranger."""
        safe = {}
        for number, entry in enumerate(entries):
            final = self._final(entry.path)
            is_ours = _size(final) in (None, entry.new_size) or _is_marker(final)
            if is_ours and self._is_inside(final):
                safe[number] = entry
            elif os.path.lexists(self._old(number)) or (entry.is_index and entry.old_size is None):
                raise OSError(
                    f"a run was killed here, and {entry.path} has changed since; delete "
                    f"{self._hidden}, which holds the files from before that run"
                )
        return safe

    def _is_inside(self, path: Path) -> bool:
        return real(path.parent).is_relative_to(real(self._folder))

    def _prune(self, paths: Iterable[str]) -> None:
        """Remove the folders that held only these files. An empty masks/ misleads a trainer."""
        folders = {folder for path in paths for folder in Path(path).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            if self._is_inside(path := self._final(str(folder))):
                with suppress(OSError):
                    path.rmdir()

    def _clear(self) -> None:
        self._journal.unlink(missing_ok=True)  # From here on, the old files are not needed.
        for path in list(self._hidden.iterdir()):
            if path.name != LOCK_NAME:
                files.delete(path, waiting_room=self._folder)


def _size(path: Path) -> int | None:
    return path.lstat().st_size if os.path.lexists(path) else None


def _is_marker(path: Path) -> bool:
    return _size(path) == len(INTERRUPTED) and path.is_file() and path.read_bytes() == INTERRUPTED
