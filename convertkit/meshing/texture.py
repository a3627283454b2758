"""Bakes the colour of a surface into one picture."""

import io
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from convertkit.meshing.atlas import charts_of, packed
from convertkit.meshing.texels import texels_of
from convertkit.model.surface import Surface
from convertkit.runtime import blocks

_TEXELS_PER_GRAIN = 3
_TEXELS_AT_A_TIME = 1 << 21
_QUALITY = 90


class Texture(NamedTuple):
    """A picture, and the mesh cut along the seams between its parts."""

    jpeg: bytes
    uvs: NDArray[np.float32]
    """(U, 2) in 0…1, from the picture's top left corner."""
    sources: NDArray[np.intp]
    """(U,): the vertex of the surface at each row of `uvs`."""
    triangles: NDArray[np.intp]
    """(T, 3): the surface's triangles, as rows of `uvs`."""


def bake_texture(surface: Surface) -> Texture:
    """The picture is a square, a power of two wide, with about three texels to the `grain`."""
    area = float(np.linalg.norm(surface.area_vectors(), axis=1).sum())
    texel = (surface.grain or math.sqrt(area / len(surface)) or 1) / _TEXELS_PER_GRAIN
    charts = charts_of(surface)
    corners, side = packed(charts, texel)
    owners, shares, hidden = texels_of(corners, side)
    if hidden.any():  # A chart that winds like a spiral stair covers itself.
        charts = charts.setting_apart(hidden > 0)
        corners, side = packed(charts, texel)
        owners, shares, _ = texels_of(corners, side)

    used, pixels = np.flatnonzero(owners >= 0), np.empty((side * side, 3), np.uint8)
    pixels[:] = surface.colors.mean(0)  # The gaps show in small mipmaps.
    for rows in blocks(len(used), _TEXELS_AT_A_TIME):
        texels = used[rows]
        mix = np.column_stack([shares[texels], 1 - shares[texels].sum(1)])
        pixels[texels] = surface.colors_at(owners[texels], mix)
    picture = Image.fromarray(pixels.reshape(side, side, 3))
    picture.save(file := io.BytesIO(), "jpeg", quality=_QUALITY, subsampling=0)

    names = (charts.numbers.astype(np.int64)[:, None] << 32 | surface.triangles).ravel()
    _, firsts, numbers = np.unique(names, return_index=True, return_inverse=True)
    uvs = (corners.reshape(-1, 2)[firsts] / side).astype(np.float32)
    sources = surface.triangles.ravel()[firsts].astype(np.intp)
    return Texture(file.getvalue(), uvs, sources, numbers.reshape(-1, 3))
