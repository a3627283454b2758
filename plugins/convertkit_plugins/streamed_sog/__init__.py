"""Streamed SOG: PlayCanvas's tree of tiles with levels of detail, each file an unbundled SOG."""

import re

from convertkit.plugin import Capabilities, Format, Option, QualityScale, Source, hookimpl
from convertkit.plugin.tile_options import TILE_OPTIONS

INDEX_NAME = "lod-meta.json"
_OUTBIDS_SOG = 2


def _is_streamed_sog(source: Source) -> int:
    if source.is_folder:
        # A folder that has both indexes is read as the plain SOG.
        found = source.child(INDEX_NAME).exists() and not source.child("meta.json").exists()
    else:
        found = re.match(r'\s*\{.*"lodLevels"\s*:', source.head_text, re.DOTALL) is not None
    return _OUTBIDS_SOG * found


STREAMED_SOG = Format(
    name="streamed-sog",
    summary="PlayCanvas streamed SOG: tiles with levels of detail; the --sog options apply",
    kind="tiles",
    also_reads=("cloud",),
    patterns=(INDEX_NAME,),
    sniff=_is_streamed_sog,
    holds_as="sog",
    # The most that it can hold, with --sog-version 3.
    holds=Capabilities(
        sh_degree=4,
        render_modes=("plain", "antialiased", "2dgs"),
        extra_columns=True,
        credit=True,
        comments=True,
        opacity_above_one=True,
        empty=False,
    ),
    options=(
        *TILE_OPTIONS,
        Option(
            "quality",
            "the quality of each SOG file, from 0 to 100; by default, that of --sog-quality",
            type=float,
            minimum=0,
            maximum=100,
            metavar="LEVEL",
        ),
    ),
    quality=QualityScale("quality", 0, 100),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [STREAMED_SOG]
