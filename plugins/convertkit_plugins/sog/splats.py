"""Quantises all that a splat has but its higher harmonics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.codebook import fit_codebook
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.sog import ordering
from convertkit_plugins.sog.axes import FLAT, sort_axes
from convertkit_plugins.sog.indices import Indexer, report_wild, strides_for
from convertkit_plugins.sog.positions import Grid
from convertkit_plugins.sog.precision import PROMINENT, Steps, scale_steps, widest_turns
from convertkit_plugins.sog.rotations import encode_rotations
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3, Texels
from convertkit_plugins.sog.visibility import Floats, Viewing, ranked

ROLES = ("means_l", "means_u", "quats", "scales", "sh0")
BLOCK_ROWS = 1 << 15
_SAMPLE = 1 << 15
_GUESSED = 0.2
"""The share of a weight that stays a guess, since people stray from the cameras."""
_LEAST_IN_A_TIER = 64
"""Of the sample. A tier has its own stretch of every image, which a handful would not pay for."""


@dataclass(frozen=True)
class Splats:
    texels: dict[str, Texels]
    """By role, in the cloud's order."""
    order: NDArray[np.intp]
    weights: Floats
    """(N,), of mean about 1."""
    grid: Grid
    scale_codebook: Floats
    color_codebook: Floats
    measured: bool = False
    """Whether the weights come from cameras, and so span many powers of ten."""


def blank_texels(count: int) -> dict[str, Texels]:
    return {role: allocate((count, 4), np.uint8) for role in ROLES}


def put_positions(texels: dict[str, Texels], codes: NDArray[np.uint16]) -> None:
    """From (3, N) codes."""
    for role, shift in ("means_l", 0), ("means_u", 8):
        x, y, z = (codes >> shift & 255).astype("<u4")
        texels[role].view("<u4")[:, 0] = x | y << 8 | z << 16 | 0xFF00_0000


def opacity_bytes(alphas: Floats, strides: Floats | int, version: int, report: Report) -> Floats:
    opaque = 204 if version == 3 else 255
    if version == 3:
        above = int(np.count_nonzero(alphas > ALPHA_OF_BYTE_V3[-1]))
        report.add("clamped", "opacity", "opacities above 1.5625", above)
    levels = opaque * (np.sqrt(np.maximum(alphas, 0)) if version == 3 else alphas)
    rounded = np.floor(levels / strides + 0.5) * strides
    # Full opacity can be chosen whatever the stride, and nothing below it is rounded past it.
    rounded = np.where(opaque - levels < np.abs(rounded - levels), opaque, rounded)
    return np.where(levels > opaque, np.minimum(np.floor(levels + 0.5), 255), rounded)


