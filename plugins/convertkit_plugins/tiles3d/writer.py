"""A tiled scene to tileset.json and a GLB for each tile, a few tiles at a time."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

import msgspec
import numpy as np

from convertkit import GaussianCloud, Limits, Report, TiledScene, UnsupportedError
from convertkit.codecs.typed_json import checked
from convertkit.detail.tree import nested
from convertkit.maths import bounds
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model import Space, on_the_globe
from convertkit.model.tiles import Content, splat_bounds
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import more_memory, task, thread_map
from convertkit_plugins.tiles3d import INDEX_NAME, schema
from convertkit_plugins.tiles3d.frames import Points, middle_of, origin_near
from convertkit_plugins.tiles3d.index import TURN, WrittenTile, tileset_of
from convertkit_plugins.tiles3d.uris import Uri

_SPZ_RANGE_BITS, _SPZ_FRACTIONAL_BITS = 23, 12
# SPZ rounds a splat's size by up to 3.2%, and its rotation and opacity a little.
_GROWTH_BY_ROUNDING = 0.05


@dataclass(frozen=True)
class _Planned:
    content: Content
    level: int | None
    """None for the environment."""
    name: str


@more_memory()
def write(scene: TiledScene, sink: Sink, context: Context) -> None:
    is_named = sink.basename.lower().endswith(".json") and not sink.is_folder
    index = sink if is_named else sink.child(INDEX_NAME, index=True)
    index.local_path()  # Refuses an existing output now, rather than after the slow part.
    folder = _tile_folder(index.basename)
    index.replaces(lambda old: _old_tiles(old, folder, index, context.limits))
    is_placed = scene.space.place is not None
    scene = on_the_globe(scene, context.report)
    space, sh_degree = scene.space, scene.template.sh_degree
    scene = nested(scene)
    plan = _plan(scene, folder)
    written = _write_tiles(plan, sh_degree, index, context)
    if not written:
        raise UnsupportedError("there are no splats to put into tiles")
    # CesiumJS draws every tile with the SH degree of whichever comes first, so all must have one.
    # The degree was taken from the first tile of the finest level, which nearly always has most.
    if (most := max(tile.sh_degree for tile in written.values())) > sh_degree:
        short = [
            each
            for each in plan
            if each.content in written and written[each.content].sh_degree < most
        ]
        written |= _write_tiles(short, most, index, context)
    index.write(msgspec.json.encode(tileset_of(scene, written, space, is_placed)))
    _report_levels(scene, written, context.report)


def _write_tiles(
    plan: list[_Planned], sh_degree: int, index: Sink, context: Context
) -> dict[Content, WrittenTile]:
    written = {}
    with task("writing tiles", sum(each.content.count for each in plan)) as advance:
        tiles = thread_map(lambda each: _write_tile(each, sh_degree, index, context), plan)
        for planned, tile in zip(plan, tiles, strict=True):
            advance(planned.content.count)
            if tile:
                written[planned.content] = tile
    return written


def _tile_folder(index_name: str) -> str:
    """`tiles` beside tileset.json, and `NAME.tiles` beside NAME.tileset.json or NAME.json."""
    stem = index_name[: -len(".json")]
    return "tiles" if stem == "tileset" else f"{stem.removesuffix('.tileset')}.tiles"


def _plan(scene: TiledScene, folder: str) -> list[_Planned]:
    plan = [
        _Planned(content, level, f"{folder}/{level}-{number}.glb")
        for level in range(scene.level_count)
        for number, content in enumerate(scene.root.contents(level))
    ]
    if scene.environment:
        plan.append(_Planned(scene.environment, None, f"{folder}/environment.glb"))
    return plan


def _write_tile(
    planned: _Planned, sh_degree: int, index: Sink, context: Context
) -> WrittenTile | None:
    if not len(cloud := planned.content.load()):
        return None
    cloud = _localised(_with_sh_degree(cloud, sh_degree))
    centres = np.array(bounds(cloud.positions), np.float64)
    bits = _SPZ_RANGE_BITS - math.ceil(math.log2(np.abs(centres).max() + 1))
    # A coarse level of a wide site needs no fine grid, so SPZ need not report the lack of one.
    is_wide = planned.level != 0 and 0 <= bits < _SPZ_FRACTIONAL_BITS
    file = index.sibling(planned.name)
    context.write(
        cloud.replace(space=Space(credit=cloud.space.credit)),
        file,
        "gltf",
        gltf_compression="spz",
        gltf_turn=TURN,
        spz_fractional_bits=bits if is_wide else None,
    )
    return WrittenTile(
        uri=quote(planned.name),
        count=len(cloud),
        bytes=file.local_path().stat().st_size,
        sh_degree=cloud.sh_degree,
        origin=np.array(cloud.origin),
        box=_box(cloud, centres, 2.0 ** -min(bits, _SPZ_FRACTIONAL_BITS)) + cloud.origin,
    )


def _with_sh_degree(cloud: GaussianCloud, least: int) -> GaussianCloud:
    if (lacking := REST_COUNTS[least] - cloud.sh_rest.shape[2]) <= 0:
        return cloud
    return cloud.replace(sh_rest=np.pad(cloud.sh_rest, [(0, 0), (0, 0), (0, lacking)]))


def _localised(cloud: GaussianCloud) -> GaussianCloud:
    """The cloud measured from its place's anchor, with an origin near its middle."""
    assert cloud.space.place
    shift = np.subtract(cloud.origin, cloud.space.place.anchor)
    middle = origin_near(middle_of(cloud) + shift)
    return cloud.replace(positions=cloud.positions + (shift - middle), origin=tuple(middle))


def _box(cloud: GaussianCloud, centres: Points, step: float) -> Points:
    """Around all that shows of the splats, even after SPZ has rounded them."""
    box = splat_bounds(cloud)
    margin = step + _GROWTH_BY_ROUNDING * np.abs(box - centres).max()
    return np.array([box[0] - margin, box[1] + margin])


def _old_tiles(old: Source, folder: str, index: Sink, limits: Limits) -> Iterator[str]:
    """The tiles that we wrote for an older index. Another program's may only be written over."""
    pending = [checked(old.json(limits), schema.Tileset).root]
    while pending:
        tile = pending.pop()
        pending += tile.children
        for content in [tile.content] if tile.content else tile.contents:
            uri = Uri().resolve(content.uri, "a content's uri")
            if posixpath.dirname(uri.path) != folder:
                continue
            if isinstance(content.extras, dict) and schema.OUR_KEY in content.extras:
                yield uri.path
            else:
                index.sibling(uri.path).claim()


def _report_levels(scene: TiledScene, written: dict[Content, WrittenTile], report: Report) -> None:
    def totals(label: str, contents: list[Content]) -> dict[str, int]:
        total = Counter(count=0, bytes=0, files=0)
        for tile in filter(None, map(written.get, contents)):
            total.update(count=tile.count, bytes=tile.bytes, files=1)
        if total["count"]:
            message = f"{label}: {total['count']:,} splats in {total['bytes']:,} bytes"
            report.add("info", "levels", message)
        return dict(total)

    levels = range(scene.level_count)
    report.details["3d-tiles"] = {
        "levels": [totals(f"level {level}", scene.root.contents(level)) for level in levels],
        "environment": totals("environment", [scene.environment] if scene.environment else []),
    }
