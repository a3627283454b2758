"""Applies a layer's transform and colour settings, which its PLY does not include."""

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, InputError
from convertkit.maths import alpha_to_logit, quaternions
from convertkit.maths.harmonics import C0
from convertkit.model.cloud import Affine
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.ssproj.project import Layer

_FROM_ENGINE = np.diag([-1.0, -1.0, 1.0, 1.0])
"""The editor turns every PLY by half a turn about z, and a layer's rotation includes that."""
_GREY = np.array([0.299, 0.587, 0.114])
_NARROWEST_LEVELS = 1e-9


def as_shown(cloud: GaussianCloud, layer: Layer) -> GaussianCloud:
    """The layer as the editor shows it, in the axes of a PLY. An untouched one is not changed."""
    matrix = _FROM_ENGINE @ _to_engine(layer)
    if not np.array_equal(matrix, np.eye(4)):
        cloud = Affine.of(matrix).apply(cloud)
    if layer.transparency != 1:
        cloud = cloud.replace(opacity_logits=alpha_to_logit(cloud.alphas * layer.transparency))
    return _graded(cloud, layer)


def _to_engine(layer: Layer) -> NDArray[np.float64]:
    if np.abs(layer.rotation).max() < 1e-6 or np.abs(layer.scale).min() < 1e-12:
        raise InputError("its rotation or one of its scales is zero")
    # The editor's half turn has a w of 6e-17, which would put noise into every splat.
    rotation = quaternions.to_matrices(np.roll(np.array(layer.rotation, np.float64), 1)).round(14)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation * layer.scale, layer.position
    return matrix


def _graded(cloud: GaussianCloud, layer: Layer) -> GaussianCloud:
    """The colour settings make an affine map of RGB, so they act on each harmonic alike."""
    if abs(levels := layer.white_point - layer.black_point) < _NARROWEST_LEVELS:
        raise InputError("its white point is the same as its black point")
    gains = np.multiply(layer.tint_clr[:3], [1 + layer.temperature, 1, 1 - layer.temperature])
    saturating = layer.saturation * np.eye(3) + (1 - layer.saturation) * _GREY
    mixing, offset = saturating * gains / levels, layer.brightness - layer.black_point
    if np.array_equal(mixing, np.eye(3)) and not offset:
        return cloud
    shift = (0.5 * mixing.sum(1) + offset - 0.5) / C0
    dc, rest = allocate(cloud.sh_dc.shape), allocate(cloud.sh_rest.shape)

    def grade(rows: slice) -> None:
        with np.errstate(all="ignore"):
            dc[rows] = cloud.sh_dc[rows] @ mixing.T + shift
            rest[rows] = mixing @ cloud.sh_rest[rows]

    map_blocks(grade, len(cloud))
    return cloud.replace(sh_dc=dc, sh_rest=rest)