class SplatEncoder:
    """Settles the steps and codebooks on a sample, then applies them block by block."""

    def __init__(
        self,
        cloud: GaussianCloud,
        runs: Sequence[int],
        noise: float,
        version: int,
        report: Report,
        measured: Floats | None = None,
    ) -> None:
        """`measured` are weights of mean 1 from known cameras, which mostly replace the guess."""
        self.cloud, self.runs, self.noise, self.version = cloud, runs, noise, version
        self.report, self.measured = report, measured
        rows = np.random.default_rng(0).choice(len(cloud), min(len(cloud), _SAMPLE), replace=False)
        rows.sort()
        sample = cloud.limited_to_sh_degree(0)[rows]
        self.copies = ordering.find_copies(cloud) if len(runs) == 1 else None
        self.viewing = Viewing.of(sample)
        if self.copies:  # Copies get the same bytes only if their distance makes no difference.
            self.viewing = replace(self.viewing, radius=np.inf)
        self.grid = Grid.around(cloud.positions)
        scales, _ = self._sorted_axes(sample)
        footprints = self.viewing.footprints(sample, scales)
        weights = footprints.weights
        # A mean that a few giants cannot drag up, which would starve all other splats.
        self.mean_weight = np.minimum(weights, 20 * ranked(weights, 0.9)).mean()
        weights = self._weights(weights, rows)
        spacing = self.grid.spacing(sample.positions)
        self._report_coarse_positions(spacing)
        spacing /= np.exp(self.viewing.log_size)

        prominent = weights > PROMINENT
        has_tiers = _LEAST_IN_A_TIER < np.count_nonzero(prominent) < len(sample)
        self.threshold = PROMINENT if has_tiers else -1
        members = [prominent, ~prominent] if has_tiers else [np.ones(len(sample), np.bool_)]
        self.steps = [
            Steps.of(noise, weights * each, footprints, spacing, version) for each in members
        ]

        steps = [tier.color for tier in self.steps]
        codebook = fit_codebook(cloud.sh_dc, sample.sh_dc, steps[0])
        strides = [[strides_for(codebook, sample.sh_dc[:2048], step)] * 3 for step in steps]
        self.colors = Indexer(codebook, np.array(strides), max(steps))
        wanted = scale_steps(noise, weights, footprints)
        codebook = fit_codebook(
            cloud.log_scales,
            scales,
            wanted,
            floor=float(FLAT),
        )
        strides = [
            [
                strides_for(codebook, scales[axis, each][:2048], wanted[axis, each][:2048])
                for axis in range(3)
            ]
            for each in members
        ]
        self.scales = Indexer(codebook, np.array(strides), float(wanted.max()))

    def encode(self) -> Splats:
        count = len(self.cloud)
        texels, keys, weights = blank_texels(count), allocate(count, np.uint64), allocate(count)

        def encode_block(rows: slice) -> None:
            images = {role: image[rows] for role, image in texels.items()}
            keys[rows], weights[rows] = self._encode(rows, images)

        map_blocks(encode_block, count, "quantising", size=BLOCK_ROWS)
        order = ordering.sorted_order(keys, self.runs)
        if self.copies:
            by_copy, means = (
                ordering.copy_by_copy(keys, *self.copies),
                [texels[role] for role in ROLES[:2]],
            )
            # Each repeated splat saves tens of bits, so the positions may cost a few more.
            if ordering.gap_bits(by_copy, *means) < ordering.gap_bits(order, *means) + 3:
                order = by_copy
        return Splats(
            texels,
            order,
            weights,
            self.grid,
            self.scales.codebook,
            self.colors.codebook,
            self.measured is not None,
        )

    def _report_coarse_positions(self, spacing: NDArray[np.float64]) -> None:
        if ranked(spacing.max(1), 0.5) > 2 * np.exp(self.viewing.log_size):
            message = "positions are rounded to 16-bit steps that are wider than most of the splats"
            self.report.add("changed", "positions", message)
            message = (
                "SOG's positions are coarse in a scene this wide or this far from the origin; "
                "crop far outliers away, or add --recenter"
            )
            self.report.add("warning", "positions", message)

    def _weights(self, guessed: Floats, rows: slice | NDArray[np.intp]) -> Floats:
        weights = guessed / self.mean_weight
        if self.measured is not None:
            weights = _GUESSED * weights + (1 - _GUESSED) * self.measured[rows]
        return np.asarray(weights, np.float32)

    def _sorted_axes(self, cloud: GaussianCloud) -> tuple[Floats, Floats]:
        return sort_axes(cloud.log_scales, cloud.rotations, cloud.render_mode == "2dgs")

    def _encode(self, rows: slice, texels: dict[str, Texels]) -> tuple[ordering.Keys, Floats]:
        """Fill the block's texels, and give its keys to sort by and its weights."""
        block = self.cloud[rows]
        scales, rotations = self._sorted_axes(block)
        footprints = self.viewing.footprints(block, scales)
        weights = self._weights(footprints.weights, rows)
        tiers = (weights <= self.threshold).view(np.uint8)
        report, version = self.report, self.version

        apart = np.column_stack([tier.position for tier in self.steps]).take(tiers, 1)
        put_positions(texels, codes := self.grid.encode(block.positions, apart))
        strides = np.array([tier.rotation for tier in self.steps], np.float32).take(tiers)
        stiffness = footprints.per_radian
        strides = np.minimum(strides, widest_turns(self.noise, weights, stiffness, version))
        encode_rotations(rotations, stiffness, strides, version, texels["quats"])
        report_wild(report, "scales", "scales", self.scales.fill(texels["scales"], scales.T, tiers))
        texels["scales"][:, 3] = 255
        report_wild(report, "color", "colours", self.colors.fill(texels["sh0"], block.sh_dc, tiers))
        strides = np.array([tier.opacity for tier in self.steps], np.float32).take(tiers)
        texels["sh0"][:, 3] = opacity_bytes(block.alphas, strides, version, report)
        return ordering.sort_keys(codes, tiers), weights
