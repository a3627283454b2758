"""How far an input may reach on this machine's disks.

A scene from a stranger can name any path, and can hold symbolic links to any file. If those were
followed, the user's private files would end up in an output that gets shared. So only what lies in
a folder that the user named, or beside a file that the user named, is read.
"""

import os
from functools import cached_property
from pathlib import Path

from convertkit.frozen import frozen
from convertkit.storage.files import any_length, resolved


@frozen()
class Bounds:
    named: tuple[Path, ...]
    """The files and folders that the user named, as they were spelled."""

    @cached_property
    def _folders(self) -> set[Path]:
        folders = set()
        for path in self.named:
            if os.path.isdir(any_length(path)):  # noqa: PTH112 (Path.is_dir raises on a long name)
                folders.add(real(path))
            else:  # If the file is a link, its companions may lie beside either end of it.
                folders |= {real(path.parent), real(path).parent}
        return folders

    def hold(self, path: Path) -> bool:
        """Whether `path`, with its links followed, is in one of the input's folders."""
        if path in self.named:
            return True
        path = real(path)
        return any(path.is_relative_to(folder) for folder in self._folders)

    def __or__(self, other: "Bounds") -> "Bounds":
        return Bounds(tuple(dict.fromkeys(self.named + other.named)))


def real(path: Path) -> Path:
    """`path` with its links followed, without the prefix that Windows needs for a long one."""
    text = str(resolved(any_length(path)))
    return Path(text.replace("\\\\?\\UNC", "\\", 1).removeprefix("\\\\?\\"))
