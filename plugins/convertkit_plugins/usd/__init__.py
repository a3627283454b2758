"""OpenUSD: ParticleField3DGaussianSplat prims in .usda, .usdc and .usdz files."""

import re

from convertkit.plugin import Capabilities, Format, Option, Source, hookimpl
from convertkit.plugin.placement import UP
from convertkit.rendering.options import parse_positive

_LAYER = re.compile(r"PXR-USDC|\s*#usda ")


def _is_usd(source: Source) -> bool:
    head = source.head
    if not head.startswith(b"PK\3\4"):
        return _LAYER.match(source.head_text) is not None
    # A package is a ZIP archive whose first file is a layer, stored without compression.
    first_name = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    return head[8:10] == b"\0\0" and first_name.lower().endswith((b".usd", b".usda", b".usdc"))


USD = Format(
    name="usd",
    summary="OpenUSD Gaussian splats, still or animated",
    patterns=("*.usdz", "*.usdc", "*.usda", "*.usd"),
    sniff=_is_usd,
    also_reads=("sequence",),
    also_writes=("sequence",),
    holds=Capabilities(
        sh_degree=4,
        origin=True,
        axes=True,
        place=True,
        credit=True,
        extra_columns=True,
        frame_times=True,
    ),
    options=(
        UP,  # Another program's stage is turned to this axis as it is read.
        Option("up-axis", "the up axis of the written stage", default="y", choices=("y", "z")),
        Option(
            "meters-per-unit",
            "the unit of the written stage, such as 0.01 for centimetres; a scene that records no "
            "unit is taken to be in metres",
            type=parse_positive,
            default=1.0,
            metavar="X",
        ),
        Option(
            "axes",
            "upright turns the scene so that its up axis and the stage's agree; unchanged keeps "
            "the coordinates; auto is upright, except when reading another program's Y-up stage",
            default="auto",
            choices=("auto", "upright", "unchanged"),
        ),
        Option(
            "precision",
            "the type of the written numbers: 32-bit float, 16-bit half, or mixed, which is half "
            "for everything but positions",
            default="float",
            choices=("float", "mixed", "half"),
        ),
    ),
    extra="usd",
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [USD]
