"""Operations on local files that behave the same on Linux, macOS and Windows."""

import errno
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    from convertkit.storage import windows
else:
    import fcntl

_LONGEST_PLAIN_WINDOWS_PATH = 247  # for a folder; a file's may have 259 characters
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY, errno.ENOSYS)


def any_length(path: Path, room: int = 0) -> Path:
    """`path`, spelled so that Windows accepts it, with `room` more characters, however long."""
    if sys.platform == "win32":
        full = os.path.abspath(path)  # noqa: PTH100 (the prefix turns off the handling of "..")
        if len(full) + room > _LONGEST_PLAIN_WINDOWS_PATH and not full.startswith("\\\\?\\"):
            return Path("\\\\?\\UNC" + full[1:] if full.startswith("\\\\") else "\\\\?\\" + full)
    return path


def resolved(path: Path) -> Path:
    """The absolute path, with links followed."""
    try:
        return Path(os.path.realpath(path))
    except OSError:  # Some of Windows' drivers cannot tell a file's final path.
        return path.absolute()


def open_to_read(path: Path) -> BinaryIO:
    """The file stays replaceable by `replace` while it is open or mapped."""
    if sys.platform == "win32":
        return os.fdopen(windows.open_renamable(any_length(path)), "rb")
    return path.open("rb")


def create(path: Path) -> BinaryIO:
    """A new file to write and read, which `remove_tree` can delete even while it is open."""
    if sys.platform == "win32":
        return os.fdopen(windows.open_renamable(any_length(path), create=True), "w+b")
    return path.open("w+b")


def replace(new: Path, final: Path) -> None:
    """Rename `new` to `final`, over any file of that name."""
    if sys.platform == "win32":
        windows.replace(any_length(new), any_length(final))
    else:
        new.replace(final)


def place_if_absent(new: Path, final: Path) -> bool:
    """Give `new` the name `final`, unless a file has it, even one that appears this instant."""
    try:
        if sys.platform == "win32":
            any_length(new).rename(any_length(final))
        else:
            os.link(new, final, follow_symlinks=not new.is_symlink())
    except FileExistsError:
        return False
    except OSError:  # FAT and many network drives have no links, or a virus scanner holds it.
        if os.path.lexists(final):
            return False
        replace(new, final)
    return True


def delete(file: Path, *, waiting_room: Path) -> None:
    """Delete a file. On Windows, one that is in use stays in `waiting_room` until it is closed."""
    try:
        file.unlink()
    except PermissionError:
        if sys.platform != "win32":
            raise
    if sys.platform == "win32" and os.path.lexists(file):
        windows.delete_in_use(file, any_length(waiting_room, room=_LONGEST_PLAIN_WINDOWS_PATH))


def remove_tree(folder: Path, *, waiting_room: Path) -> None:
    """Delete one of our working folders, as far as that can be done.

    On Windows, a file that is still in use moves to `waiting_room` and vanishes once it is closed.
    """
    folder = any_length(folder, room=_LONGEST_PLAIN_WINDOWS_PATH)
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # A writer added a file meanwhile, or one is mapped.
        if sys.platform == "win32":
            for file in filter(Path.is_file, list(folder.rglob("*"))):
                with suppress(OSError):
                    windows.delete_in_use(file, waiting_room)
        shutil.rmtree(folder, ignore_errors=True)


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's list of names, would survive a power cut."""
    flags = os.O_RDONLY
    if sys.platform == "win32":
        if path.is_dir():
            return  # A folder cannot be opened there, and NTFS journals renames in order.
        # Syncing needs write access, and in text mode that would cut off a last byte of 0x1A.
        flags = os.O_RDWR | os.O_BINARY
    descriptor = os.open(any_length(path), flags)
    try:
        if sys.platform == "darwin":
            with suppress(OSError):  # fsync alone leaves the bytes in the drive's own cache.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:  # Some network and FUSE file systems cannot.
            raise
    finally:
        os.close(descriptor)
