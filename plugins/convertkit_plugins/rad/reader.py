"""Reads the leaves of a `.rad`'s tree, which are the scene at its finest."""

from itertools import accumulate
from typing import Any

import numpy as np

from convertkit import GaussianCloud, InputError
from convertkit.maths import alpha_to_logit, harmonics
from convertkit.plugin import Context, Source
from convertkit.runtime import allocate, thread_map
from convertkit_plugins.rad.container import Chunk, File
from convertkit_plugins.rad.encodings import Array
from convertkit_plugins.rad.schema import BANDS


def inspect(source: Source, context: Context) -> dict[str, Any]:
    file = File(source, context)
    count = sum(_leaf_counts(file))
    return {
        "version": file.header.version,
        "count": count,
        "sh_degree": file.header.max_sh,
        "render_mode": "plain",
        "merged_count": file.header.count - count,
        "chunks": len(file.header.chunks),
        **file.space.describe(),
    }


def read(source: Source, context: Context) -> GaussianCloud:
    return leaves_of(File(source, context), context)


def leaves_of(file: File, context: Context) -> GaussianCloud:
    starts = list(accumulate(_leaf_counts(file), initial=0))
    count, degree = starts[-1], file.header.max_sh
    if file.header.count and not count:
        raise InputError("has a tree with no leaves")
    positions, log_scales, dc = (allocate((count, 3)) for _ in range(3))
    rotations, logits = allocate((count, 4)), allocate(count)
    rest = allocate((count, 3, harmonics.REST_COUNTS[degree]))
    widths = {name: 3 * (band.stop - band.start) for name, band in list(BANDS.items())[:degree]}
    palettes = _palettes(file, widths)

    def fill(number: int) -> None:
        chunk, rows = file.chunk(number), slice(starts[number], starts[number + 1])
        leaves = _leaves(file, chunk)
        positions[rows] = chunk.values("center", 3).T[leaves]
        log_scales[rows] = chunk.values("scales", 3).T[leaves]
        rotations[rows] = chunk.values("orientation", 3).T[leaves]
        alphas = chunk.values("alpha", 1)[0, leaves]
        context.report.add("clamped", "opacity", "opacities above 1", int((alphas > 1).sum()))
        with np.errstate(all="ignore"):
            logits[rows] = alpha_to_logit(alphas)
            dc[rows] = (chunk.values("rgb", 3).T[leaves] - 0.5) / np.float32(harmonics.C0)
        chosen = chunk.values("sh_label", 1)[0, leaves] if palettes else leaves
        for name, width in widths.items():
            table = palettes[name] if palettes else chunk.values(name, width)
            if chosen.max(initial=0) >= table.shape[1]:
                raise InputError(f"chunk {number} has an sh_label past the end of the palette")
            rest[rows, :, BANDS[name]] = table[:, chosen].reshape(width // 3, 3, len(leaves)).T

    list(thread_map(fill, range(len(file.header.chunks)), "reading .rad"))
    merged = file.header.count - count
    context.report.add("info", "levels", "merged splats of coarser levels, passed over", merged)
    return GaussianCloud(
        positions=positions,
        log_scales=log_scales,
        rotations=rotations,
        opacity_logits=logits,
        sh_dc=dc,
        sh_rest=rest,
        space=file.space,
    )


def _leaves(file: File, chunk: Chunk) -> Array:
    if not file.header.lod_tree:
        return np.arange(chunk.header.count)
    return np.flatnonzero(chunk.values("child_count", 1)[0] == 0)


def _leaf_counts(file: File) -> list[int]:
    def count(number: int) -> int:
        chunk = file.chunk(number, is_wanted_whole=False)
        return len(_leaves(file, chunk)) if file.header.lod_tree else chunk.header.count

    return list(thread_map(count, range(len(file.header.chunks))))


def _palettes(file: File, widths: dict[str, int]) -> dict[str, Array]:
    """By band, if the splats hold labels in place of harmonics of their own."""
    if not (entries := file.header.sh_code_count) or not file.header.chunks:
        return {}
    first = file.chunk(0)
    return {name: first.values(f"{name}_code", width, entries) for name, width in widths.items()}
