"""Writes SPZ. With the default options the arrays are those of Niantic's library."""

import os
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, UnsupportedError
from convertkit.maths import Similarity, morton_order
from convertkit.model.cloud import transform_cloud
from convertkit.plugin import Context, Sink
from convertkit.runtime import allocate, map_blocks, take_rows
from convertkit_plugins.spz import encode
from convertkit_plugins.spz.compress import write_gzip, write_streams
from convertkit_plugins.spz.encode import Bytes
from convertkit_plugins.spz.header import (
    ANTIALIASED,
    HAS_EXTENSIONS,
    Header,
    beyond_old_readers,
    frame_record,
    is_too_dense,
)

_LIMIT = 1 << 23


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    frame = context.options["axes"]
    if frame not in ("unchanged", "rdf"):
        cloud = transform_cloud(cloud, Similarity.between_frames("rdf", frame))
    extensions = b"" if frame in ("unchanged", "rub") else frame_record(frame)
    order = None
    if context.options["order"] == "spatial":
        order = morton_order(cloud.positions)
        context.reordered(order, "neighbours put together, as asked")
    header = Header(
        version=context.options["version"],
        count=len(cloud),
        sh_degree=cloud.sh_degree,
        fractional_bits=context.options["fractional-bits"],
        flags=ANTIALIASED * (cloud.render_mode == "antialiased")
        | HAS_EXTENSIONS * bool(extensions),
    )
    header, arrays = _short_arrays(cloud.limited_to_sh_degree(0), order, header, context)
    higher_bits = context.options["sh-bits"]
    band1_bits = context.options["sh1-bits"] or min(higher_bits + 1, 8)

    def encode_rows(name: str, rows: slice) -> Bytes:
        if name in arrays:
            return arrays[name][rows]
        rest = cloud[rows].sh_rest if order is None else take_rows(cloud.sh_rest, order[rows])
        codes, clamped = encode.harmonics(rest, band1_bits, higher_bits)
        context.report.add("clamped", "sh", "SH coefficients outside ±1", clamped)
        return codes

    container = write_gzip if header.version < 4 else write_streams
    with sink.open() as file:
        container(file, header, encode_rows, extensions)
        size = file.seek(0, os.SEEK_END)
    for subject, problem, flags in beyond_old_readers(header):
        context.report.add("warning", subject, f"{problem}; {flags} avoids that")
    if header.version == 4 and is_too_dense(header.count, size):
        message = "the file is so small for its count that Niantic's library refuses it"
        context.report.add("warning", "version", f"{message}; use --spz-version 3")


def _short_arrays(
    cloud: GaussianCloud, order: NDArray[np.int64] | None, header: Header, context: Context
) -> tuple[Header, dict[str, Bytes]]:
    """Every array but the SH, from one pass over the splats, and the header that suits them."""
    widths = replace(header, sh_degree=0).widths
    arrays = {name: allocate((len(cloud), width), np.uint8) for name, width in widths.items()}

    def splats_in(rows: slice) -> GaussianCloud:
        return cloud[rows if order is None else order[rows]]

    def fill_positions(rows: slice, splats: GaussianCloud, bits: int) -> tuple[np.float32, ...]:
        return encode.positions(splats.positions, 2.0**bits, arrays["positions"][rows])

    @np.errstate(all="ignore")
    def fill(rows: slice) -> tuple[float, ...]:
        splats = splats_in(rows)
        low, high = fill_positions(rows, splats, header.fractional_bits)
        arrays["alphas"][rows, 0] = encode.alphas(splats.opacity_logits)
        arrays["colours"][rows], colors = encode.colors(splats.sh_dc)
        arrays["scales"][rows], scales = encode.scales(splats.log_scales)
        arrays["rotations"][rows] = (
            encode.rotations_v2(splats.rotations, context.options["relabel-axes"])
            if header.version < 3
            else encode.rotations_v3(splats.rotations)
        )
        return float(low), float(high), colors, scales

    lows, highs, colors, scales = zip(*map_blocks(fill, len(cloud), "rounding"), strict=True)
    bits = _fractional_bits(min(lows), max(highs), context)
    if bits != header.fractional_bits:
        map_blocks(lambda rows: fill_positions(rows, splats_in(rows), bits), len(cloud))
    context.report.add("clamped", "color", "f_dc values outside ±3.33", sum(colors))
    context.report.add("clamped", "scales", "log scales outside −10…5.94", sum(scales))
    return replace(header, fractional_bits=bits), arrays


def _fractional_bits(low: float, high: float, context: Context) -> int:
    """As many as were asked for, or the most with which no coordinate wraps."""
    reach = max(-low, high)
    asked = bits = int(context.options["fractional-bits"])
    while not (low * 2**bits > -_LIMIT - 0.5 and high * 2**bits < _LIMIT - 0.5):
        if bits == 0:
            raise UnsupportedError(
                f"a position reaches {reach:.7g}, and SPZ holds none past {_LIMIT - 1:,}; "
                "bring the scene in with --recenter, --scale or --crop-box"
            )
        bits -= 1
    if bits < asked:
        message = (
            f"positions have {bits} fractional bits (steps of {2.0**-bits:g}), not {asked}, "
            f"so as to reach {reach:g}; --recenter or --crop-box may avoid that"
        )
        context.report.add("changed", "positions", message)
    return bits
