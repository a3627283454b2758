"""The tree of tiles, and what each tile holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UsageError
from convertkit.maths import Similarity
from convertkit.model.base import Model, Stored
from convertkit.model.cloud import GaussianCloud
from convertkit.model.space import Space
from convertkit.model.terms import Kind
from convertkit.model.tiles.extents import enclosing


@dataclass(frozen=True, kw_only=True, eq=False)
class Content:
    """The splats of one tile at one level, which load on demand."""

    count: int
    load: Callable[[], GaussianCloud]
    """May be called again and again, from any thread. All clouds of a scene share one origin."""
    error: float | None = None
    """The geometric error: the size, in scene units, of the detail that this level lacks.

    It is 0 at the finest level, and None where a file does not record it.
    """
    file: str | None = None
    """The name of the file that the splats were read from, if other contents share it."""

    def map(self, change: Callable[[GaussianCloud], GaussianCloud]) -> Content:
        """The content with a `change` applied as it loads. The change must keep the count."""
        return replace(self, load=lambda: change(self.load()))


@dataclass(frozen=True, kw_only=True, eq=False)
class Tile:
    """A region of a scene. Each of its levels shows the whole region, its children's included."""

    bounds: NDArray[np.float64]
    """(2, 3): the least and the greatest corner of a box around the splats in and under the tile.

    Like positions, they are relative to the scene's origin.
    """
    levels: Mapping[int, Content] = field(default_factory=dict)
    """By level; 0 is the finest. A tile's levels are coarser than any that are held under it."""
    children: tuple[Tile, ...] = ()

    @classmethod
    def around(cls, *children: Tile) -> Tile:
        """A tile that only groups others."""
        return cls(bounds=enclosing(child.bounds for child in children), children=children)

    def walk(self) -> Iterator[Tile]:
        """This tile and all those under it, each before its children."""
        pending = [self]
        while pending:
            yield (tile := pending.pop())
            pending += reversed(tile.children)

    def leaves(self) -> list[Tile]:
        return [tile for tile in self.walk() if not tile.children]

    def contents(self, level: int) -> list[Content]:
        """What shows this region at `level`. A part that has nothing at that level is empty."""
        return [tile.levels[level] for tile in self.walk() if level in tile.levels]

    def map_tiles(self, change: Callable[[Tile], Tile]) -> Tile:
        """The tree with each tile changed, children before their parents."""
        children = tuple(child.map_tiles(change) for child in self.children)
        return change(replace(self, children=children))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TiledScene(Model):
    """A tree of tiles. Its levels are alternatives: a viewer draws each region at one of them.

    Any tile may hold any levels. Streamed SOG keeps all of them at the leaves, and 3D Tiles keeps
    the coarser ones nearer the root; `convertkit.detail.tree` turns one form into the other.
    """

    kind: ClassVar[Kind] = "tiles"

    root: Tile
    level_count: int
    environment: Content | None = None
    """The far background, which is outside the tree and is drawn with every level."""
    stored: Stored | None = field(default=None, init=False)
    """The file that the scene was read from. Any scene that is derived from it has None."""

    def __post_init__(self) -> None:
        held = {level for tile in self.root.walk() for level in tile.levels}
        if self.level_count < 1 or not all(0 <= level < self.level_count for level in held):
            raise ValueError(f"level_count is {self.level_count}, but tiles hold {sorted(held)}")

    def __repr__(self) -> str:
        return f"<TiledScene of {self.count():,} splats in {self.level_count} levels>"

    def stored_as(self, stored: Stored | None) -> TiledScene:
        scene = replace(self)
        object.__setattr__(scene, "stored", stored)
        return scene

    def require_level(self, level: int) -> None:
        """Refuse a level that the user asked for, if the scene does not have it."""
        if level >= self.level_count:
            raise UsageError(
                f"there is no level {level}; the levels are 0 to {self.level_count - 1}"
            )

    def contents(self, level: int = 0) -> list[Content]:
        """What shows the whole scene at `level`: the tiles' contents, then the environment."""
        return self.root.contents(level) + ([self.environment] if self.environment else [])

    def count(self, level: int = 0) -> int:
        """The splats that show the whole scene at `level`, the environment's included."""
        return sum(content.count for content in self.contents(level))

    @property
    def level_counts(self) -> list[int]:
        """The splats at each level, without the environment."""
        counts = [0] * self.level_count
        for tile in self.root.walk():
            for level, content in tile.levels.items():
                counts[level] += content.count
        return counts

    @cached_property
    def template(self) -> GaussianCloud:
        """A cloud of no splats with the scene's SH degree, space, render mode and comments.

        They are taken from the first tile of the finest level, which is loaded for this.
        """
        for level in range(self.level_count):
            for content in self.contents(level):
                return content.load()[np.empty(0, np.intp)]
        none = np.empty((0, 3))
        return GaussianCloud.from_physical(
            positions=none, scales=none, rotations=np.empty((0, 4)), alphas=[], colors=none
        )

    @property
    def space(self) -> Space:
        """Up, unit, origin, place and credit, which all tiles share. See `template`."""
        return self.template.space

    @property
    def placement(self) -> NDArray[np.float64] | None:
        """(4, 4): takes positions to Earth-centred, Earth-fixed metres, if the scene has a site."""
        place = self.space.place
        if not place or not place.site:
            return None
        return Similarity(translation=np.array(self.space.origin)).then(place.to_earth).matrix

    def map_space(self, change: Callable[[Space], Space]) -> TiledScene:
        mapped = self.map_contents(lambda each, _: each.map(lambda cloud: cloud.map_space(change)))
        is_moved = self.stored and change(self.space).origin != self.space.origin
        return mapped.stored_as(None if is_moved else self.stored)

    def map_contents(self, change: Callable[[Content, int], Content]) -> TiledScene:
        """The scene with `change(content, level)` for each content. The environment is level 0."""

        def changed(tile: Tile) -> Tile:
            return replace(tile, levels={n: change(each, n) for n, each in tile.levels.items()})

        environment = self.environment and change(self.environment, 0)
        return replace(self, root=self.root.map_tiles(changed), environment=environment)

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives. `count` is that of the finest level."""
        return self.template.describe() | self.describe_tree()

    def describe_tree(self, level: int = 0) -> dict[str, Any]:
        """The facts that need no tile to be loaded. `count` is that of `level`."""
        self.require_level(level)
        return {
            "kind": self.kind,
            "count": self.count(level),
            "levels": self.level_count,
            "level_counts": self.level_counts,
            "tiles": len(self.root.leaves()),
            "environment_count": self.environment.count if self.environment else 0,
        }
