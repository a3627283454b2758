"""Turns a cloud into the typed arrays of a splat prim."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import Sdf, Tf

from convertkit import GaussianCloud, Report, UnsupportedError
from convertkit.codecs.ply import report_columns
from convertkit.maths import bounds, quaternions
from convertkit.runtime import allocate, map_blocks, packed
from convertkit_plugins.usd import schema

_ROWS_IN_CACHE = 2048


class Array(NamedTuple):
    name: str
    type_name: str
    values: NDArray[Any]
    element_size: int | None = None
    """For an array that renderers treat as a primvar: how many of its values each splat has."""

    def for_usd(self) -> Any:
        return Sdf.ValueTypeNames.Find(self.type_name).type.pythonClass.FromNumpy(self.values)


def arrays_of(
    cloud: GaussianCloud, sh_degree: int, precision: str, report: Report
) -> Iterator[Array]:
    """One at a time, so that each can be freed once OpenUSD has copied it."""

    def typed(attribute: schema.Attribute, values: NDArray[Any], size: int | None = None) -> Array:
        if precision == "float" or (precision == "mixed" and attribute is schema.POSITIONS):
            name, type_name, dtype = attribute.name, attribute.float_type, "f4"
        else:
            name, type_name, dtype = f"{attribute.name}h", attribute.half_type, "f2"
        stored = np.ascontiguousarray(values, dtype)
        if (dtype == "f2" or attribute is schema.SCALES) and (over := np.isinf(stored)).any():
            if attribute is schema.POSITIONS:
                raise UnsupportedError(
                    "half precision holds no position past 65,504; use --usd-precision mixed"
                )
            report.add("clamped", attribute.name, f"{name} too large for their type", over.sum())
            stored = np.clip(stored, np.finfo(dtype).min, np.finfo(dtype).max)
        return Array(name, type_name, stored, size)

    scales, positions = cloud.scales, typed(schema.POSITIONS, packed(cloud.positions))
    if precision == "half":
        moved = np.linalg.norm(positions.values - cloud.positions, axis=1) > scales.max(1)
        message = "splats that half precision moves by more than their size; try mixed precision"
        report.add("changed", "positions", message, moved.sum())
    yield positions
    yield Array("extent", "float3[]", _extent(positions.values.astype("f4", copy=False)))
    yield typed(schema.SCALES, scales)
    yield typed(
        schema.ORIENTATIONS, np.roll(quaternions.normalized(packed(cloud.rotations)), -1, 1)
    )
    yield typed(schema.OPACITIES, cloud.alphas)
    yield typed(schema.HARMONICS, _harmonics(cloud, sh_degree, report), (sh_degree + 1) ** 2)
    yield from _primvars(cloud, report)


def _extent(positions: NDArray[np.float32]) -> NDArray[np.float32]:
    """The bounds of the centres, which is how OpenUSD computes a particle field's extent."""
    return np.array(bounds(positions) if len(positions) else [[1] * 3, [-1] * 3], np.float32)


def _harmonics(cloud: GaussianCloud, degree: int, report: Report) -> NDArray[np.float32]:
    """(N · (degree + 1)², 3): each splat's coefficients together, the constant one first."""
    if cloud.sh_degree > degree:
        report.add("dropped", "sh", f"SH bands above the first frame's degree, {degree}")
    rest = cloud.limited_to_sh_degree(degree).sh_rest
    table = allocate((len(cloud), (degree + 1) ** 2, 3))

    def fill(rows: slice) -> None:
        table[rows, 0] = cloud.sh_dc[rows]
        for channel in range(3):
            table[rows, 1 : 1 + rest.shape[2], channel] = rest[rows, channel]

    map_blocks(fill, len(cloud), size=_ROWS_IN_CACHE)
    return table.reshape(-1, 3)


def _primvars(cloud: GaussianCloud, report: Report) -> Iterator[Array]:
    # UsdGeom gives these names a meaning of its own.
    taken = {"displayColor", "displayOpacity", "indices"}
    dropped, renamed = [], []
    for name, column in cloud.extras.items():
        if not (type_name := schema.PRIMVAR_TYPES.get(column.dtype.name)):
            dropped.append(f"the column {name}, which does not hold numbers")
            continue
        identifier = Tf.MakeValidIdentifier(name)
        while identifier in taken:
            identifier += "_"
        taken.add(identifier)
        if identifier != name:
            renamed.append(f"the column {name!r} is now called {identifier}")
        dtype = np.int32 if type_name == "int[]" else column.dtype.newbyteorder("=")
        yield Array(f"primvars:{identifier}", type_name, np.ascontiguousarray(column, dtype), 1)
    report_columns("dropped", dropped, report)
    report_columns("changed", renamed, report)
