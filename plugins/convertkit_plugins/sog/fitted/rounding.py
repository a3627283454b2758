"""Rounds one field after another. After each, a refit lets those that are left make up for it."""

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.codebook import fit_codebook
from convertkit.detail.shrinking import Cones, Sight, Studio, folded, round_together
from convertkit.maths import alpha_to_logit
from convertkit.plugin import Context
from convertkit.rendering import Tie
from convertkit_plugins.sog import MOST_ENTRIES, ordering
from convertkit_plugins.sog.axes import sort_axes
from convertkit_plugins.sog.fitted.palette import Palette, choose_palette
from convertkit_plugins.sog.fitted.tiers import Doubles, Tiers, choose_tiers
from convertkit_plugins.sog.indices import Indexer, strides_for
from convertkit_plugins.sog.positions import Grid
from convertkit_plugins.sog.rotations import decode_rotations, encode_rotations, radians_per_level
from convertkit_plugins.sog.splats import opacity_bytes
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3
from convertkit_plugins.sog.visibility import Floats

# The columns of the table of steps. Positions and rotations are in codes, and opacity in bytes.
_POSITION, _ROTATION, _SCALES, _COLOR, _OPACITY = (
    slice(*ends) for ends in ((0, 3), (3, 6), (6, 9), (9, 12), (12, 13))
)
_FINEST = np.repeat([1, 1, 0.01, 0.004, 1], [3, 3, 3, 3, 1])
_COARSEST = np.repeat([1024, 42, 1.5, 0.6, 64], [3, 3, 3, 3, 1])
_STEPS = {"sh_rest": 200, "positions": 80, "rotations": 80, "log_scales": 60, "opacity_logits": 40}
"""Of the refit that follows the rounding of each field."""
_BOLDNESS = 0.55
_PALETTE_LEEWAY = 1.5
"""The palette may add more than the noise, since the refits mend much of its error."""
_THINNEST = 0.1
"""In pixels."""
_SAMPLE = 1 << 15


def round_scene(
    cloud: GaussianCloud, noise: float, studio: Studio, context: Context
) -> GaussianCloud:
    """The splats in the order of the file. Each stored number adds an error of about `noise`."""
    version, sight = context.options["version"], studio.look(cloud)
    if cloud.sh_degree:
        cones = Cones.of(sight.bearings, cloud.sh_degree)
        most = context.options["palette"] or MOST_ENTRIES[version]
        palette = choose_palette(cloud.sh_rest, sight.tint, cones, _PALETTE_LEEWAY * noise, most)
        cloud = _with_palette(cloud, palette, sight, noise, studio)

    cloud, frozen = _with_sorted_axes(cloud), ["sh_rest"]
    grid = Grid.around(cloud.positions)
    tiers = choose_tiers(_wanted_steps(cloud, sight, grid, noise, version), _POSITION)
    steps = tiers.steps[tiers.labels]

    def mended(cloud: GaussianCloud, field: str) -> GaussianCloud:
        frozen.append(field)
        return studio.refit(cloud, sight, _STEPS[field], frozen=frozen, boldness=_BOLDNESS).cloud

    codes = grid.encode(cloud.positions, steps[:, _POSITION].T)
    positions = np.take_along_axis(grid.decoded(), codes, 1).T
    cloud = _with_sorted_axes(mended(cloud.replace(positions=positions), "positions"))
    rotations = _rotations(cloud, sight, np.rint(steps[:, _ROTATION.start]), version)
    cloud = mended(cloud.replace(rotations=rotations), "rotations")
    scales = _from_codebook(_visible_scales(cloud, sight), tiers, _SCALES)
    cloud = mended(cloud.replace(log_scales=scales), "log_scales")
    alphas = _alphas(cloud, np.rint(steps[:, _OPACITY.start]), version)
    cloud = cloud.replace(opacity_logits=alpha_to_logit(alphas), linear_alphas=alphas)
    cloud = mended(cloud, "opacity_logits")
    cloud = cloud.replace(sh_dc=_from_codebook(cloud.sh_dc, tiers, _COLOR))
    return cloud[ordering.by_tier(codes, tiers.labels)]


