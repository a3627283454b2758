"""From a cloud to a tiled scene and back, as the user's options ask."""

from convertkit.detail.tree.building import build_tree
from convertkit.model import GaussianCloud
from convertkit.model.terms import invites_dense_splats
from convertkit.model.tiles import TiledScene
from convertkit.model.tiles.joining import as_cloud
from convertkit.plugin import Context
from convertkit.plugin.tile_options import DEFAULT_TILE_SPLATS, TILE_OPTIONS


def cloud_to_tiles(cloud: GaussianCloud, context: Context) -> TiledScene:
    return build_tree(
        cloud,
        levels=context.options["levels"],
        tile_splats=context.options["tile-splats"] or DEFAULT_TILE_SPLATS,
        effort=context.options["level-effort"],
        opacity_above_one=invites_dense_splats(context.output_holds),
        renderer_for=context.renderer,
        report=context.report,
    )


def tiles_to_cloud(scene: TiledScene, context: Context) -> GaussianCloud:
    return as_cloud(scene, context.options["level"] or 0, context.report)


def as_requested(scene: TiledScene, context: Context) -> TiledScene | GaussianCloud:
    """What the reader of a tiled format returns, having listed "cloud" in `also_reads`.

    A scene keeps its own tree, unless the user chose a level or asked for a tree of another shape.
    Then it becomes a cloud, from which the core builds a new tree if the output needs one.
    """
    if not any(context.options.given(option.name) for option in TILE_OPTIONS):
        return scene
    level = context.options["level"] or 0
    context.limits.check("splats", scene.count(level))
    return as_cloud(scene, level, context.report)
