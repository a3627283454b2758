"""Replaces several files in an object store as one step, which can be finished after a kill.

A store can neither rename nor lock, so the new files are all uploaded to a hidden folder first,
and then copied into place. The journal that lists those copies is created only if there is none,
which makes it the lock. Its holder stamps it with the time as it goes. Once the stamps stop, the
next run or read makes the remaining copies.
"""

import json
import posixpath
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from convertkit.runtime.progress import remark
from convertkit.storage.names import INTERRUPTED, SWAP_FOLDER, inside_folder

LEASE_SECONDS = 60.0
_STAMP_SECONDS = 5.0
_PAUSE_SECONDS = 0.5
_OBJECT_STORES = {"s3", "s3a", "gs", "gcs", "abfs", "az"}


def is_object_store(system: Any) -> bool:
    """These have no folders to make, and show an upload only once it is complete."""
    protocols = [system.protocol] if isinstance(system.protocol, str) else system.protocol
    return not _OBJECT_STORES.isdisjoint(protocols)


def to_write(system: Any, path: str) -> str:
    if not is_object_store(system):
        system.makedirs(path.rpartition("/")[0], exist_ok=True)
    return path


@dataclass
class Journal:
    """Every path is from the output's folder."""

    uploads: str
    """The hidden folder that holds the new files."""
    parts: list[str]
    indexes: list[str]
    doomed: list[str]
    stamp: float = 0.0
    """When its holder was last at work, or 0 if that has given up."""


class StoreSwap:
    def __init__(self, system: Any, folder: str) -> None:
        self._system = system
        self._folder = folder
        self._path = f"{folder}/{SWAP_FOLDER}.json"

    def settle(self) -> None:
        """Wait for a swap in this folder to end, or finish it if its process has died."""
        # Another machine's clock may be wrong, so the stamp is timed by this one's.
        last_stamp, seen_at = None, time.monotonic()
        while journal := self._read():
            if last_stamp is None and journal.stamp:
                remark("waiting for another run that is replacing this output, or was killed")
            if journal.stamp != last_stamp:
                last_stamp, seen_at = journal.stamp, time.monotonic()
            if journal.stamp and time.monotonic() < seen_at + LEASE_SECONDS:
                time.sleep(_PAUSE_SECONDS)
            else:
                self._stamp(journal)
                self.finish(journal)

    def begin(self, journal: Journal) -> bool:
        """Take the lock, if it is free. The swap will then be finished, unless it is abandoned."""
        try:
            self._stamp(journal, mode="create")
        except FileExistsError:
            return False
        return True

    def abandon(self) -> None:
        self._system.rm_file(self._path)

    def finish(self, journal: Journal) -> None:
        try:
            self._copy_all(journal)
        except BaseException:
            with suppress(Exception):  # The next run need not wait for this one.
                self._stamp(journal, stamp=0.0)
            raise
        # The uploads of killed runs, and of rivals that have now lost, lie beside these.
        with suppress(Exception):  # The output is whole, whether or not this works.
            if (hidden := posixpath.dirname(journal.uploads)).endswith(".partial"):
                self._system.rm(self._at(hidden), recursive=True)
        self.abandon()

    def uploaded(self, journal: Journal) -> set[str]:
        paths = self._system.find(self._at(journal.uploads))
        return {path.rpartition(f"/{journal.uploads}/")[2] for path in paths}

    def _copy_all(self, journal: Journal) -> None:
        system = self._system
        copy = system.cp_file if is_object_store(system) else system.mv
        waiting = self.uploaded(journal)
        for index in (each for each in journal.indexes if each in waiting):
            system.pipe_file(to_write(system, self._at(index)), INTERRUPTED)
        for path in (*journal.doomed, *journal.parts, *journal.indexes):
            if time.time() > journal.stamp + _STAMP_SECONDS:
                self._stamp(journal)
            if path in waiting:
                copy(self._at(f"{journal.uploads}/{path}"), to_write(system, self._at(path)))
            elif path in journal.doomed:
                with suppress(FileNotFoundError):
                    system.rm_file(self._at(path))

    def _at(self, relative: str) -> str:
        return f"{self._folder}/{inside_folder(relative)}"

    def _stamp(self, journal: Journal, stamp: float | None = None, **how: str) -> None:
        journal.stamp = time.time() if stamp is None else stamp
        self._system.pipe_file(self._path, json.dumps(asdict(journal)).encode(), **how)

    def _read(self) -> Journal | None:
        self._system.invalidate_cache(self._folder)
        try:
            return Journal(**json.loads(self._system.cat_file(self._path)))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None  # S3 answers 403 for a missing key, unless we may list the bucket.
