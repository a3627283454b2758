"""Reads transforms.json and its points into the world that the capture was solved in."""

import posixpath
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CameraSet, InputError, Report
from convertkit.codecs import camera_values as values
from convertkit.model.cameras import Points, Shot, capture_of, map_shots
from convertkit.photos import with_extensions
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import FOLDER, beside, photo_folder
from convertkit.runtime import allocate, map_blocks
from convertkit_plugins.nerfstudio.document import Document, Frame, json_file, load
from convertkit_plugins.nerfstudio.intrinsics import FrameKeys, frame_lens, overruled_keys

# Early nerfstudio applied this without recording it, and still assumes it beside a colmap folder.
_UNRECORDED_TRANSFORM = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0]]
# Settings and scores of the programs that write these dialects, which say nothing of the capture.
_HINTS = {"aabb_scale", "scale", "offset", "up", "sharpness", "rotation", "orientation_override"}


def read(source: Source, context: Context) -> CameraSet:
    source, report = json_file(source), context.report
    document, unread = load(source, context)
    frames, folder = document.frames, photo_folder(source, context)
    is_synthetic = document.camera_angle_x is not None and document.w is None
    paths = _paths(frames, "file_path")
    names = [path.removeprefix(f"{FOLDER}/") for path in paths]
    names = with_extensions(names, folder, context, ".png" if is_synthetic else "")
    lenses = [
        frame_lens(_keys(document, index, report), name, folder, context)
        for index, name in enumerate(names)
    ]
    back = _back_to_the_solved_world(document, source, context)
    wheres = [f"frames[{index}].transform_matrix" for index in range(len(frames))]
    matrices = [values.matrix(each.transform_matrix, wheres[i], 4) for i, each in enumerate(frames)]
    poses = back[:, :3] @ np.reshape(matrices, (-1, 3, 4))
    values.check_rotations(poses[:, :, :3], wheres)
    cameras = capture_of(
        lenses,
        report,
        axes=poses[:, :, :3] * values.FROM_OPENGL,
        centers=poses[:, :, 3] + back[:, 3],
        names=names,
        ids=_image_ids(frames),
        masks=_companions(frames, "mask_path", report),
        depths=_companions(frames, "depth_file_path", report),
    )
    message = (
        f"photos lie outside {FOLDER}/, where a converted file looks for them; "
        "move their folders there, or add --photos copy"
    )
    report.add("warning", "names", message, sum(not p.startswith(f"{FOLDER}/") for p in paths))
    _report_unread(unread, report)
    cameras = cameras.replace(points=_points(document, back, source, context), folder=folder)
    scale = float(np.linalg.norm(back[0, :3]))
    return cameras if np.isclose(scale, 1) else map_shots(cameras, partial(Shot.scaled, by=scale))


def _report_unread(unread: set[str], report: Report) -> None:
    if lost := sorted(unread - _HINTS):
        report.add("dropped", "extras", f"the keys {', '.join(lost):.200}")
    if hints := sorted(unread & _HINTS):
        report.add("info", "extras", f"the keys {', '.join(hints)} are not carried over")


def _keys(document: Document, index: int, report: Report) -> FrameKeys:
    frame = document.frames[index]
    if overruled := overruled_keys(document, frame):
        message = "frames whose own intrinsics the top level overrules, as it does in nerfstudio"
        report.add("warning", "intrinsics", message, 1)
    own = {key: value for key, value in frame.given().items() if key not in overruled}
    return FrameKeys(document.given(), own, f"frames[{index}]")


def _paths(frames: list[Frame], key: str) -> list[str]:
    return [
        posixpath.normpath(values.path(getattr(frame, key), f"frames[{index}].{key}"))
        for index, frame in enumerate(frames)
    ]


def _companions(frames: list[Frame], key: str, report: Report) -> tuple[str, ...] | None:
    count = sum(getattr(frame, key) is not None for frame in frames)
    if count and count == len(frames):
        return tuple(_paths(frames, key))
    report.add("dropped", "masks", f"{key}, which only some frames have", count)
    return None


def _image_ids(frames: list[Frame]) -> list[Any] | None:
    """COLMAP's ids, if every frame has one of its own."""
    ids = [frame.colmap_im_id for frame in frames]
    usable = all(type(each) is int and 0 <= each < 2**32 - 1 for each in ids)
    return ids if usable and len(set(ids)) == len(ids) else None


def _back_to_the_solved_world(
    document: Document, source: Source, context: Context
) -> NDArray[np.float64]:
    """(3, 4): the inverse of what was applied to the poses and points before they were saved."""
    applied = document.applied_transform
    if applied is None and beside(source, "colmap/sparse/0"):
        applied = _UNRECORDED_TRANSFORM
        message = "there is no applied_transform, so early nerfstudio's (y, x, −z) is undone"
        context.report.add("info", "positions", message)
    matrix = np.eye(4)
    if applied is not None:
        matrix[:3] = values.matrix(applied, "applied_transform", 4)
    matrix[:3] *= document.applied_scale
    stretches = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if stretches[2] > stretches[0] * 1e-9:
        back = np.linalg.inv(matrix)[:3]
        if np.abs(back).max() < values.LARGEST:
            return np.asarray(back, np.float64)
    raise InputError("applied_transform flattens the scene, so it cannot be undone")


def _points(
    document: Document, back: NDArray[np.float64], source: Source, context: Context
) -> Points:
    if not document.ply_file_path:
        return Points()
    path = values.path(document.ply_file_path, "ply_file_path")
    if (file := beside(source, path)) is None:
        message = f"the sparse points: ply_file_path is {path!r}, which is not in the file's folder"
        context.report.add("dropped", "points", message)
        return Points()
    cloud = context.read(file, "point-ply")
    assert isinstance(cloud, CameraSet)
    positions = allocate(cloud.points.positions.shape, np.float64)

    def move(rows: slice) -> None:
        positions[rows] = cloud.points.positions[rows] @ back[:, :3].T + back[:, 3]

    map_blocks(move, len(positions))
    return replace(cloud.points, positions=positions)
