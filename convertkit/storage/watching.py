"""Notices an input of several files that is replaced while its parts are still being read."""

import os
from collections.abc import Callable, Iterable

from convertkit.errors import InputError
from convertkit.storage.local import LocalSource
from convertkit.storage.source import Source


def watching(sources: Iterable[Source]) -> Callable[[], None]:
    """Call this once the indexes have been read, and its result once all the parts have been."""
    local = [source for source in sources if isinstance(source, LocalSource)]
    before = [(source, {name: _stamp(name) for name in [*source.sizes_read]}) for source in local]

    def refuse_if_replaced() -> None:
        for source, stamps in before:
            has_read_more = len(source.sizes_read) > len(stamps)
            if has_read_more and any(_stamp(name) != old for name, old in stamps.items()):
                message = "was replaced while it was being read, which mixed old parts with new"
                raise InputError(f"{message}; run the command again", source.name)

    return refuse_if_replaced


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
