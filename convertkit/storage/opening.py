"""Chooses the source or the output for whatever the user gave: a path, URL, bytes or stream."""

import os
from pathlib import Path
from typing import BinaryIO, TypeAlias

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.local import LocalSource, MemorySource, open_path, spooled
from convertkit.storage.local_output import LocalOutput
from convertkit.storage.names import as_path
from convertkit.storage.output import Output, ScratchOutput, StreamOutput
from convertkit.storage.source import Source
from convertkit.storage.wrappers import open_archive

Location: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Source
Target: TypeAlias = str | os.PathLike[str] | BinaryIO


def open_source(location: Location, limits: Limits | None = None) -> Source:
    """The source for a path, quoted glob, URL, bytes or binary file object."""
    if isinstance(location, Source):
        return location
    limits = limits or Limits()
    if isinstance(location, bytes | bytearray | memoryview):
        return MemorySource(location)
    if not isinstance(location, str | os.PathLike):
        return spooled(location, str(getattr(location, "name", "<stream>")), limits)
    if (path := as_path(location)) is None:
        from convertkit.storage.remote import open_remote

        return open_remote(str(location), limits)
    try:
        return open_path(path, limits)
    except InputError:
        if member := _archive_member(Path(path).expanduser(), limits):
            return member
        raise


def _archive_member(path: Path, limits: Limits) -> Source | None:
    """What a path such as `capture.zip/scene.ply` names, if it leads through an archive."""
    for outer in filter(os.path.isfile, path.parents):
        if archive := open_archive(LocalSource(outer), limits):
            member = archive.child(path.relative_to(outer).as_posix())
            if not member.exists():
                member.read()  # raises, and says why
            return member
    return None


def open_output(target: Target | None, *, force: bool) -> Output:
    """The output for a path, URL or binary file object, or a scratch one. Enter it before use."""
    if target is None:
        return ScratchOutput()
    if not isinstance(target, str | os.PathLike):
        return StreamOutput(target)
    if (path := as_path(target)) is None:
        from convertkit.storage.remote import open_remote_output

        return open_remote_output(str(target), force=force)
    return LocalOutput(path, force=force)
