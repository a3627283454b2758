"""Something to collide with: PlayCanvas's sparse voxels, and the mesh of their surface."""

import math

from convertkit.plugin import Capabilities, Format, Option, hookimpl
from convertkit.rendering.options import parse_point


def _capsule(text: str) -> tuple[float, float]:
    try:
        height, radius = map(float, text.split(","))
    except ValueError:
        raise ValueError("expected a height and a radius, such as 1.6,0.2") from None
    if not (0 < height < math.inf and 0 <= radius < math.inf):
        raise ValueError("the height must be above 0, and the radius at least 0")
    return height, radius


# The flags and their defaults are splat-transform's, so that its command lines carry over.
_OPTIONS = (
    Option(
        "size",
        "a voxel's edge, in metres",
        type=float,
        default=0.05,
        minimum=1e-6,
        maximum=1e6,
        metavar="SIZE",
        shared_as="voxel-size",
    ),
    Option(
        "opacity",
        "how opaque the splats must make a voxel for it to be solid",
        type=float,
        default=0.1,
        minimum=0.001,
        maximum=0.999,
        shared_as="voxel-opacity",
    ),
    Option(
        "external-fill",
        "for rooms: make the outside solid, sealing gaps of up to twice this size",
        type=float,
        minimum=0,
        metavar="SIZE",
        bare="1.6",
        shared_as="voxel-external-fill",
    ),
    Option(
        "floor-fill",
        "for open ground: make what is under it solid, and wall in its edge, "
        "bridging holes of up to twice this size",
        type=float,
        minimum=0,
        metavar="SIZE",
        bare="1.6",
        shared_as="voxel-floor-fill",
    ),
    Option(
        "carve",
        "leave free only what a body of this height and radius can reach",
        type=_capsule,
        metavar="HEIGHT,RADIUS",
        bare="1.6,0.2",
        shared_as="voxel-carve",
    ),
    Option(
        "seed-pos",
        "a point in the space that filling and carving keep free, in the output's y-up axes "
        "(default: in the largest space)",
        type=parse_point,
        metavar="X,Y,Z",
        shared=True,
    ),
    Option(
        "mesh",
        "the shape of a .collision.glb; with a .voxel.json, this also writes one beside it",
        choices=("smooth", "faces"),
        bare="smooth",
        shared_as="collision-mesh",
    ),
)

# Collision data goes with a scene and is no copy of it, so nobody expects colour or columns in it.
# An origin is dropped, as it is from the SOG that the data must line up with.
_HOLDS = Capabilities(
    sh_degree=4,
    render_modes=("plain", "antialiased", "2dgs"),
    extra_columns=True,
    axes=True,
    credit=True,
    comments=True,
    opacity_above_one=True,
    empty=False,
)

VOXEL = Format(
    name="voxel",
    summary="PlayCanvas's collision voxels: a .voxel.json and its .voxel.bin",
    patterns=("*.voxel.json",),
    holds=_HOLDS,
    derived=True,
    options=_OPTIONS,
    writer=f"{__name__}.writer:write_voxels",
    api_version=3,
)

COLLISION = Format(
    name="collision",
    summary="A closed mesh to collide with, as a GLB",
    patterns=("*.collision.glb",),
    holds=_HOLDS,
    derived=True,
    options=_OPTIONS,
    writer=f"{__name__}.writer:write_mesh",
    api_version=3,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [VOXEL, COLLISION]
