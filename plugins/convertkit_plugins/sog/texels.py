"""What reading and writing share about the images."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import blocks, thread_map

Item = TypeVar("Item")
Result = TypeVar("Result")
Texels: TypeAlias = NDArray[np.uint8]
"""(N, 4): R, G, B, A."""

ENTRIES_PER_ROW = 64
_TEXELS_AT_ONCE = 12_000_000
"""The codec takes tens of bytes for each texel, so large images go one after another."""


def map_images(
    work: Callable[[Item], Result], items: Sequence[Item], texels: int
) -> Iterator[Result]:
    """`work` on each item, on as many threads as memory allows for images of this size."""
    for group in blocks(len(items), max(1, _TEXELS_AT_ONCE // max(texels, 1))):
        yield from thread_map(work, items[group])
