"""How splats lie in a buffer: one row of floats each. shaders/columns.wgsl has the same numbers."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering import FIELDS
from convertkit.runtime import blocks, copy_rows
from convertkit_plugins.gpu.device import Buffer, Device

Floats: TypeAlias = NDArray[np.float32]

COLUMNS = dict(zip(FIELDS, (0, 3, 6, 10, 11, 15), strict=True))
"""Where each field starts in a row of values."""
SLOPE_COLUMNS = COLUMNS | {"log_alphas": 14, "covariances": 15, "shown": 21, "sh_rest": 23}
TERMS = 10
"""The sums that the backward pass makes for each splat."""
_OWN_OPACITY = 14
_SHAPES = {"log_alphas": (), "covariances": (6,), "shown": ()}


class Chunk(NamedTuple):
    """As many splats as one buffer takes."""

    buffer: Buffer
    rows: slice


def stride_of(cloud: GaussianCloud) -> int:
    return COLUMNS["sh_rest"] + 3 * int(cloud.sh_rest.shape[2])


def slope_stride_of(cloud: GaussianCloud, with_harmonics: bool) -> int:
    return SLOPE_COLUMNS["sh_rest"] + 3 * int(cloud.sh_rest.shape[2]) * with_harmonics


def shape_of(cloud: GaussianCloud, name: str) -> tuple[int, ...]:
    """The shape of one splat's part of a field, or of its slopes."""
    return _SHAPES[name] if name in _SHAPES else tuple(getattr(cloud, name).shape[1:])


def part_of(table: Floats, start: int, shape: tuple[int, ...]) -> Floats:
    """A view of some columns, with each row in the given shape."""
    return table[:, start : start + int(np.prod(shape))].reshape(len(table), *shape)


def chunk_size(device: Device, cloud: GaussianCloud) -> int:
    """Adam keeps two moments for each value, and those of a chunk must fit one buffer too."""
    return device.largest // (8 * stride_of(cloud))


def upload(device: Device, cloud: GaussianCloud) -> list[Chunk]:
    cuts = blocks(len(cloud), chunk_size(device, cloud))
    size = 4 * stride_of(cloud)
    chunks = [Chunk(device.buffer(size * (rows.stop - rows.start)), rows) for rows in cuts]
    for buffer, rows in chunks:
        write(device, buffer, cloud, rows)
    return chunks


def write(
    device: Device, buffer: Buffer, cloud: GaussianCloud, chosen: slice | NDArray[np.intp]
) -> Chunk:
    """Put some of a cloud's splats at the start of a buffer."""

    def fill(rows: slice, out: Floats) -> None:
        block = cloud[chosen][rows] if isinstance(chosen, slice) else cloud[chosen[rows]]
        for name, start in COLUMNS.items():
            if (values := getattr(block, name)).size:
                copy_rows(part_of(out, start, values.shape[1:]), values)
        dense = block.linear_alphas
        own = 0 if dense is None else np.where(dense > 1, dense, 0)
        out[:, _OWN_OPACITY] = np.where(block.valid(), own, -1)

    count = chosen.stop - chosen.start if isinstance(chosen, slice) else len(chosen)
    device.write_rows(buffer, (count, stride_of(cloud)), fill)
    return Chunk(buffer, slice(0, count))
