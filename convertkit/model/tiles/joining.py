"""Joins the contents of tiles into one cloud."""

from collections.abc import Sequence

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
            pieces.append(merge_clouds(pending, Report()))
            pending = []
        pending += clouds
    pieces += pending
    return pieces[0] if len(pieces) == 1 else merge_clouds(pieces, Report())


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
