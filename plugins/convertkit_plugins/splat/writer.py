"""Writes `.splat`, rounding to the nearest byte so that a second conversion changes nothing."""

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.codecs.byte_grids import alpha_bytes, color_bytes, quaternion_bytes
from convertkit.codecs.splat_records import RECORD
from convertkit.plugin import Context, Sink
from convertkit.runtime import allocate, copy_rows, map_blocks, packed

_LARGEST = np.finfo(np.float32).max


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    order = None
    if context.options["order"] == "importance":
        order = _importance_order(cloud)
        context.reordered(order, "large and opaque splats first, as asked")

    def write_rows(rows: slice) -> None:
        block = cloud[rows if order is None else order[rows]]
        result = np.empty(len(block), RECORD)
        copy_rows(result["position"], block.positions)
        scales = block.scales
        if overflown := int(np.count_nonzero(scales > _LARGEST)):
            context.report.add("clamped", "scales", "scales past the largest float32", overflown)
            scales = np.minimum(scales, _LARGEST)
        copy_rows(result["scale"], scales)
        colors, clamped = color_bytes(block.sh_dc)
        context.report.add("clamped", "color", "colour values outside 0…1", clamped)
        copy_rows(result["rgba"][:, :3], colors)
        result["rgba"][:, 3] = alpha_bytes(block.opacity_logits)
        copy_rows(result["rotation"], quaternion_bytes(block.rotations))
        put(rows.start * RECORD.itemsize, result.data)

    with sink.open_sized(len(cloud) * RECORD.itemsize) as put:
        map_blocks(write_rows, len(cloud), "writing .splat")


def _importance_order(cloud: GaussianCloud) -> NDArray[np.intp]:
    """By descending volume times α, stably. In logarithms, where small volumes do not vanish."""
    keys = allocate(len(cloud))

    def weigh(rows: slice) -> None:
        x, y, z = packed(cloud.log_scales[rows]).T
        keys[rows] = np.logaddexp(0, -cloud.opacity_logits[rows]) - (x + y + z)

    map_blocks(weigh, len(cloud))
    return np.argsort(keys, kind="stable")
