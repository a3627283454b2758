"""Moves a cloud, with its covariances and view-dependent colour."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import harmonics, quaternions
from convertkit.maths.similarity import Similarity
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.model.cloud.trainer_columns import transformed_columns
from convertkit.model.space import FAR_FROM_ORIGIN as FAR_FROM_ORIGIN
from convertkit.report import Report
from convertkit.runtime import allocate, map_blocks, packed

_NORMALS = ("nx", "ny", "nz")


def transform_cloud(cloud: GaussianCloud, similarity: Similarity) -> GaussianCloud:
    """The cloud after `similarity`. Sign flips are exact, and what does not change is shared."""
    matrix, scale, shift = similarity.orthogonal, similarity.scale, similarity.translation
    changes: dict[str, Any] = {}
    if cloud.space.seen_from:
        changes["space"] = cloud.space.seen_after(similarity)
    if any(cloud.origin):
        shift = similarity.apply(cloud.origin)
        if np.abs(shift - cloud.origin).max() <= 1e-14 * np.abs(shift).max():
            shift = np.array(cloud.origin)  # A turn about the origin must not add noise to it.
        far = np.abs(shift).max() > FAR_FROM_ORIGIN
        changes["origin"], shift = (tuple(shift), np.zeros(3)) if far else ((0, 0, 0), shift)
    linear = _times(scale * matrix.T, np.float64)
    changes["positions"] = _by_blocks(
        cloud.positions, (lambda block: linear(block) + shift) if shift.any() else linear
    )
    if scale != 1:
        growth = np.float64(math.log(scale))
        changes["log_scales"] = _by_blocks(cloud.log_scales, lambda block: block + growth)
    if not np.array_equal(matrix, np.eye(3)):
        changes["rotations"] = _by_blocks(cloud.rotations, _times(quaternion_map(similarity)))
        if cloud.sh_degree:
            mixing = harmonics.rotation_matrix(matrix, cloud.sh_degree)
            changes["sh_rest"] = _by_blocks(cloud.sh_rest, _times(mixing))
        if all(name in cloud.extras for name in _NORMALS):
            normals = np.stack([cloud.extras[name] for name in _NORMALS], 1)
            turned = _by_blocks(normals, _times(matrix.T))
            changes["extras"] = {**cloud.extras, **dict(zip(_NORMALS, turned.T, strict=True))}
    if extras := changes.get("extras", cloud.extras):
        changes["extras"] = transformed_columns(extras, similarity, quaternion_map(similarity))
    return cloud.replace(**changes)


def report_rounding(moved: GaussianCloud, similarity: Similarity, report: Report) -> None:
    """Report a move to so far from the origin that float32 steps are a tenth of a splat's size."""
    if len(moved) and (reach := np.abs(similarity.translation).max()) > FAR_FROM_ORIGIN:
        sample = moved[:: len(moved) // 1000 + 1]
        step = np.spacing(np.float32(min(reach, np.nanmedian(np.abs(sample.positions).max(1)))))
        if step > np.nanmedian(sample.scales.max(1)) / 10:
            message = f"positions rounded to steps of {step:.2g}, all that float32 has this far out"
            report.add("changed", "positions", message)


def quaternion_map(similarity: Similarity) -> NDArray[np.float64]:
    """(4, 4) such that `q @ map` is the splat's new rotation."""
    # A Gaussian is symmetric about its centre, so the mirror M acts on it as the rotation −M.
    rotation = -similarity.orthogonal if similarity.mirrors else similarity.orthogonal
    if _is_diagonal(rotation):
        # Turning the local axes along with the world leaves only signs to change.
        return np.diag([1, *np.diag(rotation)])
    return quaternions.multiply(quaternions.from_matrices(rotation), np.eye(4))


def _is_diagonal(matrix: NDArray[np.float64]) -> bool:
    return np.array_equal(matrix, np.diag(np.diag(matrix)))


def _times(matrix: NDArray[np.float64], dtype: type = np.float32) -> Callable[[Floats], Any]:
    """The function `block @ matrix` on the last axis."""
    if _is_diagonal(matrix):
        # Elementwise, a NaN or infinity does not spread to its neighbours.
        factors: NDArray[Any] = np.diag(matrix).astype(dtype)
        return lambda block: block * factors
    cast: NDArray[Any] = np.ascontiguousarray(matrix, dtype)
    return lambda block: (block.reshape(-1, len(cast)) @ cast).reshape(block.shape)


def _by_blocks(array: Floats, change: Callable[[Floats], Any]) -> Floats:
    result = allocate(array.shape)

    def work(rows: slice) -> None:
        result[rows] = change(packed(array[rows]))

    map_blocks(work, len(array))
    return result
