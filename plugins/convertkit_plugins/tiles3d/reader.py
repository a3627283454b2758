"""A tileset to a tiled scene, whose tiles are decoded as they are needed."""

from typing import Any

from convertkit import GaussianCloud, TiledScene
from convertkit.detail.tree import as_requested
from convertkit.plugin import Context, Source
from convertkit_plugins.tiles3d.tree import Tree


def inspect(source: Source, context: Context) -> dict[str, Any]:
    tree = Tree(source, context)
    return {
        "version": tree.document.tileset.asset.version,
        **tree.scene.describe_tree(context.options["level"] or 0),
        "sh_degree": tree.first_header["sh_degree"],
        **tree.space.describe(),
    }


def read(source: Source, context: Context) -> TiledScene | GaussianCloud:
    tree = Tree(source, context)
    tileset = tree.document.tileset
    if tileset.schema is not None or tileset.schema_uri:
        context.report.add("dropped", "metadata", "the tileset's metadata")
    return as_requested(tree.scene, context)
