"""gsplat's PNG compression: a folder of quantised splats in images, with a palette of SH."""

import re

from convertkit.plugin import Capabilities, Format, Source, hookimpl

INDEX_NAME = "meta.json"
MOST_SPLATS = 64_000_000
"""A prime number of splats makes an image of one row, and Pillow takes none much wider."""


def _is_gsplat_png(source: Source) -> int:
    """Scores 2 to win over SOG, whose index has the same name but keeps opacity with colour."""
    if source.is_folder and not (source := source.child(INDEX_NAME)).exists():
        return 0
    return 2 * bool(re.match(r'\s*\{.*"opacities"\s*:\s*\{', source.head_text, re.DOTALL))


GSPLAT_PNG = Format(
    name="gsplat-png",
    summary="gsplat's PNG compression: a folder of images and a meta.json; written by --to",
    sniff=_is_gsplat_png,
    holds=Capabilities(sh_degree=4, extra_columns=True, empty=False, max_splats=MOST_SPLATS),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.reader:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [GSPLAT_PNG]
