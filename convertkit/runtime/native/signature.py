"""The types of a kernel's arguments, and how values are passed to its machine code.

Every argument becomes one or more 64-bit words. A number is one word. An array is its address,
then its shape and, if it may be strided, its strides.
"""

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

# In numpy's C interface, the address of the data is the first field after the object's header.
# Reading it there is several times faster than `array.ctypes.data`. That matters because other
# threads wait for the GIL while a call is prepared.
_DATA_FIELD, _ADDRESS_AT = object.__basicsize__, ctypes.c_size_t.from_address
_C_ORDERED, _WRITABLE = 0x1, 0x400  # bits of `array.flags.num`


class Scalar(NamedTuple):
    name: str


class Array(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    strided: bool
    writable: bool

    def __repr__(self) -> str:
        function = "writes" if self.writable else "reads"
        return f"{function}({str(self.dtype)!r}, {self.ndim}, strided={self.strided})"


def packer(name: str, kinds: Sequence[Scalar | Array]) -> Callable[[Sequence[Any]], bytes]:
    """Gives the words for a call. Machine code checks nothing, so a wrong type is refused here."""
    codes = ""
    plan: list[tuple[Any, int, int, bool]] = []
    for kind in kinds:
        if isinstance(kind, Scalar):
            codes += "d" if kind.name == "float64" else "q"
            plan.append((float if kind.name == "float64" else int, -1, 0, False))
        else:
            codes += "Q" + "q" * kind.ndim * (1 + kind.strided)
            flags = _C_ORDERED * (not kind.strided) | _WRITABLE * kind.writable
            plan.append((kind.dtype, kind.ndim, flags, kind.strided))
    pack = struct.Struct(codes).pack

    def packed(values: Sequence[Any]) -> bytes:
        if len(values) != len(plan):
            raise TypeError(f"{name}() takes {len(plan)} arguments, not {len(values)}")
        words: list[Any] = []
        for place, (dtype, ndim, flags, strided) in enumerate(plan):
            value = values[place]
            if ndim < 0:
                words.append(dtype(value))
            elif (
                isinstance(value, np.ndarray)
                and value.ndim == ndim
                and value.dtype == dtype
                and value.flags.num & flags == flags
            ):
                words.append(_ADDRESS_AT(id(value) + _DATA_FIELD).value)
                words += value.shape + value.strides if strided else value.shape
            else:
                raise TypeError(
                    f"argument {place + 1} of {name}() is {_describe(value)}, not {kinds[place]}"
                )
        return pack(*words)

    return packed


def _describe(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return f"a {type(value).__name__}"
    order = "C-ordered" if value.flags.c_contiguous else "strided"
    access = "writable" if value.flags.writeable else "read-only"
    return f"a {access}, {order} {value.dtype} array of shape {value.shape}"
