"""A counting sort that uses every core."""

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import NARROW_ROWS, allocate, map_blocks
from convertkit.runtime.kernels import INT, kernel, reads, writes


def grouped(groups: NDArray[np.uint16], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The stable order of numbers below `count`, and the `count + 1` bounds of their stretches."""
    order = allocate(len(groups), np.intp)
    sizes = np.zeros((-(-len(groups) // NARROW_ROWS), count), np.intp)

    def tally(rows: slice) -> None:
        _tally(groups[rows], sizes[rows.start // NARROW_ROWS])

    def deal(rows: slice) -> None:
        _deal(groups[rows], rows.start, places[rows.start // NARROW_ROWS], order)

    map_blocks(tally, len(groups), size=NARROW_ROWS)
    bounds = np.append(0, sizes.sum(0).cumsum())
    places = sizes.cumsum(0) - sizes + bounds[:-1]
    map_blocks(deal, len(groups), size=NARROW_ROWS)
    return order, bounds


@kernel(reads("u2", 1), writes("i8", 1))
def _tally(groups: NDArray[np.uint16], sizes: NDArray[np.intp]) -> None:
    for group in groups:
        if group >= len(sizes):
            raise ValueError("a group's number is not below the count")
        sizes[group] += 1


@kernel(reads("u2", 1), INT, writes("i8", 1), writes("i8", 1))
def _deal(
    groups: NDArray[np.uint16], first: int, places: NDArray[np.intp], order: NDArray[np.intp]
) -> None:
    for row, group in enumerate(groups):
        order[places[group]] = first + row
        places[group] += 1
