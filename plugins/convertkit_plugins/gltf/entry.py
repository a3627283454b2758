"""Typed access to glTF's JSON, with errors that say where the fault is."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError


class Entry:
    """A JSON object or list, and its path, such as `meshes[0].primitives`."""

    def __init__(self, value: dict[str, Any] | list[Any], path: str = "") -> None:
        self.values: dict[Any, Any] = dict(enumerate(value)) if isinstance(value, list) else value
        self.path = path

    def __contains__(self, key: str | int) -> bool:
        return self.values.get(key) is not None

    def keys(self) -> list[Any]:
        return [key for key in self.values if key in self]

    def where(self, key: str | int) -> str:
        return f"{self.path}[{key}]" if isinstance(key, int) else f"{self.path}.{key}".lstrip(".")

    def error(self, key: str | int, expected: str) -> InputError:
        found = f"{self.values[key]!r:.60}" if key in self else "missing"
        return InputError(f"{self.where(key)} is {found}, but must be {expected}")

    def _get(self, key: str | int, default: Any, kind: type, expected: str) -> Any:
        value = self.values[key] if key in self else default
        if type(value) is not kind:
            raise self.error(key, expected)
        return value

    def object(self, key: str | int) -> Entry:
        """Empty if it is absent."""
        return Entry(self._get(key, {}, dict, "an object"), self.where(key))

    def array(self, key: str) -> Entry:
        """Empty if it is absent."""
        return Entry(self._get(key, [], list, "a list"), self.where(key))

    def text(self, key: str | int, default: str | None = None) -> str:
        return str(self._get(key, default, str, "text"))

    def flag(self, key: str) -> bool:
        return bool(self._get(key, False, bool, "true or false"))

    def integer(self, key: str | int, default: int | None = None, least: int = 0) -> int:
        value: Any = self.values[key] if key in self else default
        # glTF allows a whole number to be spelt 3.0.
        if not _is_number(value) or value != int(value) or not least <= value < 2**53:
            raise self.error(key, f"a whole number, {least} or more")
        return int(value)

    def numbers(self, key: str, default: Sequence[float]) -> NDArray[np.float64]:
        """As many finite numbers as `default` has."""
        values = self._get(key, list(default), list, "a list")
        if len(values) != len(default) or not all(map(_is_number, values)):
            raise self.error(key, f"{len(default)} finite numbers")
        return np.array(values, np.float64)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max
