"""Names a kernel's machine code by everything that went into it, without running numba."""

import linecache
from _blake2 import blake2b  # hashlib's own, without the milliseconds that loading OpenSSL takes
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_REVISION = 2
"""Raise this when `compiler` or `intrinsics` would turn the same source into other code."""
_LIBRARIES = ("builtins", "math", "numpy", "operator")


class UnnameableError(Exception):
    """The kernel depends on something that cannot be recognised again in a later run."""


def fingerprint(function: Any, *settings: object) -> str:
    """A hash that is the same on every machine and version of Python, and in any module."""
    digest = blake2b(repr((_REVISION, settings)).encode(), digest_size=12)
    for part in _parts(function, set()):
        digest.update(part.encode() + b"\0")
    return digest.hexdigest()


def source_length(function: Any) -> int:
    """The characters in a kernel and all its helpers: a rough measure of its time to compile."""
    return sum(map(len, _parts(function, set())))


def _parts(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    if "__wrapped__" in getattr(value, "__dict__", ()):
        yield repr(vars(value).get("settings"))
        value = value.__wrapped__
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)}"
        for item in value:
            yield from _parts(item, seen)
    elif value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
        yield repr(value)
    elif isinstance(value, np.dtype):
        yield str(value)
    elif getattr(value, "__module__", "").partition(".")[0] in _LIBRARIES:
        yield f"{value.__module__}.{value.__name__}"
    elif not isinstance(value, FunctionType):
        raise UnnameableError(f"it uses a {type(value).__name__}, which cannot be hashed")
    elif value not in seen:
        seen.add(value)
        yield _source(value)
        yield from _parts(value.__defaults__, seen)
        for name, used in _values_used(value):
            yield name
            yield from _parts(used, seen)


def _code_objects(code: CodeType) -> list[CodeType]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [code, *(nested for each in inner for nested in _code_objects(each))]


def _source(function: FunctionType) -> str:
    """The function's lines. `inspect.getsource` tokenises them, which takes milliseconds."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    last = max(end or 0 for each in _code_objects(code) for _, end, _, _ in each.co_positions())
    if len(lines) < last:
        raise UnnameableError("its source is not in a file")
    return "".join(lines[code.co_firstlineno - 1 : last])


def _values_used(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The globals and closure variables that it names, and the attributes of modules among them.

    Bytecode does not say which module a name is looked up in, so each name is tried in each.
    """
    code = function.__code__
    names = sorted({name for each in _code_objects(code) for name in each.co_names})
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    pending = [(name, cell.cell_contents) for name, cell in cells]
    pending += [
        (name, function.__globals__[name]) for name in names if name in function.__globals__
    ]
    modules = set()
    for name, value in pending:
        if not isinstance(value, ModuleType):
            yield name, value
        elif value.__name__.partition(".")[0] in _LIBRARIES:
            yield name, value.__name__
        elif value not in modules:
            modules.add(value)
            pending += [(each, vars(value)[each]) for each in names if each in vars(value)]
