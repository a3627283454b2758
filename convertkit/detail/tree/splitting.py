"""Cuts up oversized leaves, such as the cells of a scan, and keeps their levels as they are."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from convertkit.detail.tree.partition import Cell, split_into_cells
from convertkit.detail.tree.shelf import Shelf
from convertkit.model.tiles import Tile, TiledScene, enclosing, splat_bounds
from convertkit.plugin.tile_options import DEFAULT_TILE_SPLATS, MOST_TILE_SPLATS
from convertkit.runtime import task


def with_small_leaves(scene: TiledScene) -> TiledScene:
    """The same splats and levels, with each oversized leaf turned into a subtree."""
    shelf = Shelf()
    with task("cutting large tiles", sum(map(_is_oversized, scene.root.walk()))) as advance:

        def cut(tile: Tile) -> Tile:
            if not _is_oversized(tile):
                return tile
            subtree = _subtree(tile, shelf)
            advance(1)
            return subtree

        return replace(scene, root=scene.root.map_tiles(cut))


def _is_oversized(tile: Tile) -> bool:
    return not tile.children and any(each.count > MOST_TILE_SPLATS for each in tile.levels.values())


def _subtree(leaf: Tile, shelf: Shelf) -> Tile:
    """All levels are cut along the same planes, so that they can stand in for one another."""
    clouds = {level: content.load() for level, content in leaf.levels.items()}
    positions = np.nan_to_num(np.concatenate([cloud.positions for cloud in clouds.values()]))
    starts = dict(zip(clouds, accumulate(map(len, clouds.values()), initial=0), strict=False))

    def tile_of(cell: Cell) -> Tile:
        if cell.halves:
            return Tile.around(*map(tile_of, cell.halves))
        levels, boxes = {}, []
        for level, cloud in clouds.items():
            first, end = np.searchsorted(cell.rows, [starts[level], starts[level] + len(cloud)])
            if end > first:
                part = cloud[cell.rows[first:end] - starts[level]]
                levels[level] = shelf.put(part, leaf.levels[level].error)
                boxes.append(splat_bounds(part))
        return Tile(bounds=enclosing(boxes), levels=levels)

    rows = np.arange(len(positions), dtype=np.uint32)
    return tile_of(split_into_cells(positions, rows, 2 * DEFAULT_TILE_SPLATS))
