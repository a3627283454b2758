"""The axes and units that each format's readers expect. An unknown unit is left as it is."""

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity, earth
from convertkit.model import up_axis
from convertkit.model.surface import Surface


def y_up_metres(surface: Surface) -> Similarity:
    """As for splats in glTF, so that the two line up: to −y up, then a half turn about z."""
    y_down = earth.to_z_up(up_axis(surface)).then(earth.to_z_up("-y").inverse())
    size = Similarity(scale=surface.space.meters_per_unit or 1)
    return y_down.then(Similarity.flip(-1, -1, 1)).then(size)


def z_up_millimetres(surface: Surface) -> Similarity:
    unit = surface.space.meters_per_unit
    return earth.to_z_up(up_axis(surface)).then(Similarity(scale=1000 * unit if unit else 1))


def placed(surface: Surface, frame: Similarity) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The vertices, still relative to the origin, and their normals."""
    normals = surface.normals() @ frame.orthogonal.T
    return frame.apply(surface.vertices).astype("<f4"), normals.astype("<f4")
