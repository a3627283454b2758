"""Holds the BLAS to one thread, because its rounding depends on how it divides a sum."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext

ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OPENBLAS", "MKL", "BLIS", "OMP")}
"""The environment in which a BLAS starts no threads."""
_is_held = False


def hold_for_good() -> None:
    """For a process of our own. It saves searching the loaded libraries at each job."""
    global _is_held
    os.environ.update(ONE_THREAD)
    _is_held = "numpy" not in sys.modules


def held() -> AbstractContextManager[object]:
    if _is_held:
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limit: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limit
