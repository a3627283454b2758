"""Splats as a table for spreadsheets and data frames: one row each, with a PLY's column names."""

import re

from convertkit.plugin import Capabilities, Format, Option, Source, hookimpl

_OTHER_TEXT_FORMATS = re.compile(r"[\s\ufffd]*(ply\s|[{<]|#usda)", re.IGNORECASE)


def _is_splat_table(source: Source) -> bool:
    # Without its zero bytes a UTF-16 table is recognised too, and the reader says how to save it.
    head = source.head_text.replace("\0", "").lower()
    return not _OTHER_TEXT_FORMATS.match(head) and any(
        "scale_0" in line and "rot_0" in line and re.search(r"[,;\t|]", line)
        for line in head.splitlines()
    )


CSV = Format(
    name="csv",
    summary="A table with one splat in each row, and the column names of a PLY",
    patterns=("*.csv",),
    sniff=_is_splat_table,
    holds=Capabilities(
        sh_degree=4, extra_columns=True, origin=True, invalid_splats=True, opacity_above_one=True
    ),
    options=(
        Option(
            "ply-activated",
            "whether a PLY or CSV holds σ or α where logarithms or logits belong (default: "
            "judge the scales and the opacity each by their values)",
            type=bool,
            shared=True,
            input_only=True,
        ),
    ),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [CSV]
