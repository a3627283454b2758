"""Builds tileset.json around the tiles that were written."""

import html
from dataclasses import dataclass, replace

import numpy as np

from convertkit import TiledScene
from convertkit.maths import Similarity
from convertkit.model import Space
from convertkit.model.tiles import Content, Tile, enclosing
from convertkit_plugins.tiles3d import schema
from convertkit_plugins.tiles3d.frames import (
    Matrix,
    Points,
    applied,
    moved_box,
    tile_from_scene,
    translation,
)

TURN = "x"
"""With this half turn, a scene that faces north has a root frame of plain east, north and up."""

_TILE_FROM_SITE = tile_from_scene(TURN)
# A tile with an error of 0 is never refined, so one that has children gets at least this share of
# its diagonal.
_LEAST_ERROR = 1e-4


@dataclass(frozen=True, kw_only=True)
class WrittenTile:
    """`origin` and `box` have the scene's axes, and are measured from its place's anchor."""

    uri: str
    count: int
    bytes: int
    sh_degree: int
    origin: Points
    box: Points


@dataclass(frozen=True, kw_only=True)
class _Node:
    file: WrittenTile | None
    box: Points
    error: float
    children: list["_Node"]
    is_environment: bool = False


def tileset_of(
    scene: TiledScene, written: dict[Content, WrittenTile], space: Space, is_placed: bool
) -> schema.Tileset:
    """`scene` has at most one level in each tile, and `space` has a site."""
    place = space.place
    assert place
    top = _nodes(scene.root, written)
    if sky := scene.environment and written.get(scene.environment):
        top.append(_Node(file=sky, box=sky.box, error=0, children=[], is_environment=True))
    box = enclosing(node.box for node in top)
    # The error of drawing nothing: the detail that is then lacking is the whole scene.
    error = max(schema.ERROR_PER_DETAIL * _diagonal(box), *(node.error for node in top))
    root = _Node(file=None, box=box, error=error, children=top)
    if len(top) == 1 and top[0].file and not top[0].file.origin.any():
        root = top[0]
    root_tile = _tile(root, np.zeros(3))
    root_tile.refine = "REPLACE"
    placement = Similarity(translation=np.array(place.anchor)).then(place.to_earth).matrix
    root_tile.transform = _columns(placement @ _TILE_FROM_SITE.T)
    required = dict.fromkeys(["extensionsUsed", "extensionsRequired"], schema.SPLAT_EXTENSIONS)
    extras: dict[str, object] = {
        schema.OUR_KEY: schema.OurAsset(placed=is_placed, origin=place.anchor)
    }
    if space.credit:
        extras["cesium"] = {"credits": [{"html": html.escape(space.credit)}]}
    return schema.Tileset(
        asset=schema.Asset(version="1.1", extras=extras),
        extensions_used=[schema.GLTF_CONTENT],
        extensions={schema.GLTF_CONTENT: required},
        geometric_error=error,
        root=root_tile,
    )


def _nodes(tile: Tile, written: dict[Content, WrittenTile]) -> list[_Node]:
    """An empty tile gives way to its children, since a viewer that stopped there shows a hole."""
    children = [node for child in tile.children for node in _nodes(child, written)]
    content = next(iter(tile.levels.values()), None)
    if content is None or content not in written:
        return children
    file = written[content]
    node = _Node(file=file, box=file.box, error=0, children=children)
    if not children:
        return [node]
    box = enclosing([file.box, *(child.box for child in children)])
    own = max(schema.ERROR_PER_DETAIL * (content.error or 0), _LEAST_ERROR * _diagonal(box))
    error = max(float(f"{own:.4g}"), *(child.error for child in children))
    return [replace(node, box=box, error=error)]


def _tile(node: _Node, parent_origin: Points) -> schema.Tile:
    origin = node.file.origin if node.file else parent_origin
    least, greatest = moved_box(_TILE_FROM_SITE, node.box - origin)
    halves = np.diag((greatest - least) / 2)
    tile = schema.Tile(
        bounding_volume=schema.Volume(box=np.append((least + greatest) / 2, halves).tolist()),
        geometric_error=node.error,
        children=[_tile(child, origin) for child in node.children],
    )
    if (offset := origin - parent_origin).any():
        tile.transform = _columns(translation(applied(_TILE_FROM_SITE, offset)))
    if node.file:
        ours = schema.OurContent(count=node.file.count, environment=node.is_environment)
        tile.content = schema.Content(uri=node.file.uri, extras={schema.OUR_KEY: ours})
    return tile


def _columns(matrix: Matrix) -> list[float]:
    return list((matrix.T + 0.0).ravel().tolist())


def _diagonal(box: Points) -> float:
    return float(np.linalg.norm(box[1] - box[0]))
