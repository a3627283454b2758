"""Rotations as three bytes. Arrays here are planar: quaternions are (4, N), in the order wxyz."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.rotations import join_smallest_three
from convertkit.runtime.kernels import INT, inline, kernel, reads, writes
from convertkit.runtime.lanes import (
    Lanes,
    bits_above,
    if_above,
    least,
    load,
    lowest_bit,
    sqrt,
    store,
)
from convertkit_plugins.sog.texels import Texels

Floats: TypeAlias = NDArray[np.float32]
Quaternion: TypeAlias = tuple[Any, Any, Any, Any]

FIRST_TAG = 252
"""Before version 3, a texel's A is this plus the index of the component that was left out."""
_LEVELS_PER_UNIT = 255 / math.sqrt(2)
_LEVELS_PER_RADIAN = 254 / math.pi
"""In version 3, which stores the axis times half the angle."""
_TWISTS = np.array([quarters / 4 for quarters in sorted(range(-7, 9), key=abs)], np.float32)
"""The turns about a splat's roundest axis that are tried, in steps of the grid."""
_ROUNDER = np.float32(1.5 * 2**23)
"""Adding and subtracting this rounds a float32 to a whole number."""


def radians_per_level(version: int) -> float:
    return 2 / (_LEVELS_PER_RADIAN if version == 3 else _LEVELS_PER_UNIT)


@inline
def rotation_of_texel(texel: Quaternion, version: int) -> Quaternion:
    """w, x, y, z, of unit length unless the bytes are impossible."""
    a, b, c = np.float32(texel[0]), np.float32(texel[1]), np.float32(texel[2])
    if version == 3:
        middle, unit = np.float32(128), np.float32(math.pi / 254)
        x, y, z = (a - middle) * unit, (b - middle) * unit, (c - middle) * unit
        angle = np.sqrt(x * x + y * y + z * z) + np.float32(1e-20)
        factor = np.sin(angle) / angle
        return np.cos(angle), x * factor, y * factor, z * factor
    if texel[3] < FIRST_TAG:
        return np.float32(1), np.float32(0), np.float32(0), np.float32(0)
    middle, density = np.float32(127.5), np.float32(_LEVELS_PER_UNIT)
    x, y, z = (a - middle) / density, (b - middle) / density, (c - middle) / density
    return join_smallest_three(np.int64(texel[3]) - FIRST_TAG, x, y, z)


@inline
def product(left: Quaternion, right: Quaternion) -> Quaternion:
    (a, b, c, d), (w, x, y, z) = left, right
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


@inline
def _levels(rotation: Quaternion, version: int) -> tuple[Any, Any, Any]:
    """The three bytes, unrounded and less 128, of a unit quaternion whose w is left out."""
    w, x, y, z = rotation
    factor, offset = np.float32(_LEVELS_PER_UNIT), np.float32(-0.5)
    if version == 3:
        sine = np.sqrt(x * x + y * y + z * z) + np.float32(1e-20)
        factor, offset = np.arctan2(sine, w) / sine * np.float32(_LEVELS_PER_RADIAN), np.float32(0)
    return x * factor + offset, y * factor + offset, z * factor + offset


@inline
def _rotations_at(a: Lanes, b: Lanes, c: Lanes, version: int) -> Quaternion:
    """The reverse of `_levels`, in lanes."""
    if version != 3:
        unit = np.float32(1 / _LEVELS_PER_UNIT)
        x, y, z = (a + 0.5) * unit, (b + 0.5) * unit, (c + 0.5) * unit
        rest = 1 - (x * x + y * y + z * z)
        return sqrt(if_above(rest, 0, rest, 0)), x, y, z
    unit = np.float32(1 / _LEVELS_PER_RADIAN)
    square = (a * a + b * b + c * c) * (unit * unit)
    # Taylor's series, as the half angle stays near or below 60°.
    factor = (1 + square * (-1 / 6 + square * (1 / 120 + square * (-1 / 5040)))) * unit
    cosine = 1 + square * (-1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320))))
    return cosine, a * factor, b * factor, c * factor


