"""Our functions as numba's own: helpers while they compile, and kernels that need numba to run."""

from collections.abc import Callable, Sequence
from typing import Any

import numba

from convertkit.runtime.native import intrinsics, store
from convertkit.runtime.native.signature import Array
from convertkit.runtime.progress import explain_delay

intrinsics.register()


def numba_types(arguments: Sequence[Any]) -> tuple[Any, ...]:
    def convert(kind: Any) -> Any:
        if isinstance(kind, Array):
            item, layout = numba.from_dtype(kind.dtype), "A" if kind.strided else "C"
            return numba.types.Array(item, kind.ndim, layout, readonly=not kind.writable)
        return getattr(numba.types, kind.name)

    return tuple(map(convert, arguments))


def helper(function: Callable[..., Any]) -> Any:
    return numba.njit(inline="always", error_model="numpy")(function)


def subroutine(function: Callable[..., Any]) -> Any:
    return numba.njit(
        forceinline=True,
        # Unless it is given, numba takes fastmath from whichever kernel calls the function first.
        fastmath=False,
        error_model="numpy",
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )(function)


def kernel(function: Callable[..., Any], arguments: Sequence[Any], fastmath: Any) -> Any:
    compiled = numba.njit(nogil=True, fastmath=fastmath, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        explain_delay(store.NO_CACHE)
    compiled.compile(numba_types(arguments))
    compiled.disable_compile()
    return compiled
