"""Groups of columns of a PLY table, as float32 arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import allocate, map_blocks


def adjacent_floats(rows: NDArray[Any], names: list[str]) -> NDArray[np.float32] | None:
    """A view (N, len(names)) of native floats that lie side by side in that order, else None."""
    fields = [rows.dtype.fields[name][:2] for name in names]  # type: ignore[index]
    start = fields[0][1] if fields else 0
    if fields != [(np.dtype(np.float32), start + 4 * index) for index in range(len(names))]:
        return None
    if not names:
        return np.empty((len(rows), 0), np.float32)
    group = {"names": ["group"], "formats": [(np.float32, (len(names),))], "offsets": [start]}
    return rows.view(np.dtype({**group, "itemsize": rows.itemsize}))["group"]  # type: ignore[call-overload]


def floats(
    rows: NDArray[Any],
    names: list[str],
    change: Callable[[NDArray[Any]], NDArray[Any]] | None = None,
) -> NDArray[np.float32]:
    """(N, len(names)): a view of the file if possible, else a copy, made through `change`."""
    if change is None and (view := adjacent_floats(rows, names)) is not None:
        return view

    def convert(block: slice) -> NDArray[Any]:
        values = np.stack([rows[name][block] for name in names], 1)
        return values if change is None else change(values.astype(np.float64))

    table = allocate((len(rows), convert(slice(0, 0)).shape[1]))

    def fill(block: slice) -> None:
        table[block] = convert(block)

    map_blocks(fill, len(rows))
    return table
