"""The types of a kernel's arguments, and how values are passed to its machine code.

Every argument becomes one or more 64-bit words. A number is one word. An array is its address,
then its shape and, if it may be strided, its strides.
"""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

# In numpy's C interface, the address of the data is the first field after the object's header.
# Reading it there is several times faster than `array.ctypes.data`. That matters because other
# threads wait for the GIL while a call is prepared.
_DATA_FIELD, _ADDRESS_AT = object.__basicsize__, ctypes.c_void_p.from_address


class Scalar(NamedTuple):
    name: str


class Array(NamedTuple):
    dtype: np.dtype[Any]
    ndim: int
    strided: bool
    writable: bool

    def accepts(self, value: object) -> bool:
        if not isinstance(value, np.ndarray):
            return False
        flags = value.flags
        return (
            value.dtype == self.dtype
            and value.ndim == self.ndim
            and (self.strided or flags.c_contiguous)
            and (flags.writeable or not self.writable)
        )

    def __repr__(self) -> str:
        function = "writes" if self.writable else "reads"
        return f"{function}({str(self.dtype)!r}, {self.ndim}, strided={self.strided})"


def pack_arguments(name: str, kinds: Sequence[Scalar | Array], values: Sequence[Any]) -> bytes:
    """The words for a call. Machine code checks nothing, so a wrong type is refused here."""
    if len(values) != len(kinds):
        raise TypeError(f"{name}() takes {len(kinds)} arguments, not {len(values)}")
    codes, words = "", []
    for place, (kind, value) in enumerate(zip(kinds, values, strict=True), 1):
        if isinstance(kind, Scalar):
            codes += "d" if kind.name == "float64" else "q"
            words.append(float(value) if kind.name == "float64" else int(value))
        elif kind.accepts(value):
            layout = value.shape + value.strides if kind.strided else value.shape
            codes += "Q" + "q" * len(layout)
            words += _ADDRESS_AT(id(value) + _DATA_FIELD).value or 0, *layout
        else:
            raise TypeError(f"argument {place} of {name}() is {_describe(value)}, not {kind}")
    return struct.pack(codes, *words)


def _describe(value: object) -> str:
    if not isinstance(value, np.ndarray):
        return f"a {type(value).__name__}"
    order = "C-ordered" if value.flags.c_contiguous else "strided"
    access = "writable" if value.flags.writeable else "read-only"
    return f"a {access}, {order} {value.dtype} array of shape {value.shape}"
