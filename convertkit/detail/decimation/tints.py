"""A few numbers for each splat, whose distances approach the RMS difference in its colours."""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.detail.decimation.clusters import COLOR, WEIGHT, Floats
from convertkit.maths import harmonics
from convertkit.model.cloud import GaussianCloud
from convertkit.runtime import allocate, map_blocks

TINTS = WEIGHT - COLOR
_SHEEN = 0.89
"""Some of a splat's harmonics face away from everyone."""


def tint_basis(cloud: GaussianCloud, bearings: NDArray[np.float64] | None = None) -> Floats:
    """(3 K, TINTS): from harmonics to their mean colour, and the main ways in which that varies.

    Both are taken over `bearings`, the directions of view (N, 3), or else over all directions.
    """
    size, basis = cloud.sh_rest.shape[2], np.zeros((3 * cloud.sh_rest.shape[2], TINTS), np.float32)
    if not size:
        return basis
    roots = np.eye(size) / math.sqrt(4 * math.pi)
    if bearings is not None:
        values = harmonics.basis(bearings, cloud.sh_degree)
        basis[:, :3] = np.kron(np.eye(3), values.mean(0)[:, None])
        variances, axes = np.linalg.eigh(np.cov(values.T, bias=True))
        roots = axes * np.sqrt(variances.clip(0))
    sample = (cloud.sh_rest[:: len(cloud) // 1000 + 1].clip(-10, 10) @ roots).reshape(-1, 3 * size)
    sample -= sample.mean(0)
    components = np.linalg.eigh(sample.T @ sample)[1][:, 3 - TINTS :]
    basis[:, 3:] = _SHEEN * np.kron(np.eye(3), roots) @ components
    return basis


def tints(cloud: GaussianCloud, basis: Floats) -> Floats:
    """(N, TINTS). The first three are to be added to the splat's base colour."""
    rows, found = cloud.sh_rest.reshape(len(cloud), -1), allocate((len(cloud), TINTS))
    map_blocks(lambda some: np.matmul(rows[some], basis, out=found[some]), len(rows))
    return found
