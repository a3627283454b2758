"""Checks the values of options and arguments, from the command line and from Python alike."""

import math
import os
from collections.abc import Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from convertkit.errors import UsageError
from convertkit.plugin import Option
from convertkit.plugin.guard import guarded
from convertkit.plugin.registry import Registry
from convertkit.storage.names import without_secrets

_MANY = (list, tuple, set, Iterator, KeysView, ValuesView)
_EXPECTED: dict[object, str] = {int: "expected a whole number", float: "expected a number"}


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def as_text(value: Any) -> str:
    """A Python value as it would be typed, so that one parser serves both."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    if isinstance(value, Iterable):
        return ",".join(map(as_text, value))
    return str(value)


def unknown(what: str, name: str, known: Iterable[str]) -> UsageError:
    import difflib

    close = difflib.get_close_matches(name, list(known), 1)
    hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known)}"
    return UsageError(f"no {what} is called {name!r}; {hint}")


def checked_options(options: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """Parsed values by keyword; None stands for an option that was not given."""
    for key in options:
        if key not in registry.options:
            raise unknown("option", key, registry.options)
    return {
        key: _checked(key, registry.options[key], value)
        for key, value in options.items()
        if value is not None and not (value is False and registry.options[key].bare)
    }


def _checked(key: str, option: Option, given: Any) -> Any:
    if option.type is bool:
        if given not in (True, False):
            raise UsageError(f"{flag(key)} must be True or False, not {given!r}")
        return bool(given)
    text = option.bare if given is True and option.bare else as_text(given)
    typed = f"{flag(key)} {without_secrets(text)}"
    with guarded(f"the parser of {flag(key)}", None):
        try:
            value = option.type(text.lower() if option.choices else text)
        except ValueError as error:
            raise UsageError(f"{typed}: {_EXPECTED.get(option.type, error)}") from error
    if option.choices and value not in option.choices:
        raise UsageError(f"{typed}: choose from {', '.join(map(str, option.choices))}")
    if isinstance(value, int | float):
        if isinstance(value, float) and not math.isfinite(value):
            raise UsageError(f"{typed}: expected a finite number")
        if option.minimum is not None and value < option.minimum:
            raise UsageError(f"{typed}: must be at least {option.minimum}")
        if option.maximum is not None and value > option.maximum:
            raise UsageError(f"{typed}: must be at most {option.maximum}")
    return value


def one_or_many(value: Any) -> tuple[Any, ...]:
    """The items of a list, tuple or iterator. Anything else, such as a path, is one item."""
    # An open file is an iterator too, over its lines.
    is_file = hasattr(value, "read") or hasattr(value, "write")
    return tuple(value) if isinstance(value, _MANY) and not is_file else (value,)
