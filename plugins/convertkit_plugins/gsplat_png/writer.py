"""A cloud to gsplat's PNG folder, with every splat kept."""

import io
import json
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from convertkit import GaussianCloud, Limits, Report
from convertkit.codecs.palette import fit_palette, palette_seconds
from convertkit.detail import prominence
from convertkit.maths import morton_order, quaternions
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import allocate, map_blocks, thread_map
from convertkit_plugins.gsplat_png import INDEX_NAME
from convertkit_plugins.gsplat_png.index import CHANNELS, HARMONICS, files_of, read_index

Floats = NDArray[np.floating[Any]]

_MOST_ENTRIES = 1 << 16
_SH_BITS = 8
"""gsplat writes 6, but its decoder takes the number from the index."""
_LARGEST_LOGIT = 7.0
"""α is then within 0.001 of 0 or 1, so a wider range would only make the steps coarser."""
_LARGEST_LOG_SCALE = 20.0
_LARGEST_COLOR = 1e6


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    is_index = sink.basename.lower() == INDEX_NAME and not sink.is_folder
    index = sink if is_index else sink.child(INDEX_NAME, index=True)
    index.replaces(partial(_own_files, limits=context.limits))
    order = morton_order(cloud.positions)
    context.reordered(order, "splats sorted by place, which makes the images smaller")
    cloud = cloud[order]
    meta: dict[str, Any] = {}
    images: dict[str, NDArray[np.uint8]] = {}
    for name, (values, mapping) in _image_arrays(cloud, context.report).items():
        codes, bounds = _quantised(values, mapping, 16 if name == "means" else 8)
        planes = codes.view(np.uint8).reshape(*codes.shape, -1).transpose(2, 0, 1)
        images |= dict(zip(files_of(name), planes, strict=True))
        shape = {"opacities": [], "sh0": [1, 3]}.get(name, [CHANNELS[name]])
        meta[name] = {"shape": [len(cloud), *shape], "dtype": "float32", **bounds}
    for name, data in zip(images, thread_map(_png, [*images.values()], "writing PNG"), strict=True):
        index.sibling(name).write(data)
    if cloud.sh_degree:
        meta[HARMONICS] = _write_harmonics(cloud, index.sibling(f"{HARMONICS}.npz"), context)
    for name, column in _storable_columns(cloud, context.report):
        _write_arrays(index.sibling(f"{name}.npz"), arr=column)
        meta[name] = {"shape": [len(cloud)], "dtype": column.dtype.name}
    index.write(json.dumps(meta).encode())


def _own_files(index: Source, limits: Limits) -> list[str]:
    names = read_index(index, limits).entries
    return [file for name in names if "/" not in name for file in files_of(name)]


def _image_arrays(
    cloud: GaussianCloud, report: Report
) -> dict[str, tuple[Floats, Callable[[Floats], Floats]]]:
    """Each array, with the map from its values to those that are quantised."""
    outside = _count_beyond(cloud.log_scales, _LARGEST_LOG_SCALE)
    report.add("clamped", "scales", "flat or endless axes, held to ln σ within ±20", outside)
    outside = _count_beyond(cloud.sh_dc, _LARGEST_COLOR)
    report.add("clamped", "colors", "colour coefficients beyond a million", outside)
    return {
        "means": (cloud.positions, lambda each: np.copysign(np.log1p(np.abs(each)), each)),
        "scales": (
            cloud.log_scales,
            lambda each: each.clip(-_LARGEST_LOG_SCALE, _LARGEST_LOG_SCALE),
        ),
        "quats": (cloud.rotations, _with_positive_w),
        "opacities": (
            cloud.opacity_logits[:, None],
            lambda each: each.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT),
        ),
        "sh0": (cloud.sh_dc, lambda each: each.clip(-_LARGEST_COLOR, _LARGEST_COLOR)),
    }


def _count_beyond(values: Floats, limit: float) -> int:
    return sum(map_blocks(lambda rows: int((np.abs(values[rows]) > limit).sum()), len(values)))


