"""Extra columns to version 3's blind data, an image for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import Report
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.sog.texels import Texels


def encode_columns(
    columns: Mapping[str, NDArray[Any]], report: Report
) -> tuple[list[dict[str, Any]], dict[str, Texels]]:
    """The `blind` list of meta.json, and each image's texels. A column has an image to itself."""
    declared = []
    images: dict[str, Texels] = {}
    for name, column in columns.items():
        if column.dtype.kind not in "buif":
            report.add("dropped", "extras", f"the column {name}, which is not numeric")
            continue
        kind = "f32"
        if column.dtype.kind != "f" and column.min() >= 0:
            fitting = (f"u{bits}" for bits in (8, 16, 24, 32) if int(column.max()) < 1 << bits)
            kind = next(fitting, kind)
        file = f"blind_{len(images)}.webp"
        images[file], changed = _texels(column, kind)
        report.add("changed", "extras", f"values of {name} that float32 cannot hold", changed)
        declared.append({"files": [file], "fields": [{"name": name, "type": kind}]})
    return declared, images


def _texels(column: NDArray[Any], kind: str) -> tuple[Texels, int]:
    words = allocate(len(column), "<f4" if kind == "f32" else "<u4")

    def store(rows: slice) -> int:
        words[rows] = values = column[rows]
        return int(np.count_nonzero((words[rows] != values) & (values == values)))

    changed = sum(map_blocks(store, len(column)))
    texels = words.view(np.uint8).reshape(-1, 4)
    if kind not in ("u32", "f32"):
        texels[:, 3] = 255
    return texels, changed
