"""gsplat's PNG compression: a folder of quantised splats in images, with a palette of SH."""

import re
from collections.abc import Iterator
from itertools import count, takewhile

from convertkit.plugin import Capabilities, Format, Source, hookimpl

INDEX_NAME = "meta.json"
MOST_SPLATS = 64_000_000
"""A prime number of splats makes an image of one row, and Pillow takes none much wider."""


def indexes_in(folder: Source) -> Iterator[Source]:
    """The folder's own index, or else that of each GPU's share, in rank0, rank1 and so on."""
    if (own := folder.child(INDEX_NAME)).exists():
        return iter([own])
    ranks = (folder.child(f"rank{rank}/{INDEX_NAME}") for rank in count())
    return takewhile(lambda index: index.exists(), ranks)


def _is_gsplat_png(source: Source) -> int:
    """Scores 2 to win over SOG, whose index has the same name but keeps opacity with colour."""
    index = next(indexes_in(source), source) if source.is_folder else source
    return 2 * bool(re.match(r'\s*\{.*"opacities"\s*:\s*\{', index.head_text, re.DOTALL))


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
