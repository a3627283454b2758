"""Holds the BLAS to one thread, because its rounding depends on how it divides a sum."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""The environment in which the BLAS of numpy's wheels starts no threads."""
_loads_alone = False


def start_no_threads() -> None:
    """For a process of our own, before it imports numpy."""
    global _loads_alone
    os.environ.update(ONE_THREAD)
    _loads_alone = "numpy" not in sys.modules


def held() -> AbstractContextManager[object]:
    import numpy as np

    if _loads_alone and "scipy-openblas" in str(np.show_config("dicts")):
        return nullcontext()
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> Any:
    """The search takes longer than a small job, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
