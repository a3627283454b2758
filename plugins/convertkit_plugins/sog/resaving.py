"""Writes splats that came from a SOG with the values that they have, whoever wrote that file.

The grids are recovered from the values themselves, so they survive a crop, or a trip through PLY.
Whatever has no exact form, such as a position after a translation, gets the format's finest step.
"""

from collections.abc import Sequence

import numpy as np

from convertkit import GaussianCloud, Report
from convertkit.codecs.codebook import ENTRIES, fit_codebook
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.sog import ordering
from convertkit_plugins.sog.axes import FLAT, sort_axes
from convertkit_plugins.sog.indices import Indexer
from convertkit_plugins.sog.positions import Grid
from convertkit_plugins.sog.repeats import distinct_values
from convertkit_plugins.sog.rotations import Floats, encode_rotations, find_texels
from convertkit_plugins.sog.splats import (
    BLOCK_ROWS,
    ROLES,
    Splats,
    blank_texels,
    opacity_bytes,
    put_positions,
)

_MOST_VALUES = 3 * ENTRIES
"""Version 1 has a range for each of the three channels, where later ones share a codebook."""
_PROBE = 256
_FAINTEST = 0.01
_WORTH_OF_TIERS = 3
"""In bits, by which the gaps between neighbours in the file may be wider than they need be."""


def preserve_splats(
    cloud: GaussianCloud, runs: Sequence[int], version: int, report: Report
) -> Splats | None:
    """None unless the rotations, scales and colours are all such as a SOG holds."""
    probe = cloud.rotations[:: len(cloud) // _PROBE + 1]
    scratch = np.empty((len(probe), 4), np.uint8)
    if not any(find_texels(probe, each, scratch) for each in (2, 3)):
        return None
    scales = _exact_indexer(cloud.log_scales, float(FLAT))
    colors = _exact_indexer(cloud.sh_dc, -np.inf)
    if scales is None or colors is None:
        return None
    count, grid = len(cloud), Grid.through(cloud.positions)
    texels, keys, weights = blank_texels(count), allocate(count, np.uint64), allocate(count)

    def encode(rows: slice) -> None:
        block, images = cloud[rows], {role: image[rows] for role, image in texels.items()}
        one_tier = np.zeros(len(block), np.uint8)
        put_positions(images, codes := grid.encode(block.positions))
        sizes = np.maximum(block.log_scales, FLAT)
        if not find_texels(block.rotations, version, images["quats"]):
            sizes, turned = sort_axes(sizes, block.rotations, cloud.render_mode == "2dgs")
            sizes, ones = sizes.T, np.ones((3, len(block)), np.float32)
            encode_rotations(turned, ones, ones[0], version, images["quats"])
        scales.fill(images["scales"], sizes, one_tier)
        images["scales"][:, 3] = 255
        colors.fill(images["sh0"], block.sh_dc, one_tier)
        images["sh0"][:, 3] = opacity_bytes(alphas := block.alphas, 1, version, report)
        keys[rows], weights[rows] = ordering.sort_keys(codes, one_tier), alphas + _FAINTEST

    map_blocks(encode, count, "quantising", size=BLOCK_ROWS)
    means = [texels[role] for role in ROLES[:2]]
    order, given = ordering.sorted_order(keys, runs), np.arange(count)
    # The given order may keep splats with like steps together, which is worth a little distance.
    if ordering.gap_bits(given, *means) < ordering.gap_bits(order, *means) + _WORTH_OF_TIERS:
        order = given
    return Splats(texels, order, weights, grid, scales.codebook, colors.codebook)


def _exact_indexer(values: Floats, floor: float) -> Indexer | None:
    codebook = distinct_values(values, _MOST_VALUES, floor)
    if codebook is None:
        return None
    if len(codebook) > ENTRIES:
        sample = np.maximum(values[:: len(values) // BLOCK_ROWS + 1], np.float32(floor))
        codebook = fit_codebook(values, sample, 0, floor)
    return Indexer(codebook, np.ones((1, 3), int), np.inf)
