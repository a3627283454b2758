"""Keeps the levels of a scene, in a temporary file once they would take too much memory."""

import pickle
import tempfile
import weakref
from functools import cached_property
from threading import Lock
from typing import IO

import numpy as np

from convertkit.errors import OutputError
from convertkit.model import GaussianCloud
from convertkit.model.tiles import Content

_MOST_IN_MEMORY = 256 << 20


class Shelf:
    """The file is deleted when the last of its contents is let go."""

    def __init__(self) -> None:
        self._room, self._lock = _MOST_IN_MEMORY, Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, cloud: GaussianCloud, error: float | None) -> Content:
        arrays = [*vars(cloud).values(), *cloud.extras.values()]
        size = sum(each.nbytes for each in arrays if isinstance(each, np.ndarray))
        try:
            with self._lock:
                if size <= self._room:
                    self._room -= size
                    return Content(count=len(cloud), load=lambda: cloud, error=error)
                start = self._file.seek(0, 2)
                pickle.dump(cloud, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
        except OSError as failure:
            raise OutputError(
                f"cannot keep the levels of detail in a working file ({failure.strerror}); "
                "set TMPDIR to a disk with more room",
                tempfile.tempdir,
            ) from failure
        return Content(count=len(cloud), load=lambda: self._get(start), error=error)

    def _get(self, start: int) -> GaussianCloud:
        with self._lock:
            self._file.seek(start)
            cloud: GaussianCloud = pickle.load(self._file)
        return cloud
