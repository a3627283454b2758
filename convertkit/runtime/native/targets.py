"""The sets of vector instructions that kernels are compiled for."""

import os
import sys
from functools import cache

from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

_X86_LEVELS = {"x86-64-v3": ("AVX2", "FMA3", "F16C"), "x86-64-v2": ("SSE42", "POPCNT")}
"""Best first. Most kernels gain nothing from AVX-512, so a CPU that has it runs their AVX2 code."""
_AVX_512 = ("AVX512F", "AVX512CD", "AVX512BW", "AVX512DQ", "AVX512VL")

if sys.platform == "win32":
    from sysconfig import get_platform

    _MACHINE = get_platform()
else:
    _MACHINE = os.uname().machine
_IS_X86 = _MACHINE in ("x86_64", "amd64", "win-amd64")

SYSTEM = f"{sys.platform}-{_MACHINE}"
SHIPPED_CPUS = ("x86-64-v3",) if _IS_X86 else ("generic",)
"""What a wheel holds. A CPU without AVX2 compiles its own code at first use."""
WIDE_CPUS = ("x86-64-v4",) if _IS_X86 else ()
"""What a wheel also holds for a `wide` kernel."""


@cache
def this_cpu(wide: bool = False) -> str:
    """LLVM's name for the best level that this CPU has; AVX-512 counts for a `wide` kernel."""
    if not _IS_X86:
        return "generic"
    if wide and all(__cpu_features__.get(feature) for feature in _AVX_512):
        return "x86-64-v4"
    for level, features in _X86_LEVELS.items():
        if all(__cpu_features__.get(feature) for feature in features):
            return level
    return "x86-64"
