"""Splats as a table, one row each, in the terms that a PLY uses."""

from convertkit.plugin import Capabilities, Format, Operation, Option, Source, hookimpl


def looks_like_a_splat_table(source: Source) -> bool:
    header = source.head.lower().lstrip().partition(b"\n")[0]
    return b"f_dc_0" in header and b"rot_3" in header


@hookimpl
def convertkit_formats() -> list[Format]:
    digits = Option(
        "digits", "significant digits; 9 is exact", type=int, default=9, minimum=1, maximum=17
    )
    return [
        Format(
            name="csv",
            summary="A table for spreadsheets and data frames",
            patterns=("*.csv",),
            sniff=looks_like_a_splat_table,
            holds=Capabilities(sh_degree=4, extra_columns=True, invalid_splats=True),
            options=(digits,),
            reader="convertkit_csv.reader:read",
            writer="convertkit_csv.writer:write",
        )
    ]


@hookimpl
def convertkit_operations() -> list[Operation]:
    return [
        Operation(
            name="saturation",
            metavar="FACTOR",
            summary="scale the colourfulness, SH included; 0 is grey",
            parse="convertkit_csv.saturation:parse",
            apply="convertkit_csv.saturation:apply",
        )
    ]
