"""The file operations that need extra steps on Windows. Imported only there.

Windows refuses to replace or delete a file that is memory-mapped, as our inputs are. It does allow
renaming one that was opened with FILE_SHARE_DELETE, and marking it to be deleted when its last user
closes it. LLVM replaces mapped files in the same way.
"""

import ctypes
import os
import sys
import time
import uuid
from contextlib import suppress
from ctypes import wintypes
from pathlib import Path

assert sys.platform == "win32"

import msvcrt  # noqa: E402

_GENERIC_READ = 0x8000_0000
_GENERIC_WRITE = 0x4000_0000
_SHARE_READ_WRITE_DELETE = 7
_CREATE_ALWAYS = 2
_OPEN_EXISTING = 3
_INVALID_HANDLE = wintypes.HANDLE(-1).value
_PAUSES_SECONDS = (0.01, 0.05, 0.2, 0.5)

_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.restype = wintypes.HANDLE
_create_file.argtypes = [
    *(wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID),
    *(wintypes.DWORD, wintypes.DWORD, wintypes.HANDLE),
]


def open_renamable(path: Path, *, create: bool = False) -> int:
    """A descriptor that does not stop the file from being renamed. It is read-only unless new."""
    access = _GENERIC_READ | _GENERIC_WRITE if create else _GENERIC_READ
    disposition = _CREATE_ALWAYS if create else _OPEN_EXISTING
    handle = _create_file(str(path), access, _SHARE_READ_WRITE_DELETE, None, disposition, 0, None)
    if handle == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT | (os.O_RDWR if create else os.O_RDONLY))


def replace(new: Path, final: Path) -> None:
    # A virus scanner or the search indexer often holds a new file open for a moment.
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            return _replace_even_if_mapped(new, final)
        time.sleep(pause)
    return _replace_even_if_mapped(new, final)


def _replace_even_if_mapped(new: Path, final: Path) -> None:
    try:
        new.replace(final)
    except PermissionError:
        if not final.is_file():
            raise
        old = _move_aside(final, final.parent)
        try:
            new.rename(final)
        except BaseException:
            old.rename(final)
            raise
        _delete_once_closed(old)


def delete_in_use(file: Path, folder: Path) -> None:
    """Free the name of `file` now. It waits in `folder` until it is no longer open or mapped."""
    _delete_once_closed(_move_aside(file, folder))


def _move_aside(file: Path, folder: Path) -> Path:
    return file.rename(folder / f".{file.name[:48]}.{uuid.uuid4().hex[:8]}.old")


def _delete_once_closed(file: Path) -> None:
    with suppress(OSError):
        os.close(os.open(file, os.O_RDONLY | os.O_TEMPORARY))


def lock(path: Path) -> int:
    """Lock the file at `path` until the descriptor is closed, or raise BlockingIOError."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT)
    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    except OSError as error:
        os.close(descriptor)
        raise BlockingIOError from error
    return descriptor
