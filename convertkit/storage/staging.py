"""The hidden folders in which outputs are built, and their removal however a job ends."""

import os
import shutil
import sys
import tempfile
import weakref
from pathlib import Path
from threading import Lock

from convertkit.storage.names import staging_name

PUBLISHING = Lock()
"""Held while files move into place, which an interrupt lets finish."""

_open: set["Staging"] = set()


class Staging:
    """A private folder inside `folder`, by default the temporary one.

    Its name follows from the output's, so the next run finds and clears what a killed one left.
    """

    def __init__(self, folder: Path | None = None, name: str = "convertkit") -> None:
        prefix = staging_name(name)
        self._lock = _claim(folder / prefix) if folder else None
        if folder and self._lock is not None:
            self.path = folder / prefix
        else:
            self.path = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=folder))
        _open.add(self)

    def discard(self) -> None:
        _open.discard(self)
        shutil.rmtree(self.path, ignore_errors=True)
        lock, self._lock = self._lock, None
        if lock is not None:
            os.close(lock)


def scratch_file(owner: object, basename: str) -> Path:
    """A temporary path that ends in `basename`, and lasts as long as `owner`."""
    staging = Staging()
    weakref.finalize(owner, staging.discard)
    return staging.path / (basename if basename.strip(".") else "file")


def abandon_all() -> None:
    """Remove every unfinished output. For a process that is about to exit: none publishes after."""
    PUBLISHING.acquire()
    for staging in list(_open):
        staging.discard()


def _claim(path: Path) -> int | None:
    """Lock and empty the folder at `path`; None if a live job has it, or locks do not work."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        path.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        locked = os.fstat(lock)
        if locked.st_uid == os.getuid() and os.path.samestat(locked, path.lstat()):
            for leftover in path.iterdir():
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            return lock
    except OSError:
        pass
    os.close(lock)
    return None
