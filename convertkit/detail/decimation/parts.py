"""The splats that went into each cluster, and means over them."""

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import Floats
from convertkit.runtime.kernels import kernel, reads, subroutine, writes
from convertkit.runtime.lanes import WIDTH, if_above, load, prefetch, store

Places = NDArray[np.uint32]


@subroutine
def list_parts(
    labels: NDArray[np.int32], weights: Floats, starts: Places, rows: Places, shares: Floats
) -> None:
    """List the `rows` of the splats by label, each with its share of the label's weight.

    Those of label i are at the places from `starts[i]` to `starts[i + 1]`. It starts as zeros.
    """
    # The dropped ones are counted too, and go last, so that no branch is needed.
    last = np.uint32(len(starts) - 1)
    sums = np.zeros(len(starts), np.float32)
    for row, label in enumerate(labels):
        starts[min(np.uint32(label), last)] += 1
        sums[min(np.uint32(label), last)] += weights[row]
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for row in range(len(labels) - 1, -1, -1):
        own = min(np.uint32(labels[row]), last)
        starts[own] -= 1
        rows[starts[own]], shares[starts[own]] = row, weights[row] / sums[own]


@kernel(reads("f4", 2), reads("u4", 1), reads("u4", 1), reads("f4", 1), writes("f4", 2), wide=True)
def add_shares(values: Floats, starts: Places, rows: Places, shares: Floats, sums: Floats) -> None:
    """Fill `sums` with the means of `values` over the parts that `list_parts` gave."""
    width, end = values.shape[1], np.int64(starts[len(sums)])
    label = -1
    for place in range(end):
        # A label's first part replaces what `sums` held, which needs no branch on their number.
        is_first = place == starts[np.uint64(label + 1)]
        label += is_first
        row, share = np.int64(rows[place]), shares[place]
        if width < WIDTH:
            for column in range(width):
                so_far = np.float32(0) if is_first else sums[np.uint64(label), column]
                sums[np.uint64(label), column] = so_far + share * values[np.uint64(row), column]
            continue
        ahead, at, source = (
            width * np.int64(rows[min(place + 12, int(end) - 1)]),
            width * label,
            width * row,
        )
        tail = if_above(np.float32(is_first), 0, 0, load(sums, at + width - WIDTH))
        for column in range(0, width - WIDTH, WIDTH):
            prefetch(values, ahead + column)
            so_far = if_above(np.float32(is_first), 0, 0, load(sums, at + column))
            store(sums, at + column, so_far + share * load(values, source + column))
        prefetch(values, ahead + width - 1)
        store(sums, at + width - WIDTH, tail + share * load(values, source + width - WIDTH))
