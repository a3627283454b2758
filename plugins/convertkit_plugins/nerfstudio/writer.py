"""Writes transforms.json in the world that it was given, and the points as a PLY beside it."""

import json
import os
import posixpath
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from convertkit import CameraSet, InputError, Report, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.model.cameras import Images, focus, listed
from convertkit.photos import photo_files, write_photos
from convertkit.plugin import Context, Sink
from convertkit.plugin.photos import FOLDER
from convertkit_plugins.nerfstudio import FILE_NAMES
from convertkit_plugins.nerfstudio.document import Document, load
from convertkit_plugins.nerfstudio.lens_keys import keys_by_camera, top_level

# As instant-ngp's own converter leaves a scene: the cameras 4 units out, in units of 0.33.
_INSTANT_NGP_DISTANCE = 4 * 0.33


def write(cameras: CameraSet, sink: Sink, context: Context) -> None:
    images, report, dialect = cameras.images, context.report, context.options["dialect"]
    if not len(images):
        raise UnsupportedError(
            "there are no posed images to write; convert the cameras, "
            "and give these splats or points with --seed-points"
        )
    if message := values.names_not_in_utf8(images.names):
        raise UnsupportedError(f"{message}; JSON cannot hold them, so {values.RENAME}")
    if sink.is_folder or re.fullmatch(r"[\w -]+", sink.basename):
        sink = sink.child(FILE_NAMES[0], index=True)
    intrinsics = keys_by_camera(cameras, dialect, report)
    top = top_level(list(intrinsics.values()), report)
    top["applied_transform"] = np.eye(4)[:3].tolist()
    if dialect == "instant-ngp":
        top |= _unit_cube(images)
    stem = "" if sink.basename == FILE_NAMES[0] else sink.basename.rsplit(".", 1)[0] + "_"
    points_name, old = f"{stem}sparse_pc.ply", _old_document(sink, context)
    # Points under any other name are the user's own file, which the old output only referred to.
    owns_points = old and posixpath.normpath(old.ply_file_path or "") == points_name
    sink.replaces(lambda _old: [points_name] if owns_points else [])
    if len(cameras.points):
        top["ply_file_path"] = points_name
        points = CameraSet(points=cameras.points, space=cameras.space)
        context.write(points, sink.sibling(top["ply_file_path"]), "point-ply")
    paths = [f"{FOLDER}/{name}" for name in images.names]
    if context.options["photos"] == "none" and cameras.folder:
        paths, images = _left_in_place(cameras, paths, sink, report)
    frames = _frames(images, paths)
    if "fl_x" not in top:
        for frame, key in zip(frames, images.camera_ids.tolist(), strict=True):
            frame |= intrinsics[key]
    # One frame a line is easy to read and to edit, and takes a third of an indented file's size.
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in top.items()]
    rows = ",\n".join(f"    {json.dumps(frame)}" for frame in frames)
    sink.write("\n".join(["{", *lines, '  "frames": [', rows, "  ]", "}", ""]).encode())
    write_photos(cameras, sink.sibling, context, old_names=_names_in(old), index=sink.basename)


def _old_document(sink: Sink, context: Context) -> Document | None:
    with suppress(InputError):
        return load(sink.old(), context)[0] if sink.exists() else None
    return None


def _names_in(document: Document | None) -> list[str]:
    """Those of the photos that lie in the document's own images/."""
    paths = (posixpath.normpath(frame.file_path) for frame in (document.frames if document else ()))
    return [path.removeprefix(f"{FOLDER}/") for path in paths if path.startswith(f"{FOLDER}/")]


def _unit_cube(images: Images) -> dict[str, Any]:
    """The keys by which instant-ngp puts the subject in its unit cube. The poses need not move."""
    center, distance = focus(images)
    scale, up = _INSTANT_NGP_DISTANCE / distance, -images.axes[:, :, 1].mean(0)
    keys = {"aabb_scale": 32, "scale": scale, "offset": (0.5 - scale * center).tolist()}
    return keys | ({"up": (up / length).tolist()} if (length := np.linalg.norm(up)) > 0.1 else {})


def _left_in_place(
    cameras: CameraSet, usual: list[str], sink: Sink, report: Report
) -> tuple[list[str], Images]:
    """The paths of the photos, and the images with those of masks and depths, from the output."""
    images, folder = cameras.images, cameras.folder
    assert folder

    def from_output(location: str) -> str:
        if "://" in location + sink.name:
            return location
        real, start = os.path.realpath(location), PurePath(os.path.realpath(sink.name)).parent
        on_one_drive = PurePath(real).drive == start.drive
        return PurePath(os.path.relpath(real, start) if on_one_drive else real).as_posix()

    def rebased(paths: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return paths and tuple(from_output(os.path.join(folder.root.name, p)) for p in paths)  # noqa: PTH118

    files = photo_files(folder, images.names)
    missing = [name for name, file in zip(images.names, files, strict=True) if not file]
    report.add("warning", "photos", f"photos that were not found: {listed(missing)}", len(missing))
    paths = [from_output(file.name) if file else usual[i] for i, file in enumerate(files)]
    return paths, replace(images, masks=rebased(images.masks), depths=rebased(images.depths))


def _frames(images: Images, paths: list[str]) -> list[dict[str, Any]]:
    matrices = np.tile(np.eye(4), (len(images), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = images.axes * values.FROM_OPENGL, images.centers
    columns = {
        "file_path": paths,
        "transform_matrix": (matrices + 0.0).tolist(),
        "colmap_im_id": None if images.ids is None else images.ids.tolist(),
        "mask_path": images.masks,
        "depth_file_path": images.depths,
    }
    present = {key: column for key, column in columns.items() if column is not None}
    return [dict(zip(present, row, strict=True)) for row in zip(*present.values(), strict=True)]
