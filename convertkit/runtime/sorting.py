"""Sorting inside a kernel."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime.kernels import subroutine

Integers = NDArray[np.int64]


@subroutine
def radix_sort(unsorted: Integers, least: int, most: int, keys: Integers) -> None:
    """Fill `keys`, stably in the order of their upper halves, which lie from `least` to `most`.

    `unsorted` is left in disorder. The fewer bits that range spans, the faster this is.
    """
    digit = 1
    while (most - least) >> 3 * digit > 0:
        digit += 1
    starts, mask = np.zeros(3 << digit, np.uint32), (1 << digit) - 1
    for key in unsorted:
        for place in range(3):
            starts[np.uint64(place << digit | ((key >> 32) - least) >> place * digit & mask)] += 1
    source, target = unsorted, keys
    for place in range(3):
        passed, base = 0, place << digit
        for bucket in range(base, base + mask + 1):
            starts[bucket], passed = passed, passed + starts[bucket]
        for key in source:
            at = np.uint64(base | ((key >> 32) - least) >> place * digit & mask)
            target[starts[at]] = key
            starts[at] += 1
        source, target = target, source
