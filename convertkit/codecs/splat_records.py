"""The 32-byte records of `.splat`, which are also what each frame of a `.splat4d` holds.

A cloud that was made from records keeps them, so a writer that wants those very bytes need not have
them decoded to floats and encoded again.
"""

from __future__ import annotations

from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.codecs.byte_grids import DC_OF_BYTE, LOGIT_OF_BYTE
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.report import Report
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks
from convertkit.runtime.kernels import kernel, reads, writes

__all__ = ["RECORD", "cloud_of_records", "records_of"]

RECORD = np.dtype(
    [("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)]
)
"""A position, σ, RGBA, and a quaternion w, x, y, z as 128 + 128·q."""

_BITS_OF_INFINITY, _ZERO_QUATERNION = 0x7F80_0000, 0x8080_8080
_DECODED = ("log_scales", "rotations", "opacity_logits", "sh_dc")
_NOTHING = GaussianCloud.from_physical(
    positions=np.empty((0, 3)),
    scales=np.empty((0, 3)),
    rotations=np.empty((0, 4)),
    alphas=[],
    colors=np.empty((0, 3)),
)
"""It lends its metadata, which is the default."""


def cloud_of_records(records: NDArray[Any], report: Report) -> GaussianCloud:
    """A cloud of C-ordered records. Its positions and linear scales stay views of them."""
    words = records.view(np.uint32).reshape(-1, RECORD.itemsize // 4)
    if not all(map_blocks(lambda rows: _are_sound(words[rows]), len(words), size=NARROW_ROWS)):
        return _decoded(records, report)
    cloud, count = object.__new__(_RecordCloud), len(records)
    fields = vars(_NOTHING) | {
        "positions": records["position"],
        "linear_scales": records["scale"],
        "sh_rest": np.empty((count, 3, 0), np.float32),
    }
    for name in ("positions", "linear_scales", "sh_rest"):
        fields[name].flags.writeable = False
    vars(cloud).update({name: value for name, value in fields.items() if name not in _DECODED})
    vars(cloud).update(_records=records, _lock=Lock())
    return cloud


def records_of(cloud: GaussianCloud) -> NDArray[Any] | None:
    """The records that an unchanged cloud was made from, if all are valid and need no repair."""
    return cloud._records if isinstance(cloud, _RecordCloud) else None


def _from_whole(name: str) -> Any:
    return property(lambda cloud: getattr(cloud.whole(), name))


class _RecordCloud(GaussianCloud):
    """Sound records, which are decoded when their floats are first needed."""

    _records: NDArray[Any]
    _lock: Lock
    _whole: GaussianCloud | None = None

    log_scales, rotations, opacity_logits, sh_dc = map(_from_whole, _DECODED)

    def __new__(cls, **fields: Any) -> Any:
        """`dataclasses.replace` calls the class with every array, which makes a plain cloud."""
        return GaussianCloud(**fields)

    def whole(self) -> GaussianCloud:
        with self._lock:
            if self._whole is None:
                vars(self).update(_whole=_decoded(self._records, Report()))
        assert self._whole is not None
        return self._whole

    def __getitem__(self, rows: slice | ArrayLike) -> GaussianCloud:
        if self._whole is None and isinstance(rows, slice):
            return _decoded(self._records[rows], Report())
        return self.whole()[rows]

    def valid(self) -> NDArray[np.bool_]:
        return np.ones(len(self), np.bool_)

    def to_torch(self, device: Any = None) -> dict[str, Any]:
        return self.whole().to_torch(device)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.whole().__reduce__()


def _decoded(records: NDArray[Any], report: Report) -> GaussianCloud:
    count = len(records)
    log_scales, rotations = allocate((count, 3)), allocate((count, 4))
    logits, dc = allocate(count), allocate((count, 3))

    def decode(rows: slice) -> bool:
        block = records[rows]
        outputs = log_scales[rows], rotations[rows], logits[rows], dc[rows]
        negative, zeros = _decode(
            block["scale"], block["rgba"], block["rotation"], DC_OF_BYTE, LOGIT_OF_BYTE, *outputs
        )
        with np.errstate(all="ignore"):
            np.log(log_scales[rows], out=log_scales[rows])
        report.add("repaired", "rotations", "zero quaternions, read as no turn", zeros)
        return negative

    any_negative = any(map_blocks(decode, count, size=NARROW_ROWS))
    cloud = GaussianCloud(
        positions=records["position"],
        log_scales=log_scales,
        rotations=rotations,
        opacity_logits=logits,
        sh_dc=dc,
    )
    # Viewers square the scales, so a sign means nothing; but the model's σ is never negative.
    return cloud if any_negative else cloud.replace(linear_scales=records["scale"])


@kernel(reads("u4", 2))
def _are_sound(words: NDArray[np.uint32]) -> bool:
    """Whether every position is finite, every σ finite and unsigned, and no quaternion zero."""
    largest, has_zero = np.uint32(0), False
    for splat in range(len(words)):
        for axis in range(3):
            largest = max(
                largest, np.uint32(words[splat, axis] & 0x7FFF_FFFF), words[splat, 3 + axis]
            )
        has_zero |= words[splat, 7] == _ZERO_QUATERNION
    return bool(largest < _BITS_OF_INFINITY) and not has_zero


@kernel(
    *(reads("f4", 2, strided=True), reads("u1", 2, strided=True), reads("u1", 2, strided=True)),
    *(reads("f4", 1), reads("f4", 1)),
    *(writes("f4", 2), writes("f4", 2), writes("f4", 1), writes("f4", 2)),
)
def _decode(
    scales: Floats,
    rgba: NDArray[np.uint8],
    turns: NDArray[np.uint8],
    dc_of_byte: Floats,
    logit_of_byte: Floats,
    sizes: Floats,
    rotations: Floats,
    logits: Floats,
    dc: Floats,
) -> tuple[bool, int]:
    """Gives whether any scale was negative, and the number of zero quaternions."""
    negative, zeros = False, 0
    for splat in range(len(logits)):
        for axis in range(3):
            negative |= scales[splat, axis] < 0
            sizes[splat, axis] = abs(scales[splat, axis])
            dc[splat, axis] = dc_of_byte[rgba[splat, axis]]
        logits[splat] = logit_of_byte[rgba[splat, 3]]
        is_zero = True
        for axis in range(4):
            is_zero &= turns[splat, axis] == 128
            rotations[splat, axis] = np.float32(turns[splat, axis]) * np.float32(
                1 / 128
            ) - np.float32(1)
        if is_zero:
            rotations[splat, 0], zeros = 1, zeros + 1
    return negative, zeros
