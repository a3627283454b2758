"""Sixteen float32 values as one, for kernels.

LLVM lowers these to whatever the CPU has: two AVX2 registers, four of SSE or NEON, or, in a `wide`
kernel, one of AVX-512.
`+`, `-`, `*` and `/` work lane by lane, and a plain number stands for sixteen copies of itself.
Except for `aligned`, the functions exist only inside kernels; `native.intrinsics` defines them.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "WIDTH",
    "Lanes",
    "bit_count",
    "bits_above",
    "if_above",
    "least",
    "load",
    "lowest_bit",
    "prefetch",
    "sqrt",
    "store",
]

Lanes: TypeAlias = Any
"""For annotations: sixteen float32 values."""
WIDTH = 16
"""The number of lanes."""


def load(array: NDArray[np.float32], start: Any) -> Lanes:
    """`array.flat[start : start + 16]` of a C-ordered array."""


def store(array: NDArray[np.float32], start: Any, values: Lanes) -> None:
    """The reverse of `load`."""


def spread(number: Any) -> Lanes:
    """The number in every lane."""


def if_above(left: Lanes, right: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where left > right, and `otherwise` in the rest."""


def bits_above(left: Lanes, right: Lanes) -> Any:
    """An integer whose bit i says whether left > right in lane i."""


def exp2(exponent: Lanes) -> Lanes:
    """2 to a power between −125 and 125; any other gives nonsense."""


def log2(values: Lanes) -> Lanes:
    """The logarithm to base 2 of positive, normal numbers; any other gives nonsense."""


def lesser(left: Lanes, right: Lanes) -> Lanes:
    """The lesser of each pair; `left` where either is NaN."""


def greater(left: Lanes, right: Lanes) -> Lanes:
    """The greater of each pair; `left` where either is NaN."""


def sqrt(values: Lanes) -> Lanes:
    """The square root of each lane."""


def tagged(values: Lanes, tag: Any, mask: Any) -> Lanes:
    """The values with the integer `tag` in place of their lowest bits, those that are in `mask`."""


def prefetch(array: NDArray[Any], index: Any) -> None:
    """Start to load the cache line of a one-dimensional array's item."""


def least(values: Lanes) -> Any:
    """The smallest of the sixteen values."""


def total(values: Lanes) -> Any:
    """The sum of the sixteen values."""


def totals(values: tuple[Lanes, ...]) -> Lanes:
    """Lane i is the `total` of `values[i]`, or 0 past the last. It is faster than each alone."""


def transpose(source: NDArray[np.float32], start: Any, out: NDArray[np.float32], at: Any) -> None:
    """Copy the 16×16 values from `source.flat[start]` on to `out.flat[at]`, rows as columns."""


def lowest_bit(bits: Any) -> Any:
    """The number of the lowest bit that is set in an int64 other than 0."""


def bit_count(bits: Any) -> Any:
    """How many bits of an int64 are set."""


def aligned(count: int) -> NDArray[np.float32]:
    """Zeros (count, 16), each row in one cache line. For Python, not for kernels."""
    spare = np.zeros((count + 1) * WIDTH, np.float32)
    start = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[start : start + count * WIDTH].reshape(count, WIDTH)
