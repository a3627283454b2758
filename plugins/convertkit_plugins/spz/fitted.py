"""Rounds a scene to values that an SPZ holds exactly, by what its views show, and mends the errors.

Each value of each splat gets its own step, a power of two times the format's. The low bits that
this leaves at 0 cost next to nothing once they are compressed.
"""

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.detail.shrinking import Cones, Sight, Studio, folded, round_together
from convertkit.maths import alpha_to_logit, morton_order, quaternions
from convertkit.plugin import Context
from convertkit.runtime import blocks, thread_map
from convertkit_plugins.spz.encode import COLOR_SCALE, SQRT_HALF, Floats

_SH_UNIT = 1 / 128
_STEPS = {"sh_rest": 200, "positions": 80, "rotations": 80, "log_scales": 60, "opacity_logits": 40}
"""Of the refit that follows the rounding of each field."""
_BOLDNESS = 0.55
_BLOCK = 2048


def round_scene(
    cloud: GaussianCloud, noise: float, studio: Studio, context: Context
) -> GaussianCloud:
    """The splats in a spatial order. Each stored number adds an error of about `noise`."""
    sight, frozen = studio.look(cloud), []

    def mended(cloud: GaussianCloud, field: str) -> GaussianCloud:
        frozen.append(field)
        return studio.refit(cloud, sight, _STEPS[field], frozen=frozen, boldness=_BOLDNESS).cloud

    def rounded(
        values: NDArray[np.floating],
        stiffness: Floats,
        unit: float,
        codes: tuple[float, float],
        most_bits: int,
    ) -> Floats:
        """To multiples of `unit` that lie within `codes`, with up to `most_bits` left at 0."""
        wanted = np.sqrt(12 * noise / (stiffness.astype(np.float64) + 1e-100)) / unit
        strides = 2 ** np.rint(np.log2(wanted)).clip(0, most_bits)
        levels = (np.rint(values / (unit * strides)) * strides).clip(*codes)
        return np.asarray(levels * unit, np.float32)

    if cloud.sh_degree:
        cloud = mended(_with_rounded_harmonics(cloud, sight, noise), "sh_rest")

    unit, stiffness = 2.0 ** -context.options["fractional-bits"], sight.stiffness(cloud).position
    positions = rounded(cloud.positions, stiffness[:, None], unit, (-np.inf, np.inf), 12)
    cloud = mended(cloud.replace(positions=positions), "positions")

    # A half turn about a splat's own axis changes nothing, but can make w the largest component.
    half_turns = np.eye(4)[np.abs(cloud.rotations).argmax(1)]
    turned = quaternions.normalized(quaternions.multiply(cloud.rotations, half_turns))
    axes: NDArray[np.floating] = turned[:, 1:] * np.sign(turned[:, :1])
    stiffness = 4 * sight.stiffness(cloud).turns.mean(0)[:, None]
    if context.options["version"] == 2:
        axes = rounded(axes - 1 / 255, stiffness, 2 / 255, (-128, 127), 4) + np.float32(1 / 255)
    else:
        axes = rounded(axes, stiffness, float(SQRT_HALF) / 511, (-511, 511), 6)
    w = np.sqrt(np.maximum(1 - np.square(axes).sum(1), 0))
    cloud = mended(cloud.replace(rotations=np.column_stack([w, axes])), "rotations")

    scales = rounded(cloud.log_scales, sight.stiffness(cloud).log_scales.T, 1 / 16, (-160, 95), 3)
    cloud = mended(cloud.replace(log_scales=scales), "log_scales")
    alphas = rounded(cloud.alphas, sight.stiffness(cloud).alpha, 1 / 255, (1, 255), 5)
    cloud = mended(cloud.replace(opacity_logits=alpha_to_logit(alphas)), "opacity_logits")

    unit, stiffness = 1 / float(COLOR_SCALE * 255), sight.stiffness(cloud).sh_dc[:, None]
    colors = rounded(cloud.sh_dc - unit / 2, stiffness, unit, (-128, 127), 4) + unit / 2
    return cloud.replace(sh_dc=colors)[morton_order(cloud.positions)]


def _with_rounded_harmonics(cloud: GaussianCloud, sight: Sight, noise: float) -> GaussianCloud:
    sh_rest = np.empty(cloud.sh_rest.shape, np.float32)
    variance = float(np.mean(np.square(cloud.sh_rest)))

    def work(part: tuple[NDArray[np.intp], NDArray[np.float64]]) -> None:
        rows, covariance = part
        costs = sight.tint[rows, None, None] * covariance
        found = round_together(cloud.sh_rest[rows], costs, _SH_UNIT, noise, variance)
        sh_rest[rows] = found.clip(-1, 1 - _SH_UNIT)

    parts = [
        (rows[some], covariance)
        for rows, covariance in zip(*Cones.of(sight.bearings, cloud.sh_degree), strict=True)
        for some in blocks(len(rows), _BLOCK)
    ]
    list(thread_map(work, parts))
    return folded(cloud, sh_rest, sight.bearings)
