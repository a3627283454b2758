"""The options by which the core makes a surface. A format of the kind "surface" lists them."""

import math

from convertkit.plugin.records import Option

__all__ = ["SURFACE_OPTIONS"]


def _size(text: str) -> float:
    if not 0 < (size := float(text)) < math.inf:
        raise ValueError("a voxel's size is a number above 0")
    return size


MESH_TRIANGLES = Option(
    "mesh-triangles",
    "the most triangles in the surface that is made from the splats",
    type=int,
    default=200_000,
    minimum=100,
    metavar="N",
    shared=True,
    input_only=True,
)
MESH_VOXEL = Option(
    "mesh-voxel",
    "the finest detail of that surface, in the scene's units (default: as fine as the splats, "
    "or coarser for a large scene)",
    type=_size,
    metavar="SIZE",
    shared=True,
    input_only=True,
)
SURFACE_OPTIONS = (MESH_TRIANGLES, MESH_VOXEL)
"""`--mesh-triangles` and `--mesh-voxel`. The core applies them as it changes the kind."""
