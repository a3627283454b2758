"""SOG: PlayCanvas's lossless images of quantised splats, in a ZIP or a folder."""

import re
from collections.abc import Mapping
from typing import Any

from convertkit.plugin import Capabilities, Format, Option, QualityScale, Source, hookimpl

LEVELS = {"low": 45.0, "medium": 60.0, "high": 75.0, "max": 100.0}
MOST_ENTRIES = {2: 1 << 16, 3: 1 << 18}
"""The largest palette that is written, by version."""
INDEX_NAME = "meta.json"
_LONGEST_SIDE = 13_376
"""WebP allows 16,383, but Pillow opens no square larger than this."""


def quality(text: str) -> float:
    level = text.strip().lower()
    try:
        return LEVELS[level] if level in LEVELS else float(level)
    except ValueError:
        raise ValueError(f"give a number from 0 to 100, or one of {', '.join(LEVELS)}") from None


def runs(text: str) -> tuple[int, ...]:
    lengths = tuple(map(int, text.split(",")))
    if min(lengths) < 0:
        raise ValueError("a run cannot have a negative length")
    return lengths


def _is_sog(source: Source) -> bool:
    if source.is_folder:
        return source.child(INDEX_NAME).exists()
    if source.head.startswith(b"PK\x03\x04"):
        # A ZIP that holds a .sog has that file's directory just before its own.
        directories = source.read(max(0, source.size - 4096)).split(b"PK\x05\x06")
        listing = b"".join(directories[-2:])
        # Streamed SOG and gsplat's PNG folder have a meta.json too.
        is_other = b"lod-meta.json" in listing or b"opacities.png" in listing
        return b"meta.json" in listing and not is_other
    return re.match(r'\s*\{.*"means"\s*:\s*\{', source.head_text, re.DOTALL) is not None


def _holds(options: Mapping[str, Any]) -> Capabilities:
    newest = options["version"] == 3
    return Capabilities(
        sh_degree=4 if newest else 3,
        render_modes=("plain", "antialiased", "2dgs"),
        extra_columns=newest,
        comments=newest,
        credit=True,
        opacity_above_one=newest,
        empty=False,
        max_splats=_LONGEST_SIDE**2,
    )


SOG = Format(
    name="sog",
    summary="PlayCanvas SOG: a .sog bundle, or a meta.json with its images",
    patterns=("*.sog", "meta.json"),
    sniff=_is_sog,
    holds=_holds,
    options=(
        Option(
            "version",
            "3 adds SH degree 4, extra columns and larger palettes, but only PlayCanvas reads it",
            type=int,
            default=2,
            choices=(2, 3),
        ),
        Option(
            "quality",
            "0 to 100, or "
            + ", ".join(f"{name} ({value:g})" for name, value in LEVELS.items())
            + "; 12.5 more halves the errors",
            type=quality,
            default=LEVELS["high"],
            minimum=0,
            maximum=100,
            metavar="LEVEL",
        ),
        Option(
            "palette",
            "fix the number of SH palette entries (version 2: up to 65536) whatever the quality",
            type=int,
            minimum=1,
            maximum=MOST_ENTRIES[3],
            metavar="N",
        ),
        Option(
            "effort",
            "fast searches less for the SH palette and the smallest images; small scenes gain most",
            default="normal",
            choices=("normal", "fast"),
        ),
        Option(
            "runs",
            "sort splats only within consecutive runs of these lengths, such as the tiles of a "
            "streamed scene; the lengths must add up to the number of splats",
            type=runs,
            metavar="N,N,…",
        ),
    ),
    quality=QualityScale("quality", 0, 100, rounder=f"{__name__}.fitted.rounding:round_scene"),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [SOG]
