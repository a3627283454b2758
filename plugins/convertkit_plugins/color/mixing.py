"""Applies a colour matrix to every harmonic of every splat."""

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.maths.harmonics import C0
from convertkit.model import Model, map_clouds
from convertkit.model.temporal import TemporalCloud, recolored_columns
from convertkit.plugin import Context
from convertkit.runtime import allocate, map_blocks, packed


def recolor(model: Model, matrix: NDArray[np.float64], context: Context) -> Model:
    if np.array_equal(matrix, np.eye(3)):
        return model
    if isinstance(model, TemporalCloud) and model.waves is not None:
        model = model.replace(waves=matrix.astype(np.float32) @ model.waves)
    return map_clouds(model, lambda cloud, _report: _recolored(cloud, matrix), context.report)


def _recolored(cloud: GaussianCloud, matrix: NDArray[np.float64]) -> GaussianCloud:
    # A colour is ½ + C0·dc + the higher bands, so what the matrix does to that ½ goes into dc.
    offset = (matrix.sum(1) - 1) / 2 / C0
    mixing = matrix.astype(np.float32)
    dc, rest = allocate(cloud.sh_dc.shape), allocate(cloud.sh_rest.shape)

    @np.errstate(all="ignore")
    def mix(rows: slice) -> None:
        dc[rows] = packed(cloud.sh_dc[rows]) @ matrix.T + offset
        rest[rows] = mixing @ packed(cloud.sh_rest[rows])

    map_blocks(mix, len(cloud))
    return cloud.replace(sh_dc=dc, sh_rest=rest, extras=recolored_columns(cloud.extras, mixing))
