"""How a property's numbers are stored. Values are (D, N): a row for each component."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.maths import quaternions
from convertkit_plugins.rad.schema import Property

Array: TypeAlias = NDArray[Any]

TYPES = {
    name: np.dtype(code)
    for code, names in {
        "<f4": "f32 f32_lebytes",
        "<f2": "f16 f16_lebytes ln_f16",
        "u1": "r8 r8_delta ln_0r8 oct88r8",
        "i1": "s8 s8_delta",
        "<u2": "u16",
        "<u4": "u32",
    }.items()
    for name in names.split()
}
_ALLOWED = {
    "center": "f32 f16 f32_lebytes f16_lebytes",
    "alpha": "f32 f16 r8",
    "rgb": "f32 f16 r8 r8_delta",
    "scales": "f32 ln_f16 ln_0r8",
    "orientation": "f32 f16 oct88r8",
    "child_count": "u16",
    "child_start": "u32",
    "sh_label": "u16 u32",
}
_ALLOWED_FOR_SH = "f32 f16 r8 r8_delta s8 s8_delta"


def stored_type(entry: Property) -> np.dtype[Any]:
    if entry.encoding not in _ALLOWED.get(entry.property, _ALLOWED_FOR_SH).split():
        raise InputError(f"{entry.property} has the unknown encoding {entry.encoding!r:.40}")
    return TYPES[entry.encoding]


def decode(entry: Property, data: bytes, width: int) -> Array:
    """Scales come as logarithms, and orientations as w, x, y, z."""
    encoding, kind = entry.encoding, TYPES[entry.encoding]
    if encoding.endswith("_lebytes"):
        data = np.frombuffer(data, np.uint8).reshape(kind.itemsize, -1).T.tobytes()
    if encoding == "oct88r8":
        return _from_axis_and_angle(np.frombuffer(data, kind).reshape(-1, 3).T)
    values: Array = np.frombuffer(data, kind).reshape(width, -1)
    if encoding.endswith("_delta"):
        values = values.cumsum(1, dtype=kind)
    if kind.itemsize == 1:
        return np.asarray(_value_of_byte(entry)[values.view(np.uint8)])
    if kind.kind == "u":
        return values
    values = values.astype(np.float32)
    if entry.property == "orientation":
        return np.vstack([np.sqrt(np.maximum(1 - (values * values).sum(0), 0)), values])
    return np.log(np.abs(values)) if (entry.property, encoding) == ("scales", "f32") else values


def _value_of_byte(entry: Property) -> Array:
    is_signed = entry.encoding.startswith("s8")
    low, high = 0 if is_signed else entry.min, entry.max
    if low is None or high is None:
        raise InputError(f"{entry.property} is in {entry.encoding}, but lacks its min or max")
    if is_signed:
        table = np.arange(256, dtype=np.uint8).view(np.int8) * (high / 127)
    elif entry.encoding == "ln_0r8":
        table = np.append(-np.inf, np.linspace(low, high, 255))
    else:
        table = np.linspace(low, high, 256)
    return table.astype(np.float32)


def _from_axis_and_angle(codes: Array) -> Array:
    flat = codes[:2] * np.float32(2 / 255) - 1
    z = 1 - np.abs(flat).sum(0)
    axis = np.vstack([np.where(z < 0, _folded(flat), flat), z])
    half_angle = codes[2] * np.float32(np.pi / 510)
    return np.vstack([np.cos(half_angle), axis * np.sin(half_angle) / np.linalg.norm(axis, axis=0)])


def axis_and_angle_bytes(rotations: Array) -> Array:
    """(N, 3) in `oct88r8`, from quaternions (N, 4)."""
    unit = quaternions.normalized(rotations).T
    axis = np.where(unit[0] < 0, -unit[1:], unit[1:])
    flat = axis[:2] / np.maximum(np.abs(axis).sum(0), 1e-30)
    flat = np.where(axis[2] < 0, _folded(flat), flat)
    half_angle = np.arctan2(np.linalg.norm(axis, axis=0), np.abs(unit[0]))
    codes = np.vstack([(flat + 1) * 127.5, half_angle * (510 / np.pi)])
    return np.asarray(np.rint(codes).astype(np.uint8).T)


def _folded(flat: Array) -> Array:
    """Mirrors (2, N) in the edge |x| + |y| = 1, beyond which an octahedron's lower half lies."""
    return np.asarray(np.copysign(1 - np.abs(flat[::-1]), flat))
