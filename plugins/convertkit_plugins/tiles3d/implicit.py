"""Spells out implicit tiling, a quadtree or octree whose tiles are named by their coordinates."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from convertkit import InputError, LimitError, Limits
from convertkit.codecs.typed_json import checked
from convertkit.plugin import Source
from convertkit.runtime import thread_map
from convertkit_plugins.tiles3d import schema
from convertkit_plugins.tiles3d.subtrees import Subtree
from convertkit_plugins.tiles3d.uris import Uri

_MOST_SUBTREES = 50_000


class _Cell(NamedTuple):
    level: int
    x: int
    y: int
    z: int

    @property
    def parent(self) -> "_Cell":
        return _Cell(self.level - 1, self.x // 2, self.y // 2, self.z // 2)

    def filled_into(self, template: str) -> str:
        for name, value in self._asdict().items():
            template = template.replace(f"{{{name}}}", str(value))
        return template


_ROOT = _Cell(0, 0, 0, 0)


class ImplicitTiles:
    """One serves a whole tileset, so that its limits cover all the implicit trees together."""

    def __init__(self, open_file: Callable[[Uri], Source], limits: Limits) -> None:
        self._open_file, self._limits = open_file, limits
        self._tile_count = self._subtree_count = 0

    def spelt_out(self, root: schema.Tile, base: Uri, where: str) -> schema.Tile:
        """The tile with explicit children, if it is implicit. Branches with no content are cut."""
        values = root.implicit_tiling
        if values is None and (values := root.extensions.get(schema.IMPLICIT_TILING)) is None:
            return root
        tiling = checked(values, schema.ImplicitTiling, f"{where}.implicitTiling")
        if root.children or not (root.bounding_volume.box or root.bounding_volume.region):
            raise InputError(f"{where} is implicit, so it needs a box or a region and no children")
        if not tiling.levels:
            raise InputError(f"{where}.implicitTiling has no availableLevels")
        self._limits.check("nesting", tiling.levels)
        templates = [each.uri for each in ([root.content] if root.content else root.contents)]
        contents: dict[_Cell, list[schema.Content]] = defaultdict(list)

        def load(top: _Cell) -> Subtree:
            uri = base.resolve(top.filled_into(tiling.subtrees.uri), f"{where}.implicitTiling")
            return Subtree(uri, self._open_file, self._limits)

        tops = [_ROOT]
        while tops:
            below: list[_Cell] = []
            for top, subtree in zip(tops, thread_map(load, tops), strict=True):
                if len(subtree.contents) not in (0, len(templates)):
                    counts = f"{len(templates)} contents, but a subtree has {len(subtree.contents)}"
                    raise InputError(f"{where} has {counts}")
                held, next_tops = self._walk(subtree, top, tiling)
                below += next_tops
                for cell, number in held:
                    contents[cell].append(schema.Content(uri=cell.filled_into(templates[number])))
            tops = below
        return _tree(root, contents, tiling.axes)

    def _walk(
        self, subtree: Subtree, top: _Cell, tiling: schema.ImplicitTiling
    ) -> tuple[list[tuple[_Cell, int]], list[_Cell]]:
        """Each content's cell and number, and the tops of the subtrees below."""
        fan = 1 << tiling.axes
        steps = np.arange(fan)[:, None] >> np.arange(3) & 1
        codes, places = np.zeros(1, np.int64), np.array([top[1:]], np.int64)
        held: list[tuple[_Cell, int]] = []
        # A bitstream lists the tiles level by level, each level in Morton order.
        for depth, level in enumerate(range(top.level, tiling.levels)):
            if depth == tiling.subtree_levels:
                places = places[subtree.has(subtree.child_subtrees, codes)]
                self._count(subtrees=len(places))
                return held, [_Cell(level, *place) for place in places.tolist()]
            first = (fan**depth - 1) // (fan - 1)
            exists = subtree.has(subtree.tiles, first + codes)
            codes, places = codes[exists], places[exists]
            if not len(codes):
                break
            self._count(tiles=len(codes))
            for number, availability in enumerate(subtree.contents):
                chosen = places[subtree.has(availability, first + codes)]
                self._count(tiles=len(chosen))
                held += [(_Cell(level, *place), number) for place in chosen.tolist()]
            codes = (fan * codes[:, None] + np.arange(fan)).ravel()
            places = (2 * places[:, None] + steps).reshape(-1, 3)
        return held, []

    def _count(self, tiles: int = 0, subtrees: int = 0) -> None:
        self._tile_count += tiles
        self._subtree_count += subtrees
        if self._tile_count > schema.MOST_TILES:
            raise LimitError(f"the tileset has over {schema.MOST_TILES:,} tiles and contents")
        if self._subtree_count > _MOST_SUBTREES:
            raise LimitError(f"the tileset has over {_MOST_SUBTREES:,} subtrees")


def _tree(root: schema.Tile, contents: dict[_Cell, list[schema.Content]], axes: int) -> schema.Tile:
    children: dict[_Cell, set[_Cell]] = defaultdict(set)
    for cell in contents:
        while cell.level and cell not in children[cell.parent]:
            children[cell.parent].add(cell)
            cell = cell.parent

    def tile(cell: _Cell) -> schema.Tile:
        return schema.Tile(
            bounding_volume=_part_of(root.bounding_volume, cell, axes),
            geometric_error=root.geometric_error / 2**cell.level,
            contents=contents.get(cell, []),
            children=[tile(child) for child in sorted(children.get(cell, ()))],
        )

    return replace(tile(_ROOT), refine=root.refine, transform=root.transform)


def _part_of(volume: schema.Volume, cell: _Cell, axes: int) -> schema.Volume:
    """A quadtree leaves a box's third axis, or a region's heights, whole."""
    shares = np.where(np.arange(3) < axes, 0.5**cell.level, 1)
    starts = shares * cell[1:]
    if volume.box:
        halves = np.reshape(volume.box[3:], (3, 3))
        center = volume.box[:3] + (2 * starts + shares - 1) @ halves
        return schema.Volume(box=np.append(center, shares[:, None] * halves).tolist())
    assert volume.region
    west, south, east, north, bottom, top = volume.region
    spans = np.array([east - west + math.tau * (east < west), north - south, top - bottom])
    low = np.array([west, south, bottom]) + starts * spans
    high = low + shares * spans
    return schema.Volume(region=[*low[:2], *high[:2], low[2], high[2]])
