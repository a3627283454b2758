"""Nearest neighbours for a palette: `convertkit.codecs.palette.Search` on the device."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import blocks
from convertkit_plugins.gpu.device import Buffer, Device
from convertkit_plugins.gpu.rows import Floats

Indices: TypeAlias = NDArray[np.intp]

_POINTS_IN_GROUP = 64
_MOST_POINTS = 1 << 18
"""In one dispatch, which keeps it short on a slow device."""


def nearest(
    device: Device,
    points: Floats,
    centers: Floats,
    runs: Sequence[tuple[int, Indices]],
) -> tuple[Indices, Floats]:
    sizes = np.array([(count, len(choices)) for count, choices in runs], np.int64)
    ends = np.cumsum(sizes, axis=0)
    results = np.empty((len(points), 2), np.uint32)

    def holding(name: str, array: NDArray[np.generic]) -> Buffer:
        return device.write(device.scratch(("search", name), array.nbytes), array)

    with device.lock:
        given = {
            "width": points.shape[1] // 4,
            "centers": holding("centers", centers),
            "choices": holding("choices", np.concatenate([each for _, each in runs]).astype("u4")),
        }
        for rows in blocks(len(points), min(_MOST_POINTS, device.largest // points[0].nbytes)):
            tasks = _tasks(ends - sizes, ends, rows)
            found = device.scratch(("search", "found"), results[rows].nbytes)
            own = {
                "task_count": len(tasks),
                "tasks": holding("tasks", tasks),
                "points": holding("points", points[rows]),
            }
            device.run("nearest.main", len(tasks), 1, found=found, **given, **own)
            device.read(found, results[rows])
    return results[:, 0].astype(np.intp), results[:, 1].view(np.float32).copy()


def _tasks(starts: NDArray[np.int64], ends: NDArray[np.int64], rows: slice) -> NDArray[np.uint32]:
    """For each workgroup, where its points among `rows` start and end, and where its choices do.

    `starts` and `ends` are (runs, 2), for the points and the choices.
    """
    first, last = (each[:, 0].clip(rows.start, rows.stop) - rows.start for each in (starts, ends))
    groups = -(-(last - first) // _POINTS_IN_GROUP)
    run = np.repeat(np.arange(len(groups)), groups)
    within = np.arange(len(run)) - (np.cumsum(groups) - groups)[run]
    start = first[run] + _POINTS_IN_GROUP * within
    end = np.minimum(start + _POINTS_IN_GROUP, last[run])
    return np.stack([start, end, starts[run, 1], ends[run, 1]], axis=1).astype(np.uint32)
