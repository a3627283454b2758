"""Holds the BLAS to one thread, because its rounding depends on how it divides a sum."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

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
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> Any:
    """The search takes longer than a small job, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
