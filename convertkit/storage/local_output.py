"""Atomic output to this machine's disks."""

import os
import shutil
from pathlib import Path, PurePosixPath

from convertkit.errors import OutputError
from convertkit.storage.names import INTERRUPTED
from convertkit.storage.output import Output
from convertkit.storage.staging import Staging, staging_for, uninterrupted


class LocalOutput(Output):
    def __init__(self, target: str, *, force: bool) -> None:
        path = Path(target).expanduser()
        is_folder = os.path.isdir(path) or target.endswith(("/", os.sep))  # noqa: PTH112
        self._base = path if is_folder else path.parent
        root = PurePosixPath("" if is_folder else path.name)
        super().__init__(target, root, is_folder=is_folder, force=force)

    def display(self, relative: PurePosixPath) -> str:
        return str(self._base / relative)

    def exists(self, relative: PurePosixPath) -> bool:
        return (self._base / relative).exists()

    def _final(self, relative: PurePosixPath) -> Path:
        """A link is written through, as by any other program."""
        return Path(os.path.realpath(self._base / relative))

    def _new_staging(self) -> Staging:
        return staging_for(self._final(self.root), is_folder=self.is_folder)

    def _refuse_to_replace(self, relative: PurePosixPath) -> None:
        path = self._base / relative
        if path.exists() and not path.is_file():
            raise OutputError("is not an ordinary file, so it is left alone", str(path))
        super()._refuse_to_replace(relative)
        if path.exists() and not os.access(path, os.W_OK):
            raise OutputError("is read-only, so it is left alone", str(path))

    def _publish(self) -> None:
        with uninterrupted():
            for relative in self._files:
                final = self._final(relative)
                final.parent.mkdir(parents=True, exist_ok=True)
                if final.exists():
                    shutil.copymode(final, self._staged(relative))
            if len(self._files) == 1 and not self._stale:
                [relative] = self._files
                self._staged(relative).replace(self._final(relative))
            else:
                self._swap_all()

    def _swap_all(self) -> None:
        """Swap files behind a marker in place of each index, and undo it all if a move fails."""
        undo: list[tuple[Path | None, Path]] = []

        def put(new: Path | None, final: Path, *, index: bool = False) -> None:
            old = self._staging.path / f"old-{len(undo)}" if final.exists() else None
            if old and index:
                _duplicate(final, old)  # An index is never absent, not for a moment.
            elif old:
                final.replace(old)
            undo.append((old, final))
            if new:
                new.replace(final)

        try:
            for relative in self._indexes:
                marker = self._staging.path / "marker"
                marker.write_bytes(INTERRUPTED)
                put(marker, self._final(relative), index=True)
            for relative in self._stale_in_order:
                put(None, self._base / relative)
            for relative in self._files_in_order:
                put(self._staged(relative), self._final(relative), index=self._files[relative])
        except BaseException:
            for old, final in reversed(undo):
                old.replace(final) if old else final.unlink(missing_ok=True)
            raise


def _duplicate(path: Path, twin: Path) -> None:
    try:
        twin.hardlink_to(path)
    except OSError:  # FAT and many network drives have no links.
        shutil.copy2(path, twin)
