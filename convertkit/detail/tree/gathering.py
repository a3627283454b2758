"""Takes the splats of tiles out of a whole scene."""

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering import FIELDS
from convertkit.runtime import NARROW_ROWS, allocate, blocks, map_blocks
from convertkit.runtime.kernels import kernel, reads, writes
from convertkit.runtime.lanes import WIDTH, load, prefetch, store

Floats = NDArray[np.float32]

_AHEAD = 24
_ROWS_IN_CACHE = 16_384


@kernel(reads("f4", 2, strided=True), reads("u4", 1), writes("f4", 2))
def _take(source: Floats, rows: NDArray[np.uint32], target: Floats) -> None:
    pitch, width = source.strides[0] // 4, target.shape[1]
    for place, row in enumerate(rows):
        later = pitch * np.int64(rows[min(place + _AHEAD, len(rows) - 1)])
        prefetch(source, later + width - 1)
        if width < WIDTH:
            for column in range(width):
                target[place, column] = source[row, column]
            continue
        for column in range(0, width, WIDTH):
            start = min(column, width - WIDTH)
            prefetch(source, later + column)
            store(target, width * place + start, load(source, pitch * np.int64(row) + start))


def gathered(cloud: GaussianCloud, rows: NDArray[np.uint32]) -> GaussianCloud:
    """`cloud[rows]`, for rows that are scattered through the records of a large PLY.

    Most of the time goes into finding each record in memory, so all its fields are taken together.
    """
    fields = {name: getattr(cloud, name) for name in FIELDS}
    has_twins = cloud.linear_alphas is not None or cloud.linear_scales is not None
    if has_twins or not all(map(_has_whole_rows, fields.values())):
        return cloud[rows]
    taken = {name: allocate((len(rows), *each.shape[1:])) for name, each in fields.items()}
    # The widest goes first, since its loop hides the most of the wait.
    pairs = [(_flat(fields[name]), _flat(taken[name])) for name in reversed(FIELDS)]

    def fill(part: slice) -> None:
        for some in blocks(len(rows[part]), _ROWS_IN_CACHE):
            for source, target in pairs:
                _take(source, rows[part][some], target[part][some])

    map_blocks(fill, len(rows), size=NARROW_ROWS)
    return cloud.replace(**taken, extras={name: each[rows] for name, each in cloud.extras.items()})


def _has_whole_rows(array: Floats) -> bool:
    return bool(array[:1].flags.c_contiguous) and array.strides[0] % 4 == 0


def _flat(array: Floats) -> Floats:
    return array.reshape(len(array), -1)
