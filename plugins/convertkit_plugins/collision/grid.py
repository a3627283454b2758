"""Where the voxels are: from a scene's axes and unit to the engine's, and on to voxel numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit import GaussianCloud, UnsupportedError
from convertkit.maths import Similarity, earth
from convertkit.model import up_axis
from convertkit_plugins.collision.voxels import BITS, BLOCK

Doubles: TypeAlias = NDArray[np.float64]

MIDDLE = 1 << BITS - 1
"""The voxel number of the scene's middle on each axis."""
REACH = MIDDLE // 2
"""How many voxels from the middle a splat may reach. The rest is room for fills to grow into."""
_SAMPLE = 65_536


def sample_of(cloud: GaussianCloud) -> GaussianCloud:
    """Enough splats to measure the scene by."""
    cloud = cloud.limited_to_sh_degree(0)
    if len(cloud) <= _SAMPLE:
        return cloud
    # An even stride could fall in step with a scene that is laid out in rows.
    return cloud[np.sort(np.random.default_rng(0).integers(len(cloud), size=_SAMPLE))]


@dataclass(frozen=True)
class Grid:
    size: float
    """A voxel's edge, in the engine's unit."""
    to_engine: Similarity
    """From the scene's coordinates to the engine's, which have y up and are in metres if known."""
    zero: Doubles
    """(3,): the low corner of voxel (0, 0, 0), in voxels from the engine's origin."""

    @classmethod
    def around(cls, cloud: GaussianCloud, size: float) -> Grid:
        y_down = earth.to_z_up(up_axis(cloud)).then(earth.to_z_up("-y").inverse())
        to_engine = y_down.then(Similarity.flip(-1, -1, 1))
        to_engine = to_engine.then(Similarity(scale=cloud.space.meters_per_unit or 1))
        middle = to_engine.apply(np.median(sample_of(cloud).positions, axis=0))
        return cls(size, to_engine, np.floor(middle / size / BLOCK) * BLOCK - MIDDLE)

    @property
    def voxels_per_unit(self) -> float:
        """Of the scene's own unit."""
        return self.to_engine.scale / self.size

    def from_engine(self, points: ArrayLike) -> Doubles:
        return np.asarray(points, np.float64) / self.size - self.zero

    def in_engine(self, cells: ArrayLike) -> Doubles:
        return (np.asarray(cells, np.float64) + self.zero) * self.size

    def too_fine(self, why: str, factor: float) -> UnsupportedError:
        """The refusal of this voxel size, if one that is `factor` times as large would do."""
        return UnsupportedError(
            f"with voxels of {self.size:g}, {why}; "
            f"try --voxel-size {float(f'{1.5 * factor * self.size:.1g}'):g}, or crop the scene"
        )