@inline
def _on_grid(levels: Lanes, stride: Any) -> Lanes:
    reach, steps = np.floor(np.float32(127) / stride), levels * (np.float32(1) / stride)
    steps = if_above(steps, reach, reach, if_above(steps, -reach, steps, -reach))
    return (steps + _ROUNDER - _ROUNDER) * stride


@kernel(reads("f4", 2), reads("f4", 2), reads("f4", 1), INT, writes("u1", 2), wide=True)
def encode_rotations(
    rotations: Floats, stiffness: Floats, strides: Floats, version: int, texels: Texels
) -> None:
    """Bytes that are `strides` (N,) apart, for unit `rotations` whose largest component is w.

    `stiffness` (3, N) is how much a turn about each of the splat's own axes shows. A needle may
    spin freely about its length, so bytes far along that line can point it more truly than the
    nearest ones do. Sixteen places along the line are tried at once.
    """
    candidates = np.empty((3, 16), np.float32)
    for splat in range(len(strides)):
        w, x, y, z = (
            rotations[0, splat],
            rotations[1, splat],
            rotations[2, splat],
            rotations[3, splat],
        )
        first, second, third = stiffness[0, splat], stiffness[1, splat], stiffness[2, splat]
        softest, nudge = min(first, second, third), np.float32(0.01)
        twist = nudge * (first == softest), nudge * (second == softest), nudge * (third == softest)
        a, b, c = _levels((w, x, y, z), version)
        p, q, r = _levels(product((w, x, y, z), (np.float32(1), *twist)), version)
        stride = strides[splat]
        along = load(_TWISTS, 0) * (stride / max(abs(p - a), abs(q - b), abs(r - c), nudge))
        red, green = _on_grid(a + along * (p - a), stride), _on_grid(b + along * (q - b), stride)
        blue = _on_grid(c + along * (r - c), stride)
        _, u, v, t = product((w, -x, -y, -z), _rotations_at(red, green, blue, version))
        costs = u * u * first + v * v * second + t * t * third
        best = lowest_bit(~bits_above(costs, least(costs)))
        store(candidates, 0, red)
        store(candidates, 16, green)
        store(candidates, 32, blue)
        for channel in range(3):
            texels[splat, channel] = np.int32(candidates[channel, best]) + 128
        texels[splat, 3] = 255 if version == 3 else FIRST_TAG


@kernel(reads("u1", 2), INT, writes("f4", 2))
def decode_rotations(texels: Texels, version: int, rotations: Floats) -> None:
    """Fill (N, 4) with what a reader makes of the texels."""
    for splat in range(len(texels)):
        texel = texels[splat, 0], texels[splat, 1], texels[splat, 2], texels[splat, 3]
        w, x, y, z = rotation_of_texel(texel, version)
        rotations[splat, 0], rotations[splat, 1] = w, x
        rotations[splat, 2], rotations[splat, 3] = y, z


@kernel(reads("f4", 2, strided=True), INT, writes("u1", 2))
def find_texels(rotations: Floats, version: int, texels: Texels) -> bool:
    """Fill in the texels that decode to these (N, 4) rotations; false if one has none."""
    for splat in range(len(rotations)):
        given, found = rotations[splat], False
        for tag in range(1 if version == 3 else 4):
            kept = given[int(tag < 1)], given[1 + (tag < 2)], given[2 + (tag < 3)]
            a, b, c = _levels((given[tag], *kept), version)
            if not max(abs(a), abs(b), abs(c)) < 129:
                continue
            red, green = np.uint8(a + 128.5), np.uint8(b + 128.5)
            texel = (
                red,
                green,
                np.uint8(c + 128.5),
                np.uint8(255 if version == 3 else FIRST_TAG + tag),
            )
            w, x, y, z = rotation_of_texel(texel, version)
            if abs(w - given[0]) + abs(x - given[1]) + abs(y - given[2]) + abs(z - given[3]) < 2e-6:
                texels[splat, 0], texels[splat, 1], texels[splat, 2], texels[splat, 3] = texel
                found = True
                break
        if not found:
            return False
    return True
