"""lod-meta.json to a tiled scene, whose files are decoded as their tiles are needed."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, InputError
from convertkit.codecs.typed_json import checked
from convertkit.detail.tree import as_requested
from convertkit.model.tiles import Content, SharedFiles, Tile, TiledScene, enclosing, splat_bounds
from convertkit.plugin import Context, RenderMode, Source
from convertkit_plugins.streamed_sog.index import Index, Node, Whole, index_file, read_index

MODELS: dict[str, RenderMode] = {"default": "plain", "antialiased": "antialiased", "2dgs": "2dgs"}


class _Harmonics(msgspec.Struct):
    bands: int | None = None


class PartHeader(msgspec.Struct):
    """What the meta.json of one of the SOG files tells without its images."""

    version: int = 1
    count: Whole | None = None
    harmonics: _Harmonics | None = msgspec.field(default=None, name="shN")


class Tree:
    """An opened streamed SOG."""

    def __init__(self, source: Source, context: Context) -> None:
        self._file, self._context = index_file(source), context
        self.index: Index = read_index(self._file, context.limits)
        self.render_mode = MODELS.get(self.index.model or "")
        """None where the index does not say, and so leaves it to the files."""
        credit = self.index.asset.get("copyright") if isinstance(self.index.asset, dict) else None
        self.credit = credit if isinstance(credit, str) else ""
        self.files = SharedFiles(self._decode)
        self.names_by_level: dict[int, dict[str, None]] = {}
        self.boxes_by_file: dict[str, list[tuple[slice, NDArray[np.float64]]]] = {}
        """The rows of each run, and the box that the index claims for them."""
        root = self._tile(self.index.tree)
        self.files.refuse_overlaps()
        self.scene = TiledScene(
            root=root, level_count=self.index.lod_levels, environment=self._environment()
        )

    def header(self, name: str) -> PartHeader:
        part = self._part(name)
        self._context.limits.check("header_bytes", part.size)
        return checked(part.json(self._context.limits), PartHeader, name)

    def _part(self, name: str) -> Source:
        part = self._file.sibling(name)
        if not part.exists() or part.is_folder:
            raise InputError(f"{name} is missing; a streamed SOG needs all of its folders")
        return part

    def _decode(self, name: str) -> GaussianCloud:
        cloud = self._context.read(self._part(name), "sog", kind="cloud")
        assert isinstance(cloud, GaussianCloud)
        return cloud.replace(
            render_mode=self.render_mode or cloud.render_mode,
            space=cloud.space.replace(credit=self.credit or cloud.space.credit),
            comments=self.index.comments or (),
        )

    def facts(self, name: str) -> dict[str, Any]:
        """What `info` gives of one of the files."""
        return self._context.inspect(self._part(name), "sog")

    def _environment(self) -> Content | None:
        if not (name := self.index.environment):
            return None
        count = self.header(name).count
        return self.files.content(name, 0, len(self.files.cloud(name)) if count is None else count)

    def _tile(self, node: Node) -> Tile:
        levels = {}
        bounds = None if node.bound is None else np.array([node.bound.min, node.bound.max])
        for level, run in (node.lods or {}).items():
            if level >= self.index.lod_levels:
                raise InputError(
                    f"a tile has level {level}, but 'lodLevels' is only {self.index.lod_levels}"
                )
            if run.file >= len(self.index.filenames):
                raise InputError(f"a tile is in file {run.file}, which 'filenames' does not list")
            if run.count:
                name = self.index.filenames[run.file]
                self.names_by_level.setdefault(level, {})[name] = None
                start = run.offset or 0
                levels[level] = self.files.content(name, start, run.count, run.error)
                if bounds is not None:
                    rows = slice(start, start + run.count)
                    self.boxes_by_file.setdefault(name, []).append((rows, bounds))
        children = tuple(map(self._tile, node.children or ()))
        if bounds is None:
            own = (splat_bounds(content.load()) for content in levels.values())
            bounds = enclosing([*own, *(child.bounds for child in children)])
        return Tile(bounds=bounds, levels=levels, children=children)


def read(source: Source, context: Context) -> TiledScene | GaussianCloud:
    tree = Tree(source, context)
    if tree.index.extras is not None:
        context.report.add("dropped", "metadata", "the application's own 'extras' in the index")
    if (model := tree.index.model) not in (None, *MODELS):
        context.report.add("dropped", "render_mode", f"the unknown model {model!r:.40}")
    return as_requested(tree.scene, context)


def inspect(source: Source, context: Context) -> dict[str, Any]:
    tree, level = Tree(source, context), context.options["level"] or 0
    facts = tree.scene.describe_tree(level)
    names = [*tree.names_by_level.get(level, ()), *filter(None, [tree.index.environment])]
    headers = {name: tree.header(name) for name in names}
    first = tree.facts(names[0]) if names else {}
    credit = tree.credit or first.get("credit")

    def sh_degree(name: str) -> int:
        harmonics = headers[name].harmonics
        if harmonics and harmonics.bands is None:  # The earliest writers did not record it.
            return tree.files.cloud(name).sh_degree
        return (harmonics and harmonics.bands) or 0

    return {
        "version": max((header.version for header in headers.values()), default=None),
        **facts,
        "sh_degree": max(map(sh_degree, names), default=0),
        "render_mode": tree.render_mode or first.get("render_mode", "plain"),
        **({"credit": credit} if credit else {}),
    }
