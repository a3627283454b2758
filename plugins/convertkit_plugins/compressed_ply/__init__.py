"""PlayCanvas's compressed PLY: splats quantised within the bounds of chunks of 256."""

import re

from convertkit.plugin import Capabilities, Format, Option, Source, hookimpl

_LONG_HEADER_BYTES = 1 << 20


def _is_compressed_ply(source: Source) -> int:
    """2, which outbids the plain PLY reader."""
    if not re.match(r"\s*ply\s", source.head_text, re.IGNORECASE):
        return 0
    head = source.head.lower()
    if b"end_header" not in head:
        head = source.read(0, _LONG_HEADER_BYTES).lower()
    return 2 if re.search(rb"[\r\n][ \t]*property[ \t]+\w+[ \t]+packed_position\s", head) else 0


COMPRESSED_PLY = Format(
    name="compressed-ply",
    summary="The compressed PLY of PlayCanvas and SuperSplat",
    patterns=("*.compressed.ply",),
    sniff=_is_compressed_ply,
    holds=Capabilities(
        sh_degree=3,
        render_modes=("plain", "antialiased", "2dgs"),
        origin=True,
        axes=True,
        place=True,
        credit=True,
        comments=True,
    ),
    options=(
        Option(
            "order",
            "put neighbours together, which keeps positions precise, or keep the input's order",
            default="spatial",
            choices=("spatial", "input"),
        ),
    ),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [COMPRESSED_PLY]
