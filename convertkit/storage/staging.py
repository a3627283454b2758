"""The hidden folders in which outputs are built, and their removal however a job ends."""

import atexit
import errno
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Condition

from convertkit.storage import files
from convertkit.storage.names import safe_on_windows, staging_name

if sys.platform == "win32":
    from convertkit.storage import windows
else:
    import fcntl

_SCRATCH_SLOTS = 1024
_RIVAL_SLOTS = 8
_LOCK_NAME = "lock"
_LONGEST_STAGING_NAME = 100
_STAGING_NAME = re.compile(r"\..*\.[0-9a-f]{8}\.partial(-\d)?")


class _Gate:
    """Counts the threads that are changing folders, and once shut lets no other start."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._inside = 0
        self._shut = False
        self._passing: ContextVar[bool] = ContextVar("passing", default=False)

    @contextmanager
    def passing(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._shut or self._passing.get())
            self._inside += 1
        token = self._passing.set(True)
        try:
            yield
        finally:
            self._passing.reset(token)
            with self._changed:
                self._inside -= 1
                self._changed.notify_all()

    def shut(self, seconds: float) -> bool:
        with self._changed:
            self._shut = True
            return self._changed.wait_for(lambda: not self._inside, seconds)


_gate = _Gate()
uninterrupted = _gate.passing
"""Marks a short step, such as moving files into place, that a stopping process lets finish."""

_open: set["Staging"] = set()


class Staging:
    """A private folder, by default a new temporary one. A process that is stopped removes it."""

    def __init__(self, path: Path | None = None, lock: int | None = None) -> None:
        self._lock = lock
        self._owner = os.getpid()
        with uninterrupted():
            self.path = path or _unique(_scratch(tempfile.gettempdir(), self._owner) / "job")
            _open.add(self)

    def discard(self) -> None:
        with uninterrupted():
            self._remove()

    def _remove(self) -> None:
        if self in _open and self._owner == os.getpid():  # A forked child leaves it alone.
            _open.discard(self)
            files.remove_tree(self.path, waiting_room=self.path.parent)
            if self._lock is not None:
                os.close(self._lock)
                if sys.platform == "win32":  # The open lock file kept the folder in being.
                    with suppress(OSError):
                        (self.path / _LOCK_NAME).unlink()
                        self.path.rmdir()


def staging_for(target: Path, *, is_folder: bool) -> Staging:
    """A folder on the target's own file system, so that publishing is a rename.

    Its name follows from the target's, so the next run finds and clears what a killed one left.
    """
    folders = [target, *target.parents] if is_folder else target.parents
    candidates = [
        files.any_length(folder, room=_LONGEST_STAGING_NAME)
        / staging_name(target.relative_to(folder).as_posix())
        for folder in folders
        if folder.exists()
    ]
    if not candidates:
        raise FileNotFoundError(errno.ENOENT, "No such drive or network share")
    nearest, *higher = candidates
    with uninterrupted():
        # A job that finds the name taken by a live one takes the next of a few numbered names.
        rivals = [nearest.with_name(f"{nearest.name}-{slot}") for slot in range(1, _RIVAL_SLOTS)]
        _clear(filter(os.path.lexists, [*higher, *rivals]))
        claimed = next(filter(None, map(_claim, [nearest, *rivals])), None)
        return claimed or Staging(_unique(nearest))


def clear_abandoned(folder: Path) -> None:
    """Remove what killed jobs had staged in `folder`."""
    with uninterrupted():
        entries = files.any_length(folder, room=_LONGEST_STAGING_NAME).iterdir()
        _clear([path for path in entries if _STAGING_NAME.fullmatch(path.name)])


def _clear(paths: Iterable[Path]) -> None:
    for claimed in filter(None, map(_claim, paths)):
        claimed._remove()


def scratch_file(owner: object, basename: str) -> Path:
    """A temporary path that ends in `basename`, and lasts as long as `owner`."""
    staging = Staging()
    weakref.finalize(owner, staging._remove)
    # The name comes from a URL or an archive, so it may be too long or not allowed on this disk.
    name = safe_on_windows(basename[-60:])
    return staging.path / (name if name.strip(".") else "file")


def abandon_all(seconds: float) -> bool:
    """Remove every unfinished output. For a process that is about to exit: none publishes after.

    False if files were still moving into place after `seconds`.
    """
    if not _gate.shut(seconds):
        return False
    for staging in list(_open):
        staging._remove()
    return True


@cache
def _scratch(folder: str, _process: int) -> Path:
    """This process's temporary folder. It reuses, and so clears, one that a killed process left."""
    slots = (Path(folder, f"convertkit-scratch-{slot}") for slot in range(_SCRATCH_SLOTS))
    claimed = next(filter(None, map(_claim, slots)), None)
    staging = claimed or Staging(_unique(Path(folder, "convertkit")))
    atexit.register(staging._remove)
    return staging.path


def _unique(start: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix=f"{start.name}-", dir=start.parent))


def _claim(path: Path) -> Staging | None:
    """Lock and empty the folder at `path`; None if a live job has it, or locks do not work."""
    try:
        # Earlier releases kept old files here during a swap, so this may be a scene's only copy.
        if (path / "old-0").exists():
            return None
        path.mkdir(mode=0o700, exist_ok=True)
        lock = _lock(path)
    except OSError:
        return None
    if lock is None:
        return None
    try:
        for leftover in path.iterdir():
            if leftover.is_dir() and not leftover.is_symlink():
                files.remove_tree(leftover, waiting_room=path.parent)
            elif leftover.name != _LOCK_NAME:
                leftover.unlink()
        is_empty = all(each.name == _LOCK_NAME for each in path.iterdir())
    except OSError:
        is_empty = False
    if is_empty:
        return Staging(path, lock)
    os.close(lock)
    return None


def _lock(folder: Path) -> int | None:
    """A descriptor that holds the lock, if the folder is free, ours, and no link to another."""
    if sys.platform == "win32":
        return None if folder.lstat().st_reparse_tag else windows.lock(folder / _LOCK_NAME)
    lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        locked = os.fstat(lock)
        if locked.st_uid == os.getuid() and os.path.samestat(locked, folder.lstat()):
            return lock
    except (BlockingIOError, FileNotFoundError):
        pass
    except OSError:  # This file system has no locks.
        with suppress(OSError):
            folder.rmdir()
    os.close(lock)
    return None
