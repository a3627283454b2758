"""A tiled scene to lod-meta.json and its SOG files, a few files at a time."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report, UnsupportedError
from convertkit.detail.tree import with_levels_at_leaves
from convertkit.model.cloud import merge_clouds
from convertkit.model.tiles import Tile, TiledScene, enclosing, splat_bounds
from convertkit.plugin import Context, Sink
from convertkit.runtime import more_memory, task, thread_map
from convertkit_plugins.streamed_sog import INDEX_NAME
from convertkit_plugins.streamed_sog.index import Bound, Index, Node, Run
from convertkit_plugins.streamed_sog.layout import File, plan_files
from convertkit_plugins.streamed_sog.replacing import files_of

_ENVIRONMENT = "env/meta.json"


@dataclass(frozen=True)
class _Written:
    """A file once it is written. The lists have an item for each of its leaves."""

    file: File
    counts: list[int]
    boxes: list[NDArray[np.float64]]
    bytes: int


@more_memory()
def write(scene: TiledScene, sink: Sink, context: Context) -> None:
    report = context.report
    named = sink.basename.lower().endswith(".json") and not sink.is_folder
    index = sink if named else sink.child(INDEX_NAME, index=True)
    index.local_path()  # Refuses an existing output now, rather than after the slow part.
    index.replaces(lambda old: files_of(old, context.limits))
    if index.basename != INDEX_NAME:
        report.add(
            "warning", "name", f"PlayCanvas opens the scene only if it is named {INDEX_NAME}"
        )
    scene = with_levels_at_leaves(scene)
    files = plan_files(scene)

    written = []
    with task("writing tiles", sum(file.count for file in files)) as advance:
        for each in thread_map(lambda file: _write_file(file, index, context), files):
            advance(each.file.count)
            written += [each] if each.bytes else []
    background = scene.environment.load() if scene.environment else scene.template
    background_bytes = _write_sog([background], index.sibling(_ENVIRONMENT), context)

    counts = [0] * scene.level_count
    for each in written:
        counts[each.file.level] += sum(each.counts)
    tree = _tree(scene.root, written)
    if tree is None:
        raise UnsupportedError("there are no splats to put into tiles")
    template, credit = scene.template, scene.space.credit
    document = Index(
        version=1,
        asset={"generator": "convertkit"} | ({"copyright": credit} if credit else {}),
        count=sum(counts),
        counts=counts,
        lod_levels=scene.level_count,
        model=None if template.render_mode == "plain" else template.render_mode,
        environment=_ENVIRONMENT if background_bytes else None,
        filenames=[each.file.name for each in written],
        tree=tree,
        comments=list(template.comments) or None,
    )
    index.write(msgspec.json.encode(document))
    _report_levels(written, counts, (len(background), background_bytes), report)


def _write_file(file: File, index: Sink, context: Context) -> _Written:
    clouds = [leaf.levels[file.level].load() for leaf in file.leaves]
    size = _write_sog(clouds, index.sibling(file.name), context)
    return _Written(file, list(map(len, clouds)), list(map(splat_bounds, clouds)), size)


def _write_sog(runs: list[GaussianCloud], sink: Sink, context: Context) -> int:
    """Gives the bytes that were written, which are none if there are no splats."""
    if not any(map(len, runs)):
        return 0
    cloud = runs[0] if len(runs) == 1 else merge_clouds(runs, Report())
    options = {"sog_runs": list(map(len, runs)), "sog_quality": context.options["quality"]}
    context.write(cloud.replace(comments=()), sink, "sog", sog_effort="fast", **options)
    return sum(path.stat().st_size for path in sink.local_path().parent.iterdir())


def _tree(root: Tile, written: list[_Written]) -> Node | None:
    """The tree of the index, with boxes around what was really written and no empty leaves."""
    runs: dict[Tile, dict[int, Run]] = defaultdict(dict)
    boxes = defaultdict(list)
    for number, each in enumerate(written):
        level, offsets = each.file.level, accumulate(each.counts, initial=0)
        for leaf, count, box, offset in zip(
            each.file.leaves, each.counts, each.boxes, offsets, strict=False
        ):
            if count:
                error = leaf.levels[level].error
                error = error and float(f"{error:.3g}")
                runs[leaf][level] = Run(file=number, offset=offset, count=count, error=error)
                boxes[leaf].append(box)

    def node_of(tile: Tile) -> Node | None:
        if tile in runs:
            return Node(bound=_bound(enclosing(boxes[tile])), lods=runs[tile])
        return _paired([node for node in map(node_of, tile.children) if node])

    return node_of(root)


def _paired(nodes: list[Node]) -> Node | None:
    """The nodes under one parent. The format allows an inner node exactly two children."""
    if len(nodes) < 2:
        return nodes[0] if nodes else None
    half = len(nodes) // 2
    children = [node for node in (_paired(nodes[:half]), _paired(nodes[half:])) if node]
    corners = (np.array([node.bound.min, node.bound.max]) for node in children if node.bound)
    return Node(bound=_bound(enclosing(corners)), children=children)


def _bound(box: NDArray[np.float64]) -> Bound:
    """Each number in the fewest digits that give the same float32."""
    x0, y0, z0, x1, y1, z1 = (float(str(value)) for value in box.astype(np.float32).ravel())
    return Bound((x0, y0, z0), (x1, y1, z1))


def _report_levels(
    written: list[_Written], counts: list[int], environment: tuple[int, int], report: Report
) -> None:
    levels = []
    for level, count in enumerate(counts):
        sizes = [each.bytes for each in written if each.file.level == level]
        levels.append({"count": count, "bytes": sum(sizes), "files": len(sizes)})
        report.add("info", "levels", f"level {level}: {count:,} splats in {sum(sizes):,} bytes")
    count, size = environment
    if count:
        report.add("info", "levels", f"environment: {count:,} splats in {size:,} bytes")
    report.details.pop("sog", None)  # It would describe only whichever file was finished last.
    report.details["streamed-sog"] = {
        "levels": levels,
        "environment": {"count": count, "bytes": size},
    }
