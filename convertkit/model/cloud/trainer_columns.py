"""The extra columns in which some trainers keep what changes the picture.

A cloud always holds its splats as they are drawn. Where a trainer's file means something else by
a standard column, the reader works out the drawn value, and keeps the file's own value in an extra
column whose name starts with `TRAINED`, so that the file can be written back exactly.
"""

import math
import re
from collections.abc import Collection, Mapping
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity, alpha_to_logit, harmonics
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.model.terms import Capabilities
from convertkit.report import Report
from convertkit.runtime import allocate, map_blocks

__all__ = ["FILTER", "TRAINED", "MotionLayout", "motion_layout", "with_filter_applied"]

Columns: TypeAlias = Mapping[str, NDArray[Any]]

TRAINED = "trained_"
"""The prefix of an extra column that holds a standard column as the trainer saved it."""
FILTER = "filter_3D"
"""Mip-Splatting's column: the σ of a low-pass filter that widens each splat."""
SPIN = ("omega_0", "omega_1", "omega_2", "omega_3")
WAVE = "sh_wave"
WAVE_SHAPE = (3, 16)
"""A wave has a coefficient for each channel and for each harmonic up to degree 3."""
NEEDS_NETWORK = (
    "colours are approximate: the full SpacetimeGaussians model decodes them with a neural "
    "network, which is not run here; its lite model needs none"
)

_WITH_MOTION = re.compile(
    r"(motion|velocity|omega|rot_r|f_t|sh_wave)_\d+|f_dc_[3-5]|t|scale_t(_0)?"
)


class MotionLayout(NamedTuple):
    """The names of the columns in which a family of trainers keeps each splat's motion."""

    name: str
    center: str
    """The time at which the splat is most opaque."""
    log_lifetime: str
    vectors: str
    """The prefix of the numbered columns of the velocity, and of any higher terms after it."""
    sigma_per_lifetime: float = 1.0

    def owns(self, column: str) -> bool:
        return column in (self.center, self.log_lifetime) or bool(_WITH_MOTION.fullmatch(column))


# SpacetimeGaussians fades by exp(−x²), where the others fade by exp(−x² / 2).
SPACETIME = MotionLayout("SpacetimeGaussians", "trbf_center", "trbf_scale", "motion", 0.5**0.5)
_LAYOUTS = (
    SPACETIME,
    MotionLayout("FreeTimeGS", "time", "log_duration", "velocity"),
    MotionLayout("FreeTimeGS", "t", "t_scale", "motion"),
)


def motion_layout(columns: Collection[str]) -> MotionLayout | None:
    """The layout of the motion in extra columns of these names, if they hold any."""
    for layout in _LAYOUTS:
        needed = [layout.center, layout.log_lifetime, *(f"{layout.vectors}_{i}" for i in range(3))]
        if all(name in columns for name in needed):
            return layout
    return None


