"""Reads every splat primitive of a glTF scene into one cloud, in the PLY frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model.cloud import FAR_FROM_ORIGIN, Affine
from convertkit.plugin import Context, RenderMode, Source
from convertkit.runtime import allocate, blocks, thread_map
from convertkit_plugins.gltf import names
from convertkit_plugins.gltf.decoding import Splats, has_log_scales, open_splats
from convertkit_plugins.gltf.document import Document
from convertkit_plugins.gltf.primitive import Primitive, holds_splats
from convertkit_plugins.gltf.scene import Instance, find_instances, located_primitives

# The block size is fixed because BLAS may round a matrix product differently for another size,
# and the result must not depend on the number of threads.
_ROWS = 16_384
_SHAPES = {
    "positions": (3,),
    "log_scales": (3,),
    "rotations": (4,),
    "opacity_logits": (),
    "sh_dc": (3,),
}


def inspect(source: Source, context: Context) -> dict[str, Any]:
    document = Document(source, context.limits)
    shown = [instance.primitive for instance in find_instances(document, context.limits)]
    extras, nodes = document.our_extras, len(document.root.nodes)
    is_turn_known = extras or context.options.given("turn")
    return {
        "version": document.root.asset.version,
        "count": sum(primitive.count for primitive in shown),
        "sh_degree": max(primitive.sh_degree for primitive in shown),
        "container": "glb" if document.chunks else "gltf",
        "compression": "spz" if any(primitive.spz for primitive in shown) else "none",
        "primitives": len(shown),
        **({"nodes": nodes} if nodes > 1 else {}),
        **({"turn": _half_turn(document, context)} if is_turn_known else {}),
        **document.space.describe(),
    }


def _half_turn(document: Document, context: Context) -> str:
    extras = document.our_extras
    return extras.half_turn if extras else str(context.options["turn"])


def read(source: Source, context: Context) -> GaussianCloud:
    document = Document(source, context.limits)
    instances = find_instances(document, context.limits)
    shown = located_primitives(instances)
    log_scales = reads_log_scales(document, shown, context)
    if log_scales:
        context.report.add("info", "scales", "SCALE read as logarithms, as in early 2026's drafts")
    opened = {each: open_splats(document, each, log_scales, context) for each in shown}
    _report_unread(document, instances, context.report)
    space = document.space
    turn = names.to_gltf(_half_turn(document, context), space.up).inverse().matrix
    matrices = np.array([turn @ instance.matrix for instance in instances])
    shift = _far_translation(matrices)
    matrices[:, :3, 3] -= shift
    cloud = _joined(
        [
            (opened[instance.primitive], instance.primitive.count, Affine.of(matrix))
            for instance, matrix in zip(instances, matrices, strict=True)
        ]
    )
    return cloud.replace(
        space=space.replace(origin=shift + space.origin),
        render_mode=_render_mode(list(opened.values()), context.report),
    )


def reads_log_scales(document: Document, shown: list[Primitive], context: Context) -> bool:
    if context.options["scales"] != "auto":
        return bool(context.options["scales"] == "log")
    return not document.our_extras and has_log_scales(shown)


def _far_translation(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    """The translation of a georeferenced scene, which becomes its float64 origin; else zeros."""
    translations = matrices[:, :3, 3]
    is_far = np.abs(translations).max(1).min() > FAR_FROM_ORIGIN
    return np.array(translations[0]) if is_far else np.zeros(3)


def _joined(parts: list[tuple[Splats, int, Affine]]) -> GaussianCloud:
    """Each part's splats, decoded, placed and stored a block at a time."""
    pieces, total = [], 0
    for splats, count, placement in parts:
        pieces += [(splats, placement, rows, total) for rows in blocks(count, _ROWS)]
        total += count
    arrays = {name: allocate((total, *shape)) for name, shape in _SHAPES.items()}
    sh_rest = allocate((total, 3, REST_COUNTS[max(splats.sh_degree for splats, _, _ in parts)]))
    linear_scales = allocate((total, 3))

    def store(piece: tuple[Splats, Affine, slice, int]) -> bool:
        splats, placement, rows, first = piece
        block = placement.apply(splats.block(rows))
        target = slice(first + rows.start, first + rows.stop)
        for name, array in arrays.items():
            array[target] = getattr(block, name)
        sh_rest[target, :, : block.sh_rest.shape[2]] = block.sh_rest
        if block.linear_scales is not None:
            linear_scales[target] = block.linear_scales
        return block.linear_scales is not None

    are_exact = list(thread_map(store, pieces, "reading glTF"))
    cloud = GaussianCloud(**arrays, sh_rest=sh_rest)  # type: ignore[arg-type]
    return cloud.replace(linear_scales=linear_scales) if all(are_exact) else cloud


def _render_mode(opened: list[Splats], report: Report) -> RenderMode:
    if len({splats.render_mode for splats in opened}) == 1:
        return opened[0].render_mode
    report.add("dropped", "render_mode", "the antialiased flag, which only some primitives have")
    return "plain"


def _report_unread(document: Document, instances: list[Instance], report: Report) -> None:
    shown = {instance.primitive.entry.path: instance.primitive for instance in instances}
    listed = [each for mesh in document.root.meshes for each in mesh.primitives]
    with_splats = sum(map(holds_splats, listed))
    counts = {
        "primitives that are not splats": len(listed) - with_splats,
        "splat primitives outside the default scene": with_splats - len(shown),
        "cameras": len(document.root.cameras),
        "animations": len(document.root.animations),
        "morph targets": sum(len(each.entry.targets) for each in shown.values()),
        "GPU instancing of a node": sum(
            "EXT_mesh_gpu_instancing" in each.node.extensions for each in instances
        ),
    }
    for what, count in counts.items():
        report.add("dropped", "elements", what, count)
    if unread := sorted({key for primitive in shown.values() for key in primitive.unread}):
        report.add("dropped", "extras", f"the attributes {', '.join(map(repr, unread))}")
    for primitive in shown.values():
        if (kernel := primitive.settings.kernel or names.KERNEL) != names.KERNEL:
            report.add("changed", "kernel", f"splats of the kernel {kernel!r} are now ellipses")
        space = primitive.settings.color_space or names.SRGB
        if space not in (names.SRGB, "BT.709-sRGB"):
            message = f"the colour space {space!r}; the values are kept, and will be shown as sRGB"
            report.add("dropped", "color", message)
