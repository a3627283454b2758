"""Writes a sparse model into a workspace, with its photos if they are attached."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from convertkit import CameraSet, Report, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.model.cameras import Images, fit_lenses, opencv, pinhole, without
from convertkit.photos import write_photos
from convertkit.plugin import Context, Sink
from convertkit_plugins.colmap import binary_tables, calibration, text_tables
from convertkit_plugins.colmap.consistency import rigs_agree
from convertkit_plugins.colmap.replacing import replace_old_model
from convertkit_plugins.colmap.tables import ImageTable, PointTable

_MODELS = {"opencv": opencv, "pinhole": pinhole}
_WIDELY_READ = {"SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "OPENCV_FISHEYE"}


def write(cameras: CameraSet, sink: Sink, context: Context) -> None:
    report = context.report
    suffix, tables = (".txt", text_tables) if context.options["text"] else (".bin", binary_tables)
    cameras = _as_held(cameras, context)
    if context.options["text"]:
        _check_names_as_text(cameras.images, report)
    _warn_if_untrainable(cameras, report)
    if cameras.images.shots and re.search(r"(^|/)sparse(/0)?$", PurePath(sink.name).as_posix()):
        raise UnsupportedError("the photos go beside sparse/, so name the folder that holds it")
    folder = _model_folder(sink)
    small_files = calibration.encode(cameras, suffix)
    old_names = replace_old_model(cameras, sink, folder, suffix, context)
    for stem, data in small_files.items():
        folder.child(stem + suffix, index=stem == "cameras").write(data)
    with folder.child(f"images{suffix}").open() as file:
        tables.write_images(_image_table(cameras), file)
    with folder.child(f"points3D{suffix}").open() as file:
        tables.write_points(_point_table(cameras), file)
    write_photos(cameras, sink.child, context, old_names=old_names, index="sparse")


def _warn_if_untrainable(cameras: CameraSet, report: Report) -> None:
    """For a capture that was read from files. A trainer's preset gives its own, exact advice."""
    from_files = cameras.folder or cameras.images.shots
    if not (from_files and len(cameras.images)) or "trainer" in (n.subject for n in report.notes):
        return
    if unusual := {camera.model for camera in cameras.cameras.values()} - _WIDELY_READ:
        message = f"gsplat and the 3DGS trainer refuse {' and '.join(sorted(unusual))} cameras"
        report.add("warning", "lenses", f"{message}; add --undistort, or --for with your trainer")
    if not len(cameras.points):
        message = "there are no sparse points, without which gsplat and the 3DGS trainer stop"
        report.add("warning", "points", f"{message}; add --seed-points FILE or --random-points N")


def _model_folder(sink: Sink) -> Sink:
    """sparse/0 of the workspace, whichever of the three folders the user named."""
    parts = PurePath(sink.name).parts
    if parts[-2:] == ("sparse", "0"):
        return sink
    return sink.child("0" if parts[-1:] == ("sparse",) else "sparse/0")


def _as_held(cameras: CameraSet, context: Context) -> CameraSet:
    report = context.report
    if not len(cameras.images):
        message = "there are no posed images; to train, convert the cameras with --seed-points FILE"
        report.add("warning", "images", message)
    if (cameras.rigs or cameras.frames) and not rigs_agree(cameras):
        report.add("dropped", "rigs", "rigs and frames that do not agree with the images' poses")
        cameras = without(cameras, "rigs")
    if cut := _MODELS.get(model := context.options["model"]):
        lenses = {key: camera.lens for key, camera in cameras.cameras.items()}
        return cameras.replace(
            cameras=fit_lenses(lenses, cut, f"the {model.upper()} model", report)
        )
    return cameras


def _check_names_as_text(images: Images, report: Report) -> None:
    if message := values.names_not_in_utf8(images.names):
        raise UnsupportedError(f"{message}; write binary, or {values.RENAME}")
    for name in images.names:
        if not name or name != name.strip() or re.search(r"[\r\n]", name):
            raise UnsupportedError(f"COLMAP text cannot hold the name {name!r:.100}; write binary")
    message = "names with blanks, which COLMAP cuts short when it reads text; binary is safe"
    report.add("warning", "names", message, sum(len(name.split()) > 1 for name in images.names))


def _image_table(cameras: CameraSet) -> ImageTable:
    images, tracks = cameras.images, cameras.tracks
    if images.ids is None:
        images = replace(images, ids=np.arange(1, len(images) + 1, dtype=np.uint32))
    if tracks:
        return ImageTable(
            images, tracks.keypoint_starts, tracks.keypoints, tracks.keypoint_point_ids
        )
    starts = np.zeros(len(images) + 1, np.int64)
    return ImageTable(images, starts, np.empty((0, 2)), np.empty(0, np.uint64))


def _point_table(cameras: CameraSet) -> PointTable:
    points, tracks = cameras.points, cameras.tracks
    if points.ids is None:
        points = replace(points, ids=np.arange(1, len(points) + 1, dtype=np.uint64))
    if points.errors is None:
        points = replace(points, errors=np.broadcast_to(-1.0, len(points)))
    if tracks:
        return PointTable(points, tracks.sighting_starts, tracks.sightings)
    starts = np.broadcast_to(np.int64(0), len(points) + 1)
    return PointTable(points, starts, np.empty((0, 2), np.uint32))
