"""Keeps clouds in a temporary file, so that the levels of a large scene need no memory."""

import pickle
import tempfile
import weakref
from threading import Lock

from convertkit.errors import OutputError
from convertkit.model import GaussianCloud
from convertkit.model.tiles import Content

_MOST_IN_MEMORY = 64 << 20


class Shelf:
    """The file is deleted when the last of its contents is let go."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def put(self, cloud: GaussianCloud, error: float | None) -> Content:
        try:
            with self._lock:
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
