"""Finds where a tileset departs from the spec, and what CesiumJS would not draw or draw wrongly."""

from collections.abc import Iterator

import numpy as np

from convertkit.plugin import Context, Fault, Source
from convertkit.runtime import thread_map
from convertkit_plugins.tiles3d import schema
from convertkit_plugins.tiles3d.document import Node
from convertkit_plugins.tiles3d.tree import Tree
from convertkit_plugins.tiles3d.volumes import outside

_REWRITE = "convert it to 3D Tiles with convertkit"
_SLACK = 1e-3
"""Metres by which a splat may lie outside its tile, to allow for rounding."""


def check(source: Source, context: Context) -> Iterator[Fault]:
    tree = Tree(source, context)
    document = tree.document
    gltf_content = document.tileset.extensions.get(schema.GLTF_CONTENT)
    required = gltf_content.get("extensionsRequired") if isinstance(gltf_content, dict) else None
    if not isinstance(required, list) or any(n not in required for n in schema.SPLAT_EXTENSIONS):
        message = f"CesiumJS draws splats only if {schema.GLTF_CONTENT} requires them, with SPZ"
        yield Fault(message, _REWRITE, "warning")
    if document.root.entry.refine is None:
        yield Fault("the root tile has no refine", _REWRITE)
    if not tree.space.place:
        yield Fault("it has no place on the Earth", f"{_REWRITE} and --place or --crs", "warning")
    nodes = list(dict.fromkeys(node for node, _ in document.root.walk(np.eye(4))))
    degrees = {tree.header(file.uri)["sh_degree"] for node in nodes for file in node.files}
    if len(degrees) > 1:
        message = (
            f"its tiles have SH degrees {' and '.join(map(str, sorted(degrees)))}, "
            "but CesiumJS draws all of them with the degree of the first"
        )
        yield Fault(message, _REWRITE, "warning")
    for node in nodes:
        if node.files and len(node.entry.contents) > 1:
            message = f"{node.where} has several contents, which CesiumJS cannot draw as splats"
            yield Fault(message, _REWRITE, "warning")
        if node.files and node.children and not node.entry.geometric_error:
            message = f"{node.where} has a geometricError of 0, so its children are never drawn"
            yield Fault(message, _REWRITE, "warning")
        for child in node.children:
            if node.files and child.entry.geometric_error > node.entry.geometric_error:
                message = f"{child.where} has a greater geometricError than its parent"
                yield Fault(message, _REWRITE, "warning")
    for faults in thread_map(
        lambda each: _content_faults(tree, *each), list(_lineages([document.root])), "checking"
    ):
        yield from faults


def _lineages(lineage: list[Node]) -> Iterator[list[Node]]:
    """Each tile that has content, followed by its ancestors."""
    if lineage[0].files:
        yield lineage
    for child in lineage[0].children:
        yield from _lineages([child, *lineage])


def _content_faults(tree: Tree, *lineage: Node) -> list[Fault]:
    faults = []
    for file in lineage[0].files:
        header = tree.header(file.uri)
        if max(header["primitives"], header.get("nodes", 1)) > 1:
            message = f"{file.uri} has several nodes or primitives; CesiumJS draws only the first"
            faults.append(Fault(message, _REWRITE, "warning"))
        if header["compression"] != "spz":
            faults.append(
                Fault(f"{file.uri} has no SPZ, which CesiumJS needs", _REWRITE, "warning")
            )
        points = tree.splats(file, np.eye(4)).positions.astype(np.float64)
        for node in lineage:
            if count := np.count_nonzero(outside(node, points, _SLACK)):
                message = f"{count:,} splats of {file.uri} lie outside the volume of {node.where}"
                faults.append(Fault(message, _REWRITE))
                break
            points = points @ node.transform[:3, :3].T + node.transform[:3, 3]
    return faults