def _with_palette(
    cloud: GaussianCloud, palette: Palette, sight: Sight, noise: float, studio: Studio
) -> GaussianCloud:
    cloud = folded(cloud, palette.entries[palette.labels], sight.bearings)
    ties = {"sh_rest": Tie(palette.entries, palette.labels)}
    cloud, tables, _ = studio.refit(cloud, sight, _STEPS["sh_rest"], ties=ties, boldness=_BOLDNESS)
    entries = tables["sh_rest"]
    # The step of a much used entry, unless the codebook's 256 values would then fall short.
    costs = np.trace(palette.costs, axis1=1, axis2=2) / entries.shape[2]
    typical = np.average(costs, weights=costs)
    finest = max(float(np.sqrt(12 * noise / typical)), float(np.abs(entries).max()) / 120, 1e-4)
    finest = float(f"{finest:.2g}")
    entries = round_together(entries, palette.costs, finest, noise, float(np.mean(entries**2)))
    entries = entries.clip(-127 * finest, 127 * finest)
    return folded(cloud, entries[palette.labels], sight.bearings)


def _with_sorted_axes(cloud: GaussianCloud) -> GaussianCloud:
    scales, rotations = sort_axes(cloud.log_scales, cloud.rotations, cloud.render_mode == "2dgs")
    return cloud.replace(log_scales=scales.T, rotations=rotations.T)


def _wanted_steps(
    cloud: GaussianCloud, sight: Sight, grid: Grid, noise: float, version: int
) -> Doubles:
    stiffness = sight.stiffness(cloud)
    turns = stiffness.turns.astype(np.float64)
    # The search in `encode_rotations` gains most where one turn shows far less than the others.
    turn = np.sqrt(np.cbrt(turns.prod(0)) * turns.mean(0)) * radians_per_level(version) ** 2
    alpha_per_level = np.sqrt(cloud.alphas) / 102 if version == 3 else 1 / 255
    table = np.empty((len(cloud), len(_FINEST)))
    spacing = grid.spacing(cloud.positions)
    table[:, _POSITION] = stiffness.position[:, None] * spacing**2
    table[:, _ROTATION] = turn[:, None]
    table[:, _SCALES] = stiffness.log_scales.T
    table[:, _COLOR] = stiffness.sh_dc[:, None]
    table[:, _OPACITY] = (stiffness.alpha * alpha_per_level**2)[:, None]
    return np.asarray(np.sqrt(12 * noise / (table + 1e-100)).clip(_FINEST, _COARSEST))


def _rotations(cloud: GaussianCloud, sight: Sight, strides: Doubles, version: int) -> Floats:
    texels, rotations = np.empty((len(cloud), 4), np.uint8), np.empty((len(cloud), 4), np.float32)
    turns = sight.stiffness(cloud).turns
    planar = np.ascontiguousarray(cloud.rotations.T)
    encode_rotations(planar, turns / turns.max(0), strides.astype(np.float32), version, texels)
    decode_rotations(texels, version, rotations)
    return rotations


def _visible_scales(cloud: GaussianCloud, sight: Sight) -> Floats:
    """An axis far thinner than a pixel looks the same at any length, so all such get one length."""
    least = np.float32(np.log(np.percentile(sight.pixel, 10) * _THINNEST))
    return np.maximum(cloud.log_scales, least)


def _from_codebook(values: Floats, tiers: Tiers, columns: slice) -> Floats:
    """(N, 3) values as entries of one codebook, of which each tier uses every nth."""
    steps, sample = tiers.steps[:, columns], values[:: len(values) // _SAMPLE + 1]
    codebook = fit_codebook(values, sample, float(steps.min()))
    strides = [
        [strides_for(codebook, sample[:2048, c], each[c]) for c in range(3)] for each in steps
    ]
    texels = np.empty((len(values), 4), np.uint8)
    Indexer(codebook, np.array(strides), float(steps.max())).fill(texels, values, tiers.labels)
    return codebook[texels[:, :3]]


def _alphas(cloud: GaussianCloud, strides: NDArray[np.floating], version: int) -> Floats:
    levels = opacity_bytes(cloud.alphas, strides.astype(np.float32), version, Report())
    stored = levels.clip(0, 255).astype(np.uint8)
    return np.asarray(ALPHA_OF_BYTE_V3[stored] if version == 3 else stored / 255, np.float32)
