"""Calls plugin code so that whatever goes wrong comes out as one of our errors."""

import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from convertkit.errors import (
    ConvertkitError,
    InputError,
    LimitError,
    MissingExtraError,
    PluginError,
    UsageError,
)
from convertkit.plugin.records import Format, Reference
from convertkit.storage.source import Source


def resolve(reference: Reference) -> Callable[..., Any]:
    function: Callable[..., Any]
    function = pkgutil.resolve_name(reference) if isinstance(reference, str) else reference
    return function


@contextmanager
def naming(file: str | None) -> Iterator[None]:
    """Add the name of `file` to any of our errors that is about a file and names none."""
    try:
        yield
    except ConvertkitError as error:
        if error.file is None and not isinstance(error, UsageError | MissingExtraError):
            error.file = file
        raise


@contextmanager
def guarded(
    who: str,
    file: str | None,
    *,
    extra: str | None = None,
    os_failure: type[ConvertkitError] = InputError,
) -> Iterator[None]:
    """Run the code of `who` (such as "the sog reader") on `file`, and name both in errors."""
    try:
        with naming(file):
            yield
    except ConvertkitError:
        raise
    except MemoryError as error:
        raise LimitError(f"{who} ran out of memory", file) from error
    except (Exception, SystemExit) as error:
        if isinstance(error, ImportError) and extra:
            raise MissingExtraError.of(extra, who) from error
        if isinstance(error, OSError) and error.strerror:
            verb = "read" if os_failure is InputError else "written"
            raise os_failure(f"cannot be {verb}: {error.strerror}", file) from error
        message = f"{who} failed with {type(error).__name__}: {error}; this is a bug in that plugin"
        raise PluginError(message, file) from error


def sniffed(format: Format, source: Source) -> int:
    """How strongly a format claims a file by its content. A sniffer that fails claims nothing."""
    try:
        return int(format.sniff(source)) if format.sniff else 0
    except (Exception, SystemExit):  # One broken sniffer must not stop the other formats.
        return 0


def holdings(format: Format, options: Mapping[str, Any]) -> Any:
    """`format.capabilities(options)`, which may run the plugin's code."""
    with guarded(f"the {format.name} format's `holds`", None):
        return format.capabilities(options)
