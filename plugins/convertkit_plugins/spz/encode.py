"""A block of floats to the bytes of one SPZ array.

Each float32 operation comes in the order that Niantic's library has, so that the bytes agree.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.rotations import split_smallest_three
from convertkit.maths import quaternions
from convertkit.runtime import packed
from convertkit.runtime.kernels import FLOAT, inline, kernel, reads, writes

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

COLOR_SCALE = np.float32(0.15)
SQRT_HALF = np.float32(np.sqrt(0.5))
# Adding this and truncating rounds halves away from zero. A plain 0.5 would round 0.49999997 up.
_NEARLY_HALF = np.nextafter(np.float32(0.5), np.float32(0))
_FARTHEST = np.float32(1 << 30)
_BATCH = 64
_PLANE = _BATCH * 24


def _to_bytes(levels: NDArray[np.floating]) -> tuple[Bytes, int]:
    """The nearest bytes, and how many values were clamped."""
    clamped = np.count_nonzero(levels < -0.5) + np.count_nonzero(levels > 255.5)
    return (np.clip(levels, 0, 255) + _NEARLY_HALF).astype(np.uint8), int(clamped)


@kernel(reads("f4", 2, strided=True), FLOAT, writes("u1", 2))
def positions(values: Floats, density: float, result: Bytes) -> tuple[np.float32, np.float32]:
    """Fill in (N, 9) at `density` steps a unit, and give the least and greatest coordinate.

    A coordinate that does not fit in 24 bits gets meaningless bytes.
    """
    low = high = np.float32(0)
    for splat in range(len(values)):
        x, y, z = values[splat, 0], values[splat, 1], values[splat, 2]
        low, high = min(low, min(x, y, z)), max(high, max(x, y, z))
        for axis in range(3):
            level = min(max(values[splat, axis] * np.float32(density), -_FARTHEST), _FARTHEST)
            code = np.int32(level + np.copysign(_NEARLY_HALF, level))
            for byte in range(3):
                result[splat, 3 * axis + byte] = code >> 8 * byte & 255
    return low, high


def alphas(logits: Floats) -> Bytes:
    # float64 rounds the exponential correctly, and so the same on every CPU.
    odds = np.exp(-logits, dtype=np.float64).astype(np.float32)
    return _to_bytes(1 / (1 + odds) * 255)[0]


def colors(dc: Floats) -> tuple[Bytes, int]:
    return _to_bytes(packed(dc) * (COLOR_SCALE * 255) + np.float32(127.5))


def scales(log_scales: Floats) -> tuple[Bytes, int]:
    return _to_bytes((packed(log_scales) + np.float32(10)) * np.float32(16))


def _unit_xyzw(rotations: Floats) -> Floats:
    """(4, N) from (N, 4) in the order w, x, y, z."""
    components = packed(rotations).T[[1, 2, 3, 0]]
    x, y, z, w = components * components
    squares = x + y + z + w
    extreme = np.flatnonzero((squares < 1e-30) | (squares > 1e30))
    components[:, extreme] = quaternions.normalized(components[:, extreme].T).T
    squares[extreme] = 1
    return np.ascontiguousarray(components / np.sqrt(squares))


def rotations_v2(rotations: Floats, relabel_axes: bool) -> Bytes:
    if relabel_axes:
        # A half turn about a splat's own x, y or z swaps that component with w, which readers
        # derive from the other three: well when it is large, badly when it is near 0.
        half_turns = np.eye(4)[np.abs(rotations).argmax(1)]
        rotations = quaternions.multiply(rotations, half_turns).astype(np.float32)
    unit = _unit_xyzw(rotations)
    factor = np.where(unit[3] < 0, np.float32(-127.5), np.float32(127.5))
    return np.ascontiguousarray(_to_bytes(unit[:3] * factor + np.float32(127.5))[0].T)


def rotations_v3(rotations: Floats) -> Bytes:
    words = np.empty(len(rotations), "<u4")
    _rotations_v3(rotations, words)
    return words.view(np.uint8).reshape(-1, 4)


@inline
def _field(component: np.float32) -> int:
    """A sign bit above nine bits of magnitude."""
    magnitude = int(abs(component) / SQRT_HALF * np.float32(511) + np.float32(0.5))
    return magnitude + 512 * int(np.copysign(np.float32(1), component) < 0)


@kernel(reads("f4", 2, strided=True), writes("u4", 1))
def _rotations_v3(rotations: Floats, words: NDArray[np.uint32]) -> None:
    zero = np.float32(0)
    for splat in range(len(words)):
        w, x, y, z = (
            rotations[splat, 0],
            rotations[splat, 1],
            rotations[splat, 2],
            rotations[splat, 3],
        )
        squares = x * x + y * y + z * z + w * w
        if not 1e-30 < squares < 1e30:
            largest = max(abs(w), abs(x), abs(y), abs(z))
            w, x, y, z = w / largest, x / largest, y / largest, z / largest
            squares = x * x + y * y + z * z + w * w
        length = np.sqrt(squares)
        # Adding 0 turns −0 into 0, so that a zero takes the sign of the dropped component.
        index, a, b, c = split_smallest_three(
            x / length + zero, y / length + zero, z / length + zero, w / length + zero
        )
        words[splat] = index << 30 | _field(a) << 20 | _field(b) << 10 | _field(c)


def harmonics(rest: Floats, band1_bits: int, higher_bits: int) -> tuple[Bytes, int]:
    """(N, K, 3) from (N, 3, K), and how many values were clamped."""
    count, _, coefficients = rest.shape
    steps = np.full((_BATCH, coefficients), 256 >> higher_bits, np.int32)
    steps[:, :3] = 256 >> band1_bits
    result = np.empty(count * coefficients * 3, np.uint8)
    return result, _harmonics(rest, steps.ravel(), result)


@inline
def _gather(splats: Floats, planes: Floats, coefficients: int) -> None:
    for splat in range(len(splats)):
        for channel in range(3):
            for index in range(coefficients):
                planes[channel, np.uint64(splat * coefficients + index)] = splats[
                    splat, channel, index
                ]


@kernel(reads("f4", 3, strided=True), reads("i4", 1), writes("u1", 1))
def _harmonics(rest: Floats, steps: NDArray[np.int32], result: Bytes) -> int:
    """Each channel of a batch of splats is first gathered, so that one long loop rounds them."""
    clamped, coefficients = 0, rest.shape[2]
    planes = np.empty((3, _PLANE), np.float32)
    for start in range(0, len(rest), _BATCH):
        splats = rest[start : start + _BATCH]
        if coefficients == 15:  # With a constant count, the copies are a few vector moves.
            _gather(splats, planes, 15)
        else:
            _gather(splats, planes, coefficients)
        codes, outside = result[3 * start * coefficients :], np.int32(0)
        for place in range(len(splats) * coefficients):
            step = steps[place]
            for channel in range(3):
                value = min(max(planes[channel, place], np.float32(-4)), np.float32(4))
                level = value * np.float32(128)
                nearest = np.int32(level + np.copysign(_NEARLY_HALF, level))
                code = np.int32((nearest + 128 + (step >> 1)) & -step)
                outside = np.int32(outside + (np.uint32(code) > np.uint32(256)))
                codes[3 * place + channel] = min(max(code, np.int32(0)), np.int32(255))
        clamped += int(outside)
    return clamped
