"""Tells whether the files on this machine that a page was made from have changed since."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from convertkit.storage.local import LocalSource
from convertkit.storage.source import Source

_State: TypeAlias = tuple[int, ...]
_CHANGED_WHILE_READ: _State = ()


class Watch:
    """Files and folders as they were when they were read."""

    def __init__(self, paths: Iterable[str], read_from_ns: int) -> None:
        """`read_from_ns` is the time, as from `time.time_ns`, at which reading them began."""
        self._states: dict[str, _State] = {}
        for path in paths:
            if state := _state(absolute := str(Path(path).absolute())):
                # A folder is left out of this, since the page's own files may be staged in it.
                is_fresh = read_from_ns < state[0] <= time.time_ns() and Path(path).is_file()
                self._states[absolute] = _CHANGED_WHILE_READ if is_fresh else state

    def has_changed(self) -> bool:
        """A file that is gone does not count, since it may be in the middle of being replaced."""
        return any(_state(path) not in (None, old) for path, old in self._states.items())


def paths_read(source: Source) -> set[str]:
    """Every file that was read through `source`. For a folder or a glob also the folders that
    hold them, whose dates show that a file was added or removed."""
    paths = set(source.sizes_read)
    if isinstance(source, LocalSource):
        if source.is_folder:
            paths |= {str(Path(path).parent) for path in paths}
        paths.add(str(source.local_path()))
    return paths


def _state(path: str) -> _State | None:
    """A copy can keep its original's date and size, but not the time of the change itself."""
    try:
        status = os.stat(path)  # noqa: PTH116 (quicker, and this runs for thousands of frames)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size
