"""Opens a tileset with the external tilesets that it names, as one tree."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np

from convertkit import InputError, LimitError
from convertkit.codecs.typed_json import checked
from convertkit.plugin import Context, Source
from convertkit_plugins.tiles3d import INDEX_NAME, schema
from convertkit_plugins.tiles3d.frames import Matrix, z_up_from
from convertkit_plugins.tiles3d.implicit import ImplicitTiles
from convertkit_plugins.tiles3d.uris import Uri

Record = TypeVar("Record")

_EXTENSIONS = {schema.GLTF_CONTENT, schema.IMPLICIT_TILING}
_OTHER_CONTENT = ("b3dm", "i3dm", "pnts", "cmpt")
"""The suffixes of meshes and points, which are also the first bytes of their files."""


@dataclass(frozen=True)
class Gltf:
    """A tile's content."""

    uri: Uri
    z_up: Matrix
    """From the glTF's frame to its tile's."""
    ours: schema.OurContent | None


@dataclass(eq=False)
class Node:
    """A tile. An external tileset's root is a child of the tile that names it."""

    entry: schema.Tile
    where: str
    transform: Matrix
    """From the tile's frame to its parent's."""
    is_additive: bool
    files: list[Gltf] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    tile_count: int = 1
    height: int = 1

    def walk(self, matrix: Matrix) -> Iterator[tuple["Node", Matrix]]:
        """Each tile with its frame, given this tile's own; parents come first."""
        yield self, matrix
        for child in self.children:
            yield from child.walk(matrix @ child.transform)


class Document:
    def __init__(self, source: Source, context: Context) -> None:
        self._index = source.child(INDEX_NAME) if source.is_folder else source
        self._context, self._limits = context, context.limits
        self._external: dict[tuple[Uri, bool], Node | None] = {}
        self._is_tileset = cache(self._names_a_tileset)
        self._implicit = ImplicitTiles(self.file, self._limits)
        self.tileset = self._parse(self._index, "")
        self.ours = _ours(self.tileset.asset.extras, schema.OurAsset, "asset")
        self.root = self._node(self.tileset.root, self.tileset, Uri(), "root", False, 1)

    @property
    def credits(self) -> dict[str, None]:
        """The lines that CesiumJS shows for the tileset, as plain text."""
        try:
            lines = [each["html"] for each in self.tileset.asset.extras["cesium"]["credits"]]
            texts = [html.unescape(re.sub(r"<[^<>]*>", "", line)) for line in lines]
        except (KeyError, TypeError):  # `extras` may hold anything.
            return {}
        return dict.fromkeys(filter(str.strip, texts))

    def file(self, uri: Uri) -> Source:
        if uri.data is not None:
            return self._context.open(uri.data)
        file = reduce(
            lambda each, query: each.with_query(query), uri.queries, self._index.sibling(uri.path)
        )
        if not file.exists() or file.is_folder:
            raise InputError(f"{uri.path!r:.200} is missing; a tileset needs all of its files")
        return file

    def _names_a_tileset(self, uri: Uri) -> bool:
        """Rather than a glTF. A file is opened only if its suffix does not tell."""
        suffix = "" if uri.data is not None else uri.path.rpartition(".")[2].lower()
        if suffix in ("glb", "gltf"):
            return False
        if suffix not in _OTHER_CONTENT:
            file = self.file(uri)
            if not file.head_text.startswith(_OTHER_CONTENT):
                if file.head.startswith(b"glTF"):
                    return False
                document = file.json(self._limits)
                return not (isinstance(document, dict) and "meshes" in document)
        raise InputError(f"is not a tileset of splats: {str(uri)!r:.200} is a mesh or points")

    def _parse(self, file: Source, path: str) -> schema.Tileset:
        tileset = checked(file.json(self._limits), schema.Tileset, path)
        if not tileset.asset.version.startswith(("0.", "1.")):
            raise InputError(f"3D Tiles {tileset.asset.version!r:.20} is not read; 1.0 and 1.1 are")
        if unknown := set(tileset.extensions_required) - _EXTENSIONS:
            raise InputError(f"requires the extension {min(unknown)!r:.80}, which is not read")
        if tileset.asset.gltf_up_axis not in ("X", "Y", "Z"):
            raise InputError("asset.gltfUpAxis must be X, Y or Z")
        return tileset

    def _node(
        self,
        entry: schema.Tile,
        tileset: schema.Tileset,
        base: Uri,
        where: str,
        is_additive: bool,
        depth: int,
    ) -> Node:
        self._limits.check("nesting", depth)
        entry = self._implicit.spelt_out(entry, base, where)
        if entry.refine is not None:
            if entry.refine.upper() not in ("ADD", "REPLACE"):
                raise InputError(f"{where}.refine is {entry.refine!r:.40}, not ADD or REPLACE")
            is_additive = entry.refine.upper() == "ADD"
        node = Node(entry, where, _transform(entry, where), is_additive)
        for content in [entry.content] if entry.content else entry.contents:
            uri = base.resolve(content.uri, f"{where}.content.uri")
            if self._is_tileset(uri):
                node.children.append(self._external_root(uri, is_additive, depth + 1))
            else:
                z_up = z_up_from(tileset.asset.gltf_up_axis.lower())
                ours = _ours(content.extras, schema.OurContent, f"{where}.content")
                node.files.append(Gltf(uri, z_up, ours))
        node.children += [
            self._node(child, tileset, base, f"{where}.children[{at}]", is_additive, depth + 1)
            for at, child in enumerate(entry.children)
        ]
        node.tile_count += len(node.files) + sum(child.tile_count for child in node.children)
        node.height += max((child.height for child in node.children), default=0)
        self._limits.check("nesting", node.height)
        if node.tile_count > schema.MOST_TILES:
            raise LimitError(f"the tileset has over {schema.MOST_TILES:,} tiles and contents")
        return node

    def _external_root(self, uri: Uri, is_additive: bool, depth: int) -> Node:
        if (key := (uri, is_additive)) not in self._external:
            self._external[key] = None
            tileset = self._parse(self.file(uri), str(uri))
            root = self._node(tileset.root, tileset, uri, f"{uri}: root", is_additive, depth)
            self._external[key] = root
        if (known := self._external[key]) is None:
            raise InputError(f"the external tileset {str(uri)!r:.200} contains itself")
        return known


def _transform(entry: schema.Tile, where: str) -> Matrix:
    if entry.transform is None:
        return np.eye(4)
    matrix = np.reshape(entry.transform, (4, 4)).T
    if not np.allclose(matrix[3], [0, 0, 0, 1], rtol=0, atol=1e-6):
        raise InputError(f"{where}.transform must be by columns, with a last row of 0, 0, 0, 1")
    return np.vstack([matrix[:3], [0, 0, 0, 1]])


def _ours(extras: Any, shape: type[Record], where: str) -> Record | None:
    """What convertkit put into `extras`; in other programs' files it may hold anything."""
    if not isinstance(extras, dict) or schema.OUR_KEY not in extras:
        return None
    return checked(extras[schema.OUR_KEY], shape, f"{where}.extras.{schema.OUR_KEY}")
