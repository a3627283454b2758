"""The lock that lets one process at a time swap the files of a folder."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from convertkit.storage.files import any_length
from convertkit.storage.names import SWAP_FOLDER

if sys.platform == "win32":
    from convertkit.storage import windows
else:
    import fcntl

LOCK_NAME = "lock"
_PAUSE_SECONDS = 0.02
_PATIENCE_SECONDS = 10.0
"""How long to wait for a holder of whom we cannot tell whether it is alive."""


class BusyError(OSError):
    """A live process holds the lock."""


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[Path]:
    """Hold the lock of `folder`, and yield the hidden folder that only the holder may use.

    The lock is the operating system's, so it ends with its process however that dies.
    """
    hidden = any_length(folder / SWAP_FOLDER, room=20)
    descriptor = _acquire(hidden, wait)
    try:
        yield hidden
    finally:
        # Windows cannot delete the file until it is closed. Elsewhere it must go first, or the
        # next process could lock a file that is about to be deleted.
        if sys.platform == "win32":
            os.close(descriptor)
        with suppress(OSError):
            (hidden / LOCK_NAME).unlink()
            hidden.rmdir()
        if sys.platform != "win32":
            os.close(descriptor)


def _acquire(hidden: Path, wait: bool) -> int:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            hidden.mkdir()
            is_new = True
        except FileExistsError:
            is_new = False
        is_overdue = time.monotonic() > deadline
        try:
            if not is_new:
                _refuse_foreign(hidden)
            return _lock(hidden / LOCK_NAME, is_unused=is_new or is_overdue)
        except (BusyError, FileNotFoundError):  # The second means that the holder has just left.
            if not wait:
                raise
        except PermissionError:
            if is_overdue or not wait:
                raise
        time.sleep(_PAUSE_SECONDS)


def _refuse_foreign(hidden: Path) -> None:
    """In a folder that several users share, one must not be able to plant a swap for another."""
    status = hidden.lstat()
    if sys.platform == "win32":
        is_ours = not status.st_reparse_tag
    else:
        # Some network drives give every file to one owner, who then owns the folder as well.
        is_ours = status.st_uid in (os.getuid(), hidden.parent.stat().st_uid)
    if not is_ours or hidden.is_symlink() or not hidden.is_dir():
        raise PermissionError(f"{hidden} belongs to another user or program")


def _lock(path: Path, *, is_unused: bool) -> int:
    """A descriptor that holds the lock. On a file system without locks, `is_unused` decides."""
    if sys.platform == "win32":
        try:
            return windows.lock(path)
        except BlockingIOError:
            raise BusyError from None
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if isinstance(error, BlockingIOError) or not is_unused:
                raise BusyError from None
        if not os.path.samestat(os.fstat(descriptor), path.lstat()):
            raise BusyError
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
