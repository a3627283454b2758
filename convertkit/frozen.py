"""Frozen dataclasses for the classes that every run defines.

`dataclass` compiles six methods for each class, which added up to a sixth of a small conversion's
time. Here the classes share three of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(*, kw_only: bool = False, eq: bool = True) -> Callable[[type[T]], type[T]]:
    """As `dataclass(frozen=True)`."""

    def define(cls: type[T]) -> type[T]:
        shared = {"__repr__": _repr} | ({"__eq__": _equal, "__hash__": _hash} if eq else {})
        for name in shared.keys() - vars(cls).keys():
            setattr(cls, name, shared[name])
        return dataclass(frozen=True, kw_only=kw_only, repr=False, eq=False)(cls)

    return define


def _compared(record: Any) -> tuple[Any, ...]:
    return tuple(getattr(record, each.name) for each in fields(record) if each.compare)


def _equal(self: Any, other: object) -> Any:
    return _compared(self) == _compared(other) if type(other) is type(self) else NotImplemented


def _hash(self: Any) -> int:
    return hash(_compared(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
