"""A frame's values as the bounds see them: float32 positions and ln σ, and bytes for the rest."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.byte_grids import (
    DC_OF_BYTE,
    LOGIT_OF_BYTE,
    QUATERNION_OF_BYTE,
    alpha_bytes,
    quaternion_bytes,
)
from convertkit.model.cloud import INVALID
from convertkit.runtime import NARROW_ROWS, allocate, blocks, map_blocks, packed
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    COLOR,
    OPACITY,
    POSITION,
    ROTATION,
    SCALE,
    Attribute,
    Bytes,
    Floats,
)
from convertkit_plugins.splat4d.sample_kernels import (
    color_levels,
    copy_triples,
    rotation_levels,
)

Samples: TypeAlias = dict[Attribute, NDArray[Any]]
"""C-ordered (rows, C) by attribute, each of the attribute's `dtype`."""

_NEVER_SEEN = {ROTATION: (255, 128, 128, 128), SCALE: (-10, -10, -10)}
_LOG_SCALE_RANGE = 86.0  # Within this, a decoded σ is a normal float32, whatever the bound.
_ZERO_IN_FLOAT32 = -104.0  # Below this σ is already 0, so storing it as flat loses nothing.
_FLAT = -120.0
_PROBED_SPLATS = 256


class Frame(NamedTuple):
    """Its arrays may be the cloud's own, or shared with other frames, so none is ever changed."""

    samples: Samples
    splats: int
    """How many the cloud had. The samples may have more rows."""
    present: NDArray[np.bool_] | None
    """Which rows stand for a valid splat of the cloud; None if all do."""


def extended(samples: Samples, count: int) -> Samples:
    """A copy with `count` rows. The further rows are invisible splats with harmless values."""
    longer = {each: allocate((count, each.channels), each.dtype) for each in ATTRIBUTES}
    for attribute, values in longer.items():
        kept = len(samples[attribute]) if samples else 0
        values[:kept] = samples.get(attribute, 0)
        if attribute in _NEVER_SEEN:
            values[kept:] = _NEVER_SEEN[attribute]
    return longer


def sample(cloud: GaussianCloud, report: Report) -> Frame:
    """The cloud's values. What the format cannot hold is reported."""
    valid = cloud.valid()
    if not (invalid := len(cloud) - int(np.count_nonzero(valid))):
        return Frame(_convert(cloud, report), len(cloud), None)
    report.add("dropped", "invalid_splats", f"{INVALID}, left invisible", invalid)
    samples = extended({}, len(cloud))
    for attribute, values in _convert(cloud[valid], report).items():
        samples[attribute][valid] = values
    return Frame(samples, len(cloud), valid)


def _convert(cloud: GaussianCloud, report: Report) -> Samples:
    count = len(cloud)
    rotations, colors, alphas = (
        allocate((count, each.channels), np.uint8) for each in (ROTATION, COLOR, OPACITY)
    )
    quaternions, harmonics, logits = cloud.rotations, _packed(cloud.sh_dc), cloud.opacity_logits

    def to_bytes(rows: slice) -> int:
        if not rotation_levels(
            (block := packed(quaternions[rows])).ravel(), rotations[rows].ravel()
        ):
            rotations[rows] = quaternion_bytes(block)
        alphas[rows, 0] = alpha_bytes(logits[rows])
        return color_levels(harmonics[rows].ravel(), colors[rows].ravel())

    clamped = sum(map_blocks(to_bytes, count, size=NARROW_ROWS))
    report.add("clamped", "color", "colour values outside 0…1", clamped)
    probed = slice(None, None, count // _PROBED_SPLATS + 1)
    if (
        (DC_OF_BYTE[colors[probed]] != harmonics[probed]).any()
        or (LOGIT_OF_BYTE[alphas[probed, 0]] != logits[probed]).any()
        or (QUATERNION_OF_BYTE[rotations[probed]] != quaternions[probed]).any()
    ):
        message = "colour, opacity and rotation are rounded to 8 bits before the bounds apply"
        report.add("info", "color", message)
    return {
        POSITION: _packed(cloud.positions),
        ROTATION: rotations,
        COLOR: colors,
        OPACITY: alphas,
        SCALE: in_range(_packed(cloud.log_scales), report),
    }


def _packed(triples: Floats) -> Floats:
    """As `packed`, for an array of any length."""
    if triples.flags.c_contiguous and triples.flags.aligned:
        return triples
    copy_triples(triples, copy := allocate(triples.shape))
    return copy


def in_range(log_scales: Floats, report: Report) -> Floats:
    if max(-log_scales.min(initial=0), log_scales.max(initial=0)) <= _LOG_SCALE_RANGE:
        return log_scales
    beyond = (np.abs(log_scales) > _LOG_SCALE_RANGE) & (log_scales > _ZERO_IN_FLOAT32)
    message = "scales near the ends of float32's range"
    report.add("clamped", "scales", message, int(np.count_nonzero(beyond)))
    clamped: Floats = np.minimum(log_scales, _LOG_SCALE_RANGE, out=allocate(log_scales.shape))
    clamped[clamped < -_LOG_SCALE_RANGE] = _FLAT
    return clamped


def align_signs(rotations: Bytes, anchors: Bytes) -> None:
    """Turn each q to −q, the same rotation, where that is nearer to its anchor."""
    for rows in blocks(min(len(rotations), len(anchors))):
        block = rotations[rows]
        products = ROTATION.values_of(block) * ROTATION.values_of(anchors[rows])
        opposed = np.flatnonzero(products @ np.ones(4, np.float32) < 0)  # twice as fast as einsum
        opposed = opposed[block[opposed].min(1) > 0]  # No byte holds +128.
        block[opposed] = -block[opposed]
