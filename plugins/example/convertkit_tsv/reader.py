import csv

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, InputError
from convertkit.plugin import Context, Source
from convertkit_tsv.columns import column_names


def read(source: Source, context: Context) -> GaussianCloud:
    context.limits.check("text_bytes", source.size)
    titles, table = read_table(source.text())
    names = [title.lower() for title in titles]
    rest_count = sum(name.startswith("f_rest_") for name in names)
    if rest_count not in (0, 9, 24, 45, 72):
        raise InputError(f"has {rest_count} f_rest columns; SH need 0, 9, 24, 45 or 72")
    fields = column_names(rest_count)
    standard = [name for group in fields.values() for name in group]
    if wrong := [name for name in standard if names.count(name) != 1]:
        raise InputError(f"the first row must name each of these once: {', '.join(wrong)}")

    def columns(field: str) -> NDArray[np.float32]:
        return table[:, [names.index(name) for name in fields[field]]].astype(np.float32)

    return GaussianCloud(
        positions=columns("positions"),
        log_scales=columns("log_scales"),
        rotations=columns("rotations"),
        opacity_logits=columns("opacity_logits")[:, 0],
        sh_dc=columns("sh_dc"),
        sh_rest=columns("sh_rest").reshape(len(table), 3, rest_count // 3),
        extras={
            title: table[:, index]
            for index, title in enumerate(titles)
            if title.lower() not in standard
        },
    )


def read_table(text: str) -> tuple[list[str], NDArray[np.float64]]:
    """The column titles, and the numbers under them."""
    header, *rows = [line for line in text.splitlines() if line.strip()] or [""]
    try:
        titles = [title.strip() for title in next(csv.reader([header], delimiter="\t"))]
        table = np.empty((0, len(titles)))
        if rows:
            table = np.loadtxt(rows, delimiter="\t", quotechar='"', comments=None, ndmin=2)
    except (ValueError, csv.Error) as error:
        raise InputError(f"not one row of titles over rows of numbers: {error}") from error
    if table.shape[1] != len(titles):
        raise InputError(f"has {len(titles)} titles over {table.shape[1]} columns")
    return titles, table
