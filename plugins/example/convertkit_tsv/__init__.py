"""Splats as a table with tabs between its columns, one row each, in the terms that a PLY uses."""

from convertkit.plugin import Capabilities, Format, Operation, Option, Source, hookimpl


def looks_like_a_splat_table(source: Source) -> bool:
    header = source.head_text.lower().lstrip().partition("\n")[0]
    return "\t" in header and "f_dc_0" in header and "rot_3" in header


@hookimpl
def convertkit_formats() -> list[Format]:
    digits = Option(
        "digits", "significant digits; 9 is exact", type=int, default=9, minimum=1, maximum=17
    )
    return [
        Format(
            name="tsv",
            summary="A table for spreadsheets and data frames",
            patterns=("*.tsv",),
            sniff=looks_like_a_splat_table,
            holds=Capabilities(sh_degree=4, extra_columns=True, invalid_splats=True),
            options=(digits,),
            reader="convertkit_tsv.reader:read",
            writer="convertkit_tsv.writer:write",
        )
    ]


@hookimpl
def convertkit_operations() -> list[Operation]:
    return [
        Operation(
            name="sepia",
            metavar="AMOUNT",
            summary="tone the colours brown, SH included; 1 is fully",
            parse="convertkit_tsv.sepia:parse",
            apply="convertkit_tsv.sepia:apply",
        )
    ]