def numbered(columns: Columns, prefix: str, group: int) -> list[str]:
    """The names PREFIX_0, PREFIX_1 and so on, for as many whole groups as there are."""
    names = list(takewhile(columns.__contains__, (f"{prefix}_{index}" for index in count())))
    return names[: len(names) // group * group]


def stacked(columns: Columns, names: Collection[str], *shape: int) -> Floats:
    """float32 (N, groups, *shape), from at least one group of columns."""
    rows = len(columns[next(iter(names))])
    table = allocate((rows, len(names)))

    def fill(block: slice) -> None:
        np.stack([columns[name][block] for name in names], 1, out=table[block])

    map_blocks(fill, rows)
    return table.reshape(rows, len(names) // math.prod(shape), *shape)


def turned_waves(waves: Floats, similarity: Similarity) -> Floats:
    mixing = np.eye(WAVE_SHAPE[1], dtype=np.float32)
    mixing[1:, 1:] = harmonics.rotation_matrix(similarity.orthogonal, 3)
    return waves @ mixing


def transformed_columns(
    columns: Columns, similarity: Similarity, quaternion_map: NDArray[np.float64]
) -> Columns:
    """The extra columns after a similarity, under which a rotation q becomes q @ quaternion_map."""
    changed: dict[str, NDArray[Any]] = {}

    def put(names: Collection[str], values: NDArray[Any]) -> None:
        table = values.astype(np.float32).reshape(len(values), len(names))
        changed.update(zip(names, table.T, strict=True))

    if FILTER in columns and similarity.scale != 1:
        changed[FILTER] = columns[FILTER] * np.float32(similarity.scale)
        for name in numbered(columns, f"{TRAINED}scale", 1):
            changed[name] = columns[name] + np.float32(math.log(similarity.scale))
    if layout := motion_layout(columns):
        names = numbered(columns, layout.vectors, 3)
        put(names, stacked(columns, names, 3) @ (similarity.scale * similarity.orthogonal.T))
        if all(name in columns for name in SPIN):
            put(SPIN, stacked(columns, SPIN, 4) @ quaternion_map)
        if names := numbered(columns, WAVE, math.prod(WAVE_SHAPE)):
            put(names, turned_waves(stacked(columns, names, *WAVE_SHAPE), similarity))
    return {**columns, **changed}


def recolored_columns(columns: Columns, mixing: Floats) -> Columns:
    """The extra columns after a (3, 3) matrix on RGB, which any waves of colour must follow."""
    if not (names := numbered(columns, WAVE, math.prod(WAVE_SHAPE))):
        return columns
    waves = mixing @ stacked(columns, names, *WAVE_SHAPE)
    return {**columns, **dict(zip(names, waves.reshape(len(waves), len(names)).T, strict=True))}


def with_filter_applied(cloud: GaussianCloud) -> GaussianCloud:
    """The splats as Mip-Splatting draws them: σ′² = σ² + f², and α′ = α·∏ σ / σ′."""
    log_scales, logits = allocate(cloud.log_scales.shape), allocate(len(cloud))

    @np.errstate(all="ignore")
    def apply(rows: slice) -> None:
        block = cloud[rows]
        before = block.log_scales.astype(np.float64)
        width = np.log(np.abs(block.extras[FILTER], dtype=np.float64))[:, None]
        flat = np.isneginf(before)  # A disc has no third axis to widen.
        log_scales[rows] = after = np.where(flat, before, np.logaddexp(2 * before, 2 * width) / 2)
        fading = np.exp(np.where(flat, 0, before - after).sum(1))
        logits[rows] = alpha_to_logit(block.alphas * fading)

    map_blocks(apply, len(cloud))
    return cloud.replace(log_scales=log_scales, opacity_logits=logits)


def fit_trainer_columns(cloud: GaussianCloud, holds: Capabilities, report: Report) -> GaussianCloud:
    """Remove the trainers' columns that a format cannot hold, and say what that means."""
    gone: set[str] = set()
    if not holds.trainer_columns:
        gone = {name for name in cloud.extras if name.startswith(TRAINED)}
        if FILTER in cloud.extras:
            # The PLY reader has applied the filter already if it kept the trained opacities.
            cloud = cloud if f"{TRAINED}opacity" in gone else with_filter_applied(cloud)
            gone.add(FILTER)
            message = f"Mip-Splatting's column {FILTER} is fused into the scales and opacities"
            report.add("changed", "filter", message)
        if "f_t_0" in cloud.extras and motion_layout(cloud.extras):
            report.add("changed", "color", NEEDS_NETWORK)
    if layout := motion_layout(cloud.extras):
        message = (
            "the splats' motion is not played, so all of them show at once; add --time SECONDS for "
            "one instant or --fps 30 for a page or video, or write .splat4d or f_%04d.ply frames"
        )
        if holds.extra_columns:
            report.add("info", "motion", message)
        else:
            gone.update(filter(layout.owns, cloud.extras))
            report.add("dropped", "motion", message)
    kept = {name: column for name, column in cloud.extras.items() if name not in gone}
    return cloud.replace(extras=kept) if gone else cloud
