"""LCC and LCC2, in which XGRIDS scanners deliver large sites with levels of detail.

Data Organization Format originated from XGRIDS; the file NOTICE has the terms of its use.
"""

import re
from pathlib import Path

from convertkit.plugin import Format, Option, Source, hookimpl
from convertkit.plugin.tile_options import TILE_OPTIONS


def index_names(folder: Source) -> list[str]:
    return [name for name in folder.names() if name.lower().endswith((".lcc", ".lcc2"))]


def _is_lcc(source: Source) -> bool:
    if source.is_folder:
        return bool(index_names(source))
    start = r'\s*\{.*"(totalLevels?|lod_3dgs_info)"\s*:'
    return re.match(start, source.head_text, re.DOTALL) is not None


LCC = Format(
    name="lcc",
    summary="LCC and LCC2 scans, with levels (Data Organization Format originated from XGRIDS)",
    kind="tiles",
    also_reads=("cloud",),
    patterns=("*.lcc", "*.lcc2"),
    sniff=_is_lcc,
    options=(
        *TILE_OPTIONS,
        Option(
            "axes",
            "LCC has z up; 'upright' turns it to -y up, as splat viewers expect",
            default="upright",
            choices=("upright", "unchanged"),
        ),
    ),
    reader=f"{__name__}.reader:read",
    inspector=f"{__name__}.reader:inspect",
    notice=Path(__file__).with_name("NOTICE").read_text("utf-8"),
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [LCC]
