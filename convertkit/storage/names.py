"""Rules about the names of files, shared by sources and sinks."""

import os
import posixpath
import re
import zlib
from pathlib import Path

from convertkit.errors import InputError

INTERRUPTED = b"convertkit was stopped while replacing this output; run the conversion again\n"
"""Stands in an index file while the files that it lists are swapped, so no mix looks valid."""


UNSAYABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
"""What no file's name has. U+DC80 to U+DCFF stand for the bytes of a name that is not UTF-8."""

NUMBER_FIELD = re.compile(r"%0?\d?d(?![A-Za-z])")
"""Where the name of an output takes the number of a frame or a picture."""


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


def absolute(location: str) -> str:
    """The same file, named in a way that does not depend on the working folder."""
    path = as_path(location)
    if path is None:
        return location
    return str(Path(path).expanduser().absolute()) + "/" * path.endswith("/")


def canonical(location: str) -> str:
    """Equal for two spellings of one file or folder."""
    path = as_path(location)
    if path is None:
        return shown(location).rstrip("/")
    return os.path.realpath(Path(path).expanduser())


def staging_name(relative: str) -> str:
    """The name of the hidden folder in which the output at this path is built."""
    name = posixpath.basename(relative)[:48]
    return f".{name}.{zlib.crc32(os.fsencode(relative)):08x}.partial"


def inside_folder(relative: str) -> str:
    """Normalise a path that a file gave, refusing one that leaves its folder."""
    path = posixpath.normpath(relative.replace("\\", "/"))
    if UNSAYABLE.search(path):
        raise InputError(f"refers to {relative!r}, which cannot be the name of a file")
    if re.match(r"/|\.\.(/|$)|[A-Za-z][\w+.-]*:/|[A-Za-z]:", path):
        raise InputError(f"refers to {relative!r}, which is outside its own folder")
    return path
