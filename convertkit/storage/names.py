"""Rules about the names of files, shared by sources and sinks."""

import os
import posixpath
import re

from convertkit.errors import InputError

INTERRUPTED = b"convertkit was stopped while replacing this output; run the conversion again\n"
"""Stands in an index file while the files that it lists are swapped, so no mix looks valid."""


def is_url(location: object) -> bool:
    return isinstance(location, str) and re.match(r"[A-Za-z][\w+.-]+://", location) is not None


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def as_path(location: str | os.PathLike[str]) -> str | None:
    """The path on this machine that a path or a file:// URL names; None for any other URL."""
    text = os.fspath(location)
    if not is_url(location):
        return text
    if not text.startswith("file://"):
        return None
    from urllib.request import url2pathname

    return url2pathname(text.removeprefix("file://").removeprefix("localhost"))


def shown(location: str) -> str:
    """A path or URL for messages: without the password or query string that may be a secret."""
    if not is_url(location):
        return location
    if is_web_url(location):
        location = re.split(r"[?#]", location)[0]
    return re.sub(r"(?<=://)[^/:]*:[^/]*@", "", location)


def staging_name(output_name: str) -> str:
    """The hidden folder for an output. The next run finds there what a killed one left."""
    return f".{output_name[:48]}.partial"


def inside_folder(relative: str) -> str:
    """Normalise a path that a file gave, refusing one that leaves its folder."""
    path = posixpath.normpath(relative.replace("\\", "/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z][\w+.-]*:/|[A-Za-z]:", path) or "\0" in path:
        raise InputError(f"refers to {relative!r}, which is outside its own folder")
    return path
