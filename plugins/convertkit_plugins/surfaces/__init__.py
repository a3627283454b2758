"""Meshes and coloured points, from the surface that the core makes of the splats."""

from convertkit.plugin import Capabilities, Format, Kind, hookimpl
from convertkit.plugin.surface_options import SURFACE_OPTIONS

_WHOLE_SPACE = Capabilities(origin=True, axes=True, place=True, credit=True, empty=False)


def _format(
    name: str,
    summary: str,
    patterns: tuple[str, ...],
    writer: str,
    holds: Capabilities = _WHOLE_SPACE,
    also_writes: tuple[Kind, ...] = (),
) -> Format:
    return Format(
        name=name,
        summary=summary,
        kind="surface",
        also_writes=also_writes,
        patterns=patterns,
        holds=holds,
        options=SURFACE_OPTIONS,
        extra="mesh",
        writer=f"{__name__}.{writer}",
        api_version=3,
    )


FORMATS = [
    _format("mesh-glb", "A glTF mesh with a baked texture", ("*.mesh.glb",), "glb:write"),
    _format("mesh-ply", "A PLY mesh with vertex colours", ("*.mesh.ply",), "ply:write"),
    _format(
        "obj",
        "A Wavefront mesh, with its material and texture beside it",
        ("*.obj",),
        "obj:write",
        Capabilities(axes=True, credit=True, empty=False),
    ),
    _format(
        "stl",
        "A mesh without colour, for 3D printing",
        ("*.stl",),
        "stl:write",
        Capabilities(axes=True, empty=False),
    ),
    _format(
        "las",
        "LAS 1.4 or LAZ: coloured points on the surface, with the scene's CRS",
        ("*.las", "*.laz"),
        "las:write",
        also_writes=("cameras",),
    ),
    _format(
        "surface-points",
        "Coloured points on the surface, as a point-ply",
        ("*.points.ply",),
        "points:write_ply",
        also_writes=("cameras",),
    ),
]


@hookimpl
def convertkit_formats() -> list[Format]:
    return FORMATS
