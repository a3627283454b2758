"""Joins the contents of tiles into one cloud."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from convertkit.model.cloud import GaussianCloud, merge_clouds
from convertkit.model.tiles.data import Content, TiledScene
from convertkit.report import Report
from convertkit.runtime import blocks, thread_map

_TOGETHER = 8
"""Contents that one thread loads in turn. Neighbours often share a file, which is decoded once."""
_PIECES = 8
_SMALLEST_PIECE = 1 << 20


def joined(contents: Sequence[Content], label: str | None = None) -> GaussianCloud:
    """The splats of one or more contents, in their order.

    Many small clouds would all stay in memory, whereas large ones go to temporary files. So those
    of a large scene are first joined into a few pieces.
    """
    piece_splats = max(sum(content.count for content in contents) // _PIECES, _SMALLEST_PIECE)
    pieces: list[GaussianCloud] = []
    pending: list[GaussianCloud] = []
    groups = [contents[rows] for rows in blocks(len(contents), _TOGETHER)]
    for clouds in thread_map(lambda group: [each.load() for each in group], groups, label):
        if sum(map(len, pending)) >= piece_splats:
            pieces.append(end_to_end(pending))
            pending = []
        pending += clouds
    pieces += pending
    return end_to_end(pieces)


def end_to_end(clouds: Sequence[GaussianCloud]) -> GaussianCloud:
    """As `merge_clouds`, but clouds that already follow one another in memory are not copied."""
    first = clouds[0]
    if len(clouds) == 1:
        return first
    if not all(_follows(before, after) for before, after in pairwise(clouds)):
        return merge_clouds(clouds, Report())
    count = sum(map(len, clouds))

    def lengthened(arrays: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        return {
            name: as_strided(each, (count, *each.shape[1:]), each.strides, writeable=False)
            for name, each in arrays.items()
        }

    return first.replace(**lengthened(_fields(first)), extras=lengthened(first.extras))


def _fields(cloud: GaussianCloud) -> dict[str, NDArray[Any]]:
    return {name: each for name, each in vars(cloud).items() if isinstance(each, np.ndarray)}


def _follows(before: GaussianCloud, after: GaussianCloud) -> bool:
    """Whether they are alike, and each array of `after` goes on where that of `before` ends."""

    def continues(one: NDArray[Any], other: NDArray[Any]) -> bool:
        layouts = [(each.dtype, each.shape[1:], each.strides) for each in (one, other)]
        is_next = other.ctypes.data == one.ctypes.data + len(one) * one.strides[0]
        has_width = 0 not in one.shape[1:]
        return layouts[0] == layouts[1] and (not has_width or (one.base is other.base and is_next))

    pairs = [(_fields(before), _fields(after)), (before.extras, after.extras)]
    return (
        before.space is after.space
        and (before.render_mode, before.comments) == (after.render_mode, after.comments)
        and all(ones.keys() == others.keys() for ones, others in pairs)
        and all(continues(ones[name], others[name]) for ones, others in pairs for name in ones)
    )


def flattened(scene: TiledScene, level: int) -> GaussianCloud:
    """The whole scene at one level, with its environment."""
    contents = scene.contents(level)
    return joined(contents, "reading tiles") if contents else scene.template


def as_cloud(scene: TiledScene, level: int, report: Report) -> GaussianCloud:
    """Like `flattened`, for a level that the user chose, and says which it is."""
    scene.require_level(level)
    if last := scene.level_count - 1:
        report.add("info", "lod", f"level {level} of 0 to {last}; --level picks another")
    return flattened(scene, level)
