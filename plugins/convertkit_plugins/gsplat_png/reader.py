"""gsplat's PNG folder to a cloud."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, InputError, Limits
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model.cloud import Block, decoded_on_demand, merge_clouds
from convertkit.plugin import Context, Fault, Source
from convertkit.runtime import thread_map
from convertkit_plugins.gsplat_png import INDEX_NAME, indexes_in
from convertkit_plugins.gsplat_png.arrays import read_arrays, read_image
from convertkit_plugins.gsplat_png.index import CHANNELS, HARMONICS, Index, files_of, read_index

_FIELDS = {
    "scales": "log_scales",
    "quats": "rotations",
    "opacities": "opacity_logits",
    "sh0": "sh_dc",
}


def _open(source: Source, limits: Limits) -> list[tuple[Source, Index]]:
    """The folder and the index of each rank."""
    files = indexes_in(source) if source.is_folder else [source]
    if not (parts := [(file.parent, read_index(file, limits)) for file in files]):
        raise InputError(f"holds no {INDEX_NAME}, and no rank0 with one")
    limits.check("splats", sum(index.count for _, index in parts))
    return parts


def inspect(source: Source, context: Context) -> dict[str, Any]:
    indexes = [index for _, index in _open(source, context.limits)]
    return {
        "count": sum(each.count for each in indexes),
        "sh_degree": max(each.sh_degree for each in indexes),
        "extra_columns": list(dict.fromkeys(name for each in indexes for name in each.columns)),
    }


def read(source: Source, context: Context) -> GaussianCloud:
    parts = _open(source, context.limits)
    clouds = [_read_rank(folder, index, context) for folder, index in parts]
    if len(clouds) > 1:
        context.report.add("info", "ranks", f"the splats of {len(clouds)} ranks were joined")
        return merge_clouds(clouds, context.report)
    if (
        re.fullmatch(r"rank\d+", (folder := parts[0][0]).basename)
        and folder.sibling("rank1").exists()
    ):
        message = "a rank is one GPU's share of the scene; the folder above it gives them all"
        context.report.add("warning", "ranks", message)
    return clouds[0]


def _read_rank(folder: Source, index: Index, context: Context) -> GaussianCloud:
    limits = context.limits
    floats = 14 + 3 * REST_COUNTS[index.sh_degree] + len(index.columns)
    limits.check("decompressed_bytes", 4 * index.count * floats)
    files = {file: channels for name, channels in CHANNELS.items() for file in files_of(name)}
    images = thread_map(
        lambda file: read_image(folder.child(file), index.count, files[file]), [*files]
    )
    codes = dict(zip(files, images, strict=True))
    palette, labels = _harmonics(folder, index, limits)
    extras = {name: _column(folder, name, index.count, limits) for name in index.columns}
    if wide := [name[:60] for name in index.others if name not in extras]:
        message = f"arrays that are not one number a splat: {', '.join(wide[:10])}"
        context.report.add("dropped", "extras", message)

    def decode(rows: slice, block: Block) -> None:
        means = codes["means_u.png"][rows].astype(np.uint16) << 8 | codes["means_l.png"][rows]
        mapped = index.entries["means"].values(means, 16).astype(np.float32).astype(np.float64)
        with np.errstate(over="ignore"):
            block.positions[...] = np.copysign(np.expm1(np.abs(mapped)), mapped)
        for name, field in _FIELDS.items():
            target = getattr(block, field)
            values = index.entries[name].values(codes[f"{name}.png"][rows], 8)
            target[...] = values.reshape(target.shape)
        if size := block.sh_rest.shape[2]:
            block.sh_rest[...] = palette[labels[rows], :, :size]

    return decoded_on_demand(index.count, index.sh_degree, decode, extras=extras)


def _harmonics(
    folder: Source, index: Index, limits: Limits
) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """The palette (entries, 3, K), and each splat's entry in it."""
    if not (size := REST_COUNTS[index.sh_degree]):
        return np.empty((0, 3, 0), np.float32), np.empty(0, np.uint16)
    file, entry = folder.child(f"{HARMONICS}.npz"), index.entries[HARMONICS]
    centroids, labels = read_arrays(file, ["centroids", "labels"], limits)
    if centroids.dtype != np.uint8 or centroids.shape[1:] != (3 * size,):
        raise InputError(f"its centroids should be rows of {3 * size} bytes", file.name)
    if labels.dtype.kind not in "iu" or labels.shape != (index.count,):
        raise InputError(f"its labels should be {index.count:,} whole numbers", file.name)
    if labels.min() < 0 or labels.max() >= len(centroids):
        raise InputError(f"a label lies outside its {len(centroids):,} centroids", file.name)
    assert entry.quantization
    table = entry.values(np.arange(256), entry.quantization).astype(np.float32)
    return table[centroids.reshape(-1, size, 3).transpose(0, 2, 1)], labels


def _column(folder: Source, name: str, count: int, limits: Limits) -> NDArray[Any]:
    [values] = read_arrays(file := folder.child(f"{name}.npz"), ["arr"], limits)
    if values.size != count:
        raise InputError(f"has {values.size:,} numbers for {count:,} splats", file.name)
    return values.reshape(count).astype(values.dtype.newbyteorder("="), copy=False)


def check(source: Source, context: Context) -> Iterator[Fault]:
    for _, index in _open(source, context.limits):
        if HARMONICS in index.entries and not index.sh_degree:
            message = f"{HARMONICS} is empty, and gsplat's decoder then gives no tensor for it"
            yield Fault(message, f"delete {HARMONICS} from {INDEX_NAME}", "warning")
        for name, entry in index.entries.items():
            if name in CHANNELS and np.greater(entry.mins or 0, entry.maxs or 0).any():
                yield Fault(f"a minimum of {name} is above its maximum", "compress the scene again")
