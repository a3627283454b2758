"""Loops written in numba's subset of Python, which run as machine code and without the GIL.

    @kernel(reads("f4", 2), writes("u1", 2), INT)
    def pack(values: NDArray[np.float32], out: NDArray[np.uint8], bits: int) -> None: ...

A kernel is loaded at its first call: from the wheel, else from the cache, else by compiling it.
Only compiling imports numba, which takes longer than most conversions do.

To run without numba, the machine code may call only the C library. So a kernel may do arithmetic,
use `math`, index and slice arrays, allocate them, call `inline` helpers, and return numbers. One
that needs numba's own run-time library (for lists, `np.random`, `np.dot`, or assigning one array
to a slice of another) still works, but imports numba on every run, and says so.

Machine code is cached under a hash of the kernel's source and of the helpers and constants that
it names. Pass a table of computed floats as an argument, since its last bits vary between CPUs.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from convertkit.runtime.native.functions import Helper, Kernel, Subroutine
from convertkit.runtime.native.signature import Array, Scalar

__all__ = ["BOOL", "FLOAT", "INT", "inline", "kernel", "reads", "subroutine", "writes"]

Function = TypeVar("Function", bound=Callable[..., Any])

INT: Any = Scalar("int64")
FLOAT: Any = Scalar("float64")
BOOL: Any = Scalar("bool")


def reads(dtype: DTypeLike, ndim: int, *, strided: bool = False) -> Any:
    """An array that the kernel leaves alone: C-ordered unless `strided`, which takes any view."""
    return Array(np.dtype(dtype), ndim, strided, writable=False)


def writes(dtype: DTypeLike, ndim: int, *, strided: bool = False) -> Any:
    """An array that the kernel fills or changes."""
    return Array(np.dtype(dtype), ndim, strided, writable=True)


def kernel(
    *arguments: Any, fastmath: bool | set[str] = False, wide: bool = False
) -> Callable[[Function], Function]:
    """Declare a function as a kernel that takes arguments of these types.

    A `wide` kernel uses AVX-512 where the CPU has it, which suits one that is written in `lanes`.
    """

    def declare(function: Function) -> Function:
        return cast(Function, Kernel(function, arguments, fastmath, wide))

    return declare


def inline(function: Function) -> Function:
    """Declare a helper that is compiled into the kernels that call it."""
    return cast(Function, Helper(function))


def subroutine(function: Function) -> Function:
    """As `inline`, for helpers that are long or nested, which then compile in half the time.

    Such a helper can be called only from a kernel, and does not take on the kernel's `fastmath`.
    """
    return cast(Function, Subroutine(function))
