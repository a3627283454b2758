"""Files behind URLs, through fsspec: web servers to read, object stores to read and write."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager

from convertkit.errors import InputError, MissingExtraError, OutputError
from convertkit.storage.names import is_web_url, shown
from convertkit.storage.output import Output
from convertkit.storage.source import Source


@contextmanager
def _needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MissingExtraError.of("remote", "a URL") from error


def open_remote(url: str) -> Source:
    """The file, folder or glob at `url`, which must exist."""
    source: Source
    if is_web_url(url):
        with _needing_extra():
            from convertkit.storage.remote.web import WebSource
        source, absence = WebSource(url), "the server has no such file (404)"
    else:
        with _needing_extra():
            from convertkit.storage.remote.store import StoreGlob, StoreSource, locate
        place = locate(url, InputError)
        source, absence = StoreSource(place), "No such file or directory"
        if glob.has_magic(place.path) and not source.exists():
            return StoreGlob(place)
    if not source.exists():
        raise InputError(f"cannot be read: {absence}", source.name)
    return source


def open_remote_output(url: str, *, force: bool) -> Output:
    if is_web_url(url):
        message = "a web address can only be read; write to a file, or to a store such as s3://"
        raise OutputError(message, shown(url))
    with _needing_extra():
        from convertkit.storage.remote.store_output import StoreOutput
    return StoreOutput(url, force=force)
