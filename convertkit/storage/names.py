"""Rules about the names of files, shared by sources and sinks."""

import posixpath
import re

from convertkit.errors import InputError

INTERRUPTED = b"convertkit was stopped while replacing this output; run the conversion again\n"
"""Stands in an index file while the files that it lists are swapped, so no mix looks valid."""


def is_url(location: object) -> bool:
    return isinstance(location, str) and re.match(r"[A-Za-z][\w+.-]+://", location) is not None


def inside_folder(relative: str) -> str:
    """Normalise a path that a file gave, refusing one that leaves its folder."""
    path = posixpath.normpath(relative.replace("\\", "/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z][\w+.-]*:/|[A-Za-z]:", path) or "\0" in path:
        raise InputError(f"refers to {relative!r}, which is outside its own folder")
    return path
