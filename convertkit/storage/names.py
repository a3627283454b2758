"""Rules about the names of files, shared by sources and sinks."""

import os
import posixpath
import re
import sys
import unicodedata
import zlib
from pathlib import Path

from convertkit.errors import InputError
from convertkit.storage.files import resolved

INTERRUPTED = b"convertkit was stopped while replacing this output; run the conversion again\n"
"""Replaces an index file while the files that it lists are swapped, so no mix can be read."""

SWAP_FOLDER = ".convertkit-swap"
"""Exists in an output's folder while its files are swapped, and holds the lock and the journal."""

UNSAYABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
"""Characters that no file name can hold. (U+DC80 to U+DCFF stand for bytes that are not UTF-8.)"""

RESERVED_ON_WINDOWS = re.compile(
    r'[<>:"|?*\\\x00-\x1f]|[^.][. ]+$|^(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[1-9¹²³]) *(?=\.|$)',
    re.IGNORECASE,
)
"""In one part of a path: what Windows refuses, strips, or takes for a device or a data stream."""

NUMBER_FIELD = re.compile(r"%0?\d?d(?![A-Za-z])")
"""Where the name of an output takes the number of a frame or a picture."""


class OutsideError(InputError):
    """An input names, or links to, a file outside its own folder."""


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
    """A path or URL for messages: without the login or query string, which may be secrets."""
    if not is_url(location):
        return location
    location = without_logins(location)
    # In a store's URL a lone ? is part of a glob, so only one that begins fields is a query.
    return re.split(r"[?#]" if is_web_url(location) else r"\?(?=[\w.-]+=)", location)[0]


def without_secrets(text: str) -> str:
    """Any text, such as a message that echoes a command, with each URL in it as `shown`."""
    url = r"""(?<![\w+.-])[A-Za-z][\w+.-]+://(?:[^\s'"]|['"](?=[\w%&=]))*"""
    return re.sub(url, lambda found: shown(found[0]), text)


def without_logins(text: str) -> str:
    """`text` without the user name and password of any URL in it. Either may be a token."""
    # In Azure's URLs, what comes before the @ is the container.
    login = r"[^/?#\s]*@|[^/:?#\[\s]*:(?!:\w+://|\d*[/?#])[^@\s]*@"
    return re.sub(rf"(?<=://)(?![\w-]+@[\w.]+\.core\.windows\.net)({login})", "", text)


def absolute(location: str) -> str:
    """The same file, named in a way that does not depend on the working folder."""
    path = as_path(location)
    if path is None:
        return location
    return str(Path(path).expanduser().absolute()) + "/" * path.endswith(("/", os.sep))


def canonical(location: str) -> str:
    """Equal for two spellings of one file or folder."""
    path = as_path(location)
    if path is None:
        # A password or a signature may be renewed, but another user may see other files.
        address = re.split(r"[?#]", location)[0] if is_web_url(location) else location
        return re.sub(r"(?<=://)[^/:]*:[^/]*@", "", address).rstrip("/")
    return str(resolved(Path(path).expanduser()))


def as_disks_compare(path: str) -> str:
    """Equal for names of one file: the usual disks of Windows and macOS ignore letter case."""
    if sys.platform == "linux" or is_url(path):
        return path
    return unicodedata.normalize("NFD", path).casefold()


def place_of(location: str) -> str:
    """Equal for any two names of one file. Unlike `canonical`, it is only fit for comparing."""
    return as_disks_compare(canonical(location))


def safe_on_windows(name: str) -> str:
    """One part of a path, with whatever Windows would not take in it replaced."""
    return RESERVED_ON_WINDOWS.sub("_", name)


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
        raise OutsideError(
            f"refers to {shown(relative)!r}, which is outside its own folder or is not a relative "
            "path; an input may read only the files in its folder"
        )
    return path
