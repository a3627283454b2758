"""Turns a tileset's tree, whose tiles are refined by their children, into numbered levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from convertkit import GaussianCloud, InputError, Report, TiledScene
from convertkit.model.cloud import Affine, merge_clouds
from convertkit.model.tiles import Content, Tile, enclosing
from convertkit.plugin import Context, Source
from convertkit.runtime import thread_map
from convertkit_plugins.tiles3d import schema
from convertkit_plugins.tiles3d.anchor import anchor_of
from convertkit_plugins.tiles3d.document import Document, Gltf, Node
from convertkit_plugins.tiles3d.frames import (
    USUAL_TURN,
    Matrix,
    Points,
    gltf_from_scene,
    translation,
)
from convertkit_plugins.tiles3d.uris import Uri
from convertkit_plugins.tiles3d.volumes import outline

_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class _Branch:
    bounds: Points
    content: Content | None
    is_additive: bool
    children: list["_Branch"]
    level: int
    """Of its own content: one more than the highest under it. Without content, that highest."""


class Tree:
    def __init__(self, source: Source, context: Context) -> None:
        self.document = document = Document(source, context)
        self._context = context
        self.header = cache(self._inspect)
        """The facts about a glTF file, by its URI."""
        files = [file for node, _ in document.root.walk(np.eye(4)) for file in node.files]
        if not files:
            raise InputError("is a tileset with no content")
        self.first_header = self.header(files[0].uri)
        uncounted = list(dict.fromkeys(file.uri for file in files if not file.ours))
        headers = [
            self.first_header,
            *thread_map(self.header, uncounted, "counting the tiles' splats"),
        ]
        self.anchor = anchor_of(document, headers[0].get("turn"), headers[0].get("up"))
        credits = dict.fromkeys(filter(None, (each.get("credit") for each in headers)))
        self.space = self.anchor.space.replace(credit="; ".join(document.credits | credits))
        self._environment: list[Content] = []
        root = self._branch(document.root, self.anchor.from_root)
        level_count = root.level + 1 if root else 1
        self.scene = TiledScene(
            root=_tile(root, level_count) if root else Tile(bounds=enclosing([])),
            level_count=level_count,
            environment=_together(self._environment, 0.0),
        )

    def splats(self, file: Gltf, matrix: Matrix) -> GaussianCloud:
        """The splats of a file, moved from its tile's frame by `matrix`."""
        header = self.header(file.uri)
        cloud = self._context.read(self.document.file(file.uri), "gltf")
        assert isinstance(cloud, GaussianCloud)
        if file.ours and len(cloud) != file.ours.count:
            counts = f"{len(cloud):,} splats, but the tileset says {file.ours.count:,}"
            raise InputError(f"{file.uri} has {counts}; it may belong to another tileset")
        # An origin that the file merely records is ignored by viewers; a node's translation is not.
        offset = translation(np.subtract(cloud.origin, header.get("origin", 0)))
        to_gltf = gltf_from_scene(header.get("turn", USUAL_TURN), header.get("up"))
        return Affine.of(matrix @ file.z_up @ to_gltf @ offset).apply(
            cloud.replace(origin=(0, 0, 0))
        )

    def _inspect(self, uri: Uri) -> dict[str, Any]:
        return self._context.inspect(self.document.file(uri), "gltf")

    def _branch(self, node: Node, matrix: Matrix) -> _Branch | None:
        """None if there are no splats in or under the tile, other than the environment."""
        bounds = enclosing([outline(node, matrix, self.anchor.from_tileset)])
        if not (np.abs([*matrix.flat, *bounds.flat]) < _FLOAT32_MAX).all():
            raise InputError(f"the transform of {node.where} is too large for float positions")
        own: list[Content] = []
        for file in node.files:
            is_environment = file.ours and file.ours.environment
            (self._environment if is_environment else own).append(self._content(file, matrix))
        branches = (self._branch(child, matrix @ child.transform) for child in node.children)
        children = [branch for branch in branches if branch]
        if not own and not children:
            return None
        if not own:  # Its box may be stretched by an environment.
            bounds = enclosing(child.bounds for child in children)
        error = node.entry.geometric_error / schema.ERROR_PER_DETAIL if children else 0.0
        level = max((child.level for child in children), default=-1) + bool(own)
        return _Branch(bounds, _together(own, error), node.is_additive, children, level)

    def _content(self, file: Gltf, matrix: Matrix) -> Content:
        count = file.ours.count if file.ours else self.header(file.uri)["count"]
        return Content(
            count=count, load=lambda: self.splats(file, matrix).replace(space=self.space)
        )


def _together(contents: Sequence[Content], error: float) -> Content | None:
    if len(contents) < 2:
        return replace(contents[0], error=error) if contents else None
    return Content(
        count=sum(content.count for content in contents),
        load=lambda: merge_clouds([content.load() for content in contents], Report()),
        error=error,
    )


def _tile(branch: _Branch, above: int) -> Tile:
    """The branch's content serves at each level from its own up to the one below `above`."""
    content = branch.content
    if content is None:
        children = tuple(_tile(child, above) for child in branch.children)
        return Tile(bounds=branch.bounds, children=children)
    children = tuple(_tile(child, branch.level) for child in branch.children)
    if branch.is_additive and children:
        # Its splats are drawn together with its children's, so they are part of each finer level.
        kept = dict.fromkeys(range(branch.level), replace(content, error=0.0))
        children = (Tile(bounds=branch.bounds, levels=kept), *children)
    levels = dict.fromkeys(range(branch.level, above), content)
    return Tile(bounds=branch.bounds, levels=levels, children=children)