def _with_positive_w(rotations: Floats) -> Floats:
    """q and −q are one rotation, so w needs only half the range."""
    unit = quaternions.normalized(rotations)
    return np.asarray(unit * np.copysign(1, unit[:, :1]))


def _quantised(
    values: Floats, mapping: Callable[[Floats], Floats], bits: int
) -> tuple[NDArray[Any], dict[str, Any]]:
    """Little-endian codes over the range of each column, and that range for the index."""
    mapped = allocate(values.shape)

    def fill(rows: slice) -> Floats:
        mapped[rows] = mapping(values[rows].astype(np.float64))
        return np.stack([mapped[rows].min(0), mapped[rows].max(0)])

    extremes = np.concatenate(map_blocks(fill, len(values)))
    low, high = extremes.min(0), extremes.max(0)
    codes = allocate(values.shape, f"<u{bits // 8}")
    factors = (2**bits - 1) / np.where(high > low, high.astype(np.float64) - low, 1)

    def quantise(rows: slice) -> None:
        codes[rows] = np.rint((mapped[rows].astype(np.float64) - low) * factors)

    map_blocks(quantise, len(values))
    return codes, {"mins": (low + 0).tolist(), "maxs": (high + 0).tolist()}


def _png(codes: NDArray[np.uint8]) -> bytes:
    """As near to a square as the count allows, where gsplat drops splats to make it one."""
    count, channels = codes.shape
    height = next(side for side in range(math.isqrt(count), 0, -1) if count % side == 0)
    shape = (height, count // height, channels)
    pixels = np.ascontiguousarray(codes).reshape(shape if channels > 1 else shape[:2])
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _write_harmonics(cloud: GaussianCloud, sink: Sink, context: Context) -> dict[str, Any]:
    rest, size = cloud.sh_rest, cloud.sh_rest.shape[2]
    if outside := _count_beyond(rest, _LARGEST_COLOR):
        context.report.add("clamped", "sh", "SH coefficients beyond a million", outside)
        rest = rest.clip(-_LARGEST_COLOR, _LARGEST_COLOR)
    entries, labels = rest, np.arange(len(cloud), dtype=np.uint32)
    if len(cloud) > _MOST_ENTRIES:
        palette = context.with_search(
            palette_seconds(rest),
            lambda search: fit_palette(rest, _weights(cloud), _MOST_ENTRIES, search=search),
        )
        entries, labels = palette.entries.reshape(-1, 3, size), palette.labels
    codes, bounds = _quantised(entries.transpose(0, 2, 1).reshape(-1, 1), np.asarray, _SH_BITS)
    _write_arrays(sink, centroids=codes.reshape(-1, 3 * size), labels=labels.astype("<u2"))
    bounds = {key: value[0] for key, value in bounds.items()}
    return {"shape": [len(cloud), size, 3], "dtype": "float32", **bounds, "quantization": _SH_BITS}


def _weights(cloud: GaussianCloud) -> NDArray[np.float32]:
    """The root keeps large, distant splats from taking the palette from those that are near."""
    weights = np.sqrt(np.concatenate(map_blocks(lambda rows: prominence(cloud[rows]), len(cloud))))
    return np.asarray(np.clip(weights / (np.median(weights) or 1), 0.01, 100), np.float32)


def _storable_columns(cloud: GaussianCloud, report: Report) -> Iterator[tuple[str, NDArray[Any]]]:
    """A column's name becomes a file's, which must be its own on any file system."""
    taken = {name.lower() for name in (*CHANNELS, HARMONICS)}
    for name, column in cloud.extras.items():
        is_plain = re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9_-]{1,64}", name.lower())
        if is_plain and name.lower() not in taken and column.dtype.kind in "biuf":
            taken.add(name.lower())
            yield name, column
        else:
            report.add("dropped", "extras", "columns whose name or type cannot be a file's", 1)


def _write_arrays(sink: Sink, **arrays: Any) -> None:
    with sink.open() as file:
        np.savez_compressed(file, **arrays)
