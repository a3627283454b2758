"""How the pipeline handles a tiled scene: mostly as a still scene, tile by tile."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import PluginError, UnsupportedError
from convertkit.limits import Limits
from convertkit.maths import Similarity
from convertkit.maths.warps import Warp, as_at, nearest_similarity
from convertkit.model.base import Model, Stored
from convertkit.model.behaviour import Behaviour, CloudChange, Guard, Matcher
from convertkit.model.cloud import GaussianCloud, merge_clouds, transform_cloud, warped
from convertkit.model.cloud.behaviour import CloudBehaviour
from convertkit.model.overflow import check_box
from convertkit.model.space import origin_for
from convertkit.model.tally import Tallies
from convertkit.model.terms import Capabilities, Holdings
from convertkit.model.tiles.data import Content, Tile, TiledScene
from convertkit.model.tiles.extents import enclosing, moved_box, warped_box
from convertkit.model.tiles.joining import as_cloud, flattened
from convertkit.report import Report
from convertkit.runtime import thread_map

_STILL = CloudBehaviour()
_ENOUGH_SPLATS = 300_000


class TilesBehaviour(Behaviour[TiledScene]):
    noun = "a tree of tiles"
    read_as = "cloud"

    def splat_count(self, model: TiledScene) -> int:
        return model.count()

    def stand_in(self, model: TiledScene) -> GaussianCloud:
        """The finest level that is quick to load."""
        levels = range(model.level_count)
        level = next((each for each in levels if model.count(each) <= _ENOUGH_SPLATS), levels[-1])
        clouds = [content.load() for content in model.contents(level)]
        return merge_clouds(clouds or [model.template], Report())

    def middle(self, model: TiledScene) -> NDArray[np.float64]:
        return np.asarray(model.root.bounds.mean(0) + model.space.origin)

    def warp(self, model: TiledScene, warp: Warp, report: Report) -> TiledScene:
        middle, old_origin = self.middle(model), model.space.origin
        origin, sky_warp = origin_for(warp(middle[None])[0]), as_at(warp, middle)
        scale = nearest_similarity(warp, middle).scale

        def moved(tile: Tile) -> Tile:
            bounds = warped_box(tile.bounds + old_origin, warp) - origin
            return replace(tile, bounds=enclosing([bounds, *(c.bounds for c in tile.children)]))

        def changed(content: Content, _level: int) -> Content:
            chosen = sky_warp if content is model.environment else warp
            scaled = replace(content, error=content.error and content.error * scale)
            return scaled.map(lambda cloud: warped(cloud, chosen, origin))

        scene = model.map_contents(changed)
        return replace(scene, root=scene.root.map_tiles(moved))

    def check_limits(self, model: TiledScene, limits: Limits) -> None:
        environment = model.environment.count if model.environment else 0
        limits.check("splats", max(model.level_counts) + environment)

    def as_read(self, model: TiledScene, guard: Guard, stored: Stored) -> TiledScene:
        def guarded(content: Content, _level: int) -> Content:
            def load() -> GaussianCloud:
                with guard():
                    return content.load()

            return replace(content, load=load)

        return model.map_contents(guarded).stored_as(stored)

    def load_all(self, model: TiledScene) -> None:
        for _count in thread_map(lambda each: len(each.load()), _every(model), "reading tiles"):
            pass

    def map_clouds(self, model: TiledScene, change: CloudChange, report: Report) -> TiledScene:
        """The change may remove splats, so each tile is loaded once now, to count what is left."""
        changed = _lazily(model, change, report)
        contents = _every(changed)
        lengths = thread_map(lambda each: len(each.load()), contents, "editing tiles")
        counts = dict(zip(contents, lengths, strict=True))
        return changed.map_contents(lambda content, _: replace(content, count=counts[content]))

    def transform(self, model: TiledScene, similarity: Similarity, report: Report) -> TiledScene:
        check_box(model.root.bounds, model.space.origin, similarity)
        # Bounds are relative to the origin, which the similarity may move or dissolve.
        shift = similarity.apply(model.template.origin)
        shift -= transform_cloud(model.template, similarity).origin
        local = replace(similarity, translation=shift)

        def moved(tile: Tile) -> Tile:
            levels = {
                level: replace(content, error=content.error and content.error * similarity.scale)
                for level, content in tile.levels.items()
            }
            return replace(tile, bounds=moved_box(tile.bounds, local), levels=levels)

        return _lazily(
            replace(model, root=model.root.map_tiles(moved)),
            lambda cloud, notes: _STILL.transform(cloud, similarity, notes),
            report,
        )

    def merge(self, models: Sequence[Model], limits: Limits, report: Report) -> Any:
        """Trees have unlike tiles and levels, so their finest levels are joined into one cloud."""
        if others := {model.kind for model in models} - {"cloud", "tiles"}:
            raise UnsupportedError(f"--merge joins splats, and an input holds {min(others)}")
        clouds = [as_cloud(m, 0, report) if isinstance(m, TiledScene) else m for m in models]
        return _STILL.merge(clouds, limits, report)

    def fit(self, model: TiledScene, name: str, holds: Holdings, report: Report) -> TiledScene:
        assert isinstance(holds, Capabilities)
        if not holds.empty and not model.count():
            raise UnsupportedError(f"there are no splats to write, and {name} has no empty form")
        of_a_tile = replace(holds, empty=True)
        fitted = _lazily(
            model, lambda each, notes: _STILL.fit(each, name, of_a_tile, notes), report
        )
        return fitted.stored_as(model.stored)

    def statistics(self, model: TiledScene) -> dict[str, Any]:
        return _STILL.statistics(flattened(model, 0))

    def tally_errors(self, written: TiledScene, found: TiledScene, match: Matcher) -> Tallies:
        """Every level is measured: tile by tile if the file kept the tiles, or else as a whole."""
        if found.level_count != written.level_count:
            raise PluginError(f"{written.level_count} levels read back as {found.level_count}")
        tallies = []
        for level in range(written.level_count):
            sides = written.contents(level), found.contents(level)
            counts = [[content.count for content in side] for side in sides]
            if written.level_count > 1 and counts[0] == counts[1]:
                for each in thread_map(
                    lambda pair: _STILL.tally_errors(pair[0].load(), pair[1].load(), match),
                    list(zip(*sides, strict=True)),
                    f"verifying level {level}",
                ):
                    tallies += each
            else:
                clouds = flattened(written, level), flattened(found, level)
                tallies += _STILL.tally_errors(*clouds, match)
        return tallies


def _every(scene: TiledScene) -> list[Content]:
    """Level by level, which is the order in which files hold them."""
    coarser = (scene.root.contents(level) for level in range(1, scene.level_count))
    return scene.contents(0) + [content for contents in coarser for content in contents]


def _lazily(scene: TiledScene, change: CloudChange, report: Report) -> TiledScene:
    """Only the finest level adds to the report, so that its counts are of the scene's splats."""
    report_of = report.once_per_part()

    def changed(content: Content, level: int) -> Content:
        return content.map(lambda cloud: change(cloud, Report() if level else report_of(content)))

    return scene.map_contents(changed)
