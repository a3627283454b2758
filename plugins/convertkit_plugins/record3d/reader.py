"""Reads the metadata of a recording, in ARKit's world: metres, with Y up."""

from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from convertkit import CameraSet, InputError
from convertkit.codecs import camera_values as values
from convertkit.codecs.camera_values import Number, Positive, Side
from convertkit.codecs.typed_json import checked
from convertkit.maths import Lens, quaternions
from convertkit.model import Space
from convertkit.model.cameras import capture_of
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder
from convertkit_plugins.record3d import METADATA
from convertkit_plugins.record3d.depths import depth_of


class _Metadata(msgspec.Struct):
    w: Side
    h: Side
    K: Annotated[list[Number], msgspec.Meta(min_length=9, max_length=9)]
    """The 3×3 matrix of intrinsics, by columns."""
    poses: list[Annotated[list[Number], msgspec.Meta(min_length=7, max_length=7)]] = []
    """From camera to world: a quaternion x, y, z, w, and a position."""
    per_frame: list[tuple[Positive, Positive, Number, Number]] = msgspec.field(
        default_factory=list, name="perFrameIntrinsicCoeffs"
    )
    """fx, fy, cx and cy of each frame, which change as the lens focuses."""
    dw: Side | None = None
    dh: Side | None = None


def read(source: Source, context: Context) -> CameraSet:
    if source.is_folder:
        found = [file for file in map(source.child, METADATA) if file.exists()]
        if not found:
            raise InputError(f"the folder has no {METADATA[0]}")
        source = found[0]
    metadata = checked(source.json(context.limits), _Metadata)
    poses = np.reshape(metadata.poses, (-1, 7))
    if not len(poses) or (len(poses) > 1 and (poses == poses[0]).all()):
        raise InputError("has no camera motion; record with the rear LiDAR camera, not FaceID's")
    for index in np.flatnonzero(np.abs(np.linalg.norm(poses[:, :4], axis=1) - 1) > 1e-2):
        raise InputError(f"poses[{index}] does not start with a quaternion of unit length")
    cameras = capture_of(
        _lenses(metadata),
        context.report,
        axes=quaternions.to_matrices(poses[:, [3, 0, 1, 2]]) * values.FROM_OPENGL,
        centers=poses[:, 4:],
        names=[f"{index}.jpg" for index in range(len(poses))],
    )
    size = (metadata.dw, metadata.dh) if metadata.dw and metadata.dh else None
    depths = partial(depth_of, source.parent, size, metadata.w / metadata.h)
    return cameras.replace(
        folder=photo_folder(source, context, places=("rgb", "rgbd"), depth_of=depths),
        space=Space(up="y", meters_per_unit=1),
    )


def _lenses(metadata: _Metadata) -> list[Lens]:
    count, matrix = len(metadata.poses), metadata.K
    if len(metadata.per_frame) not in (0, count):
        raise InputError(
            f"has {count:,} poses, but {len(metadata.per_frame):,} perFrameIntrinsicCoeffs"
        )
    focals = values.positive(matrix[0], "K[0]"), values.positive(matrix[4], "K[4]")
    if matrix[2] or matrix[5]:
        raise InputError("K should list its matrix by columns, so K[2] and K[5] should be 0")
    return [
        Lens("PINHOLE", metadata.w, metadata.h, {"fx": fx, "fy": fy, "cx": cx, "cy": cy})
        for fx, fy, cx, cy in metadata.per_frame or [(*focals, matrix[6], matrix[7])] * count
    ]
