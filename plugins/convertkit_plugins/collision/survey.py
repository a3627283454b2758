"""Chooses the splats that are something to collide with, and refuses too fine a grid at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.plugin import Context
from convertkit.runtime import NARROW_ROWS, map_blocks
from convertkit_plugins.collision.grid import MIDDLE, REACH, Doubles, Grid, sample_of

_OVERLAP = 100
"""How often the splats may cover the limit on voxels. By default that is some minutes of work."""
_SMALL = 4
"""Up to this σ in voxels a splat costs little, so it is kept wherever it is."""
_FAR_RADII = 4
_COARSE_RADII = 0.1


class _Measures(NamedTuple):
    """Of some splats, in voxels."""

    centers: Doubles
    """(N, 3)"""
    sigmas: Doubles
    """(3, N): the least, the middle and the greatest."""

    @classmethod
    def of(cls, cloud: GaussianCloud, grid: Grid) -> "_Measures":
        sigmas = np.sort(cloud.scales, axis=1).T.astype(np.float64) * grid.voxels_per_unit
        return cls(grid.from_engine(grid.to_engine.apply(cloud.positions)), sigmas)

    def reaches(self) -> Doubles:
        """How far from the grid's middle each splat's 3σ box may extend."""
        return np.asarray(np.abs(self.centers - MIDDLE).max(1) + 3 * self.sigmas.sum(0))


def tangible(cloud: GaussianCloud, grid: Grid, context: Context) -> NDArray[np.bool_]:
    """(N,): false for a sky, for haze around the whole scene, and for strays beyond the grid."""
    sample = _Measures.of(sample_of(cloud), grid)
    middle = np.median(sample.centers, axis=0)
    distances = np.linalg.norm(sample.centers - middle, axis=1)
    radius = max(np.median(distances), 8 * np.median(sample.sigmas[1]))

    def is_backdrop(splats: _Measures) -> NDArray[np.bool_]:
        least, width, _ = splats.sigmas
        is_far = np.linalg.norm(splats.centers - middle, axis=1) > _FAR_RADII * radius
        is_sky = is_far & (width > max(_SMALL, _COARSE_RADII * radius))
        return np.asarray(is_sky | (least > max(_SMALL, radius)))

    # Only the odd stray may be beyond the grid; a part of the scene may not.
    if (
        reach := np.quantile(sample.reaches() * ~is_backdrop(sample), 0.99, method="lower")
    ) > REACH:
        why = f"the scene reaches more than {REACH:,} voxels from its middle"
        raise grid.too_fine(why, max(reach / REACH, radius / 1000))

    kept = np.empty(len(cloud), bool)

    def choose(rows: slice) -> tuple[int, float]:
        splats = _Measures.of(cloud[rows], grid)
        backdrop = is_backdrop(splats)
        kept[rows] = ~backdrop & (splats.reaches() <= REACH)
        return int(backdrop.sum()), float((1 + 6 * splats.sigmas[:, kept[rows]]).prod(0).sum())

    backdrop, visits = map(sum, zip(*map_blocks(choose, len(cloud), size=NARROW_ROWS), strict=True))
    if visits > (most := _OVERLAP * context.limits.voxels):
        why = f"the splats cover {visits:.1g} voxels, which is over {_OVERLAP} × --limit voxels"
        # Aimed well below the limit, where the work takes seconds.
        raise grid.too_fine(why, math.cbrt(100 * visits / max(most, 1)))
    context.report.add("info", "backdrop", "splats of sky or haze are not solid", backdrop)
    message = f"splats more than {REACH * grid.size:g} from the scene's middle are not solid"
    context.report.add("info", "strays", message, len(cloud) - backdrop - int(kept.sum()))
    return kept
