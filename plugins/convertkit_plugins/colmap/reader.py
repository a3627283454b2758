"""Reads a sparse model."""

from contextlib import suppress
from typing import Any

from convertkit import CameraSet, InputError, Report
from convertkit.codecs import camera_values as values
from convertkit.model.cameras import describe_cameras
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder
from convertkit_plugins.colmap import binary_tables, calibration, consistency, text_tables
from convertkit_plugins.colmap.files import ModelFiles, find_model
from convertkit_plugins.colmap.records import record_count
from convertkit_plugins.colmap.screening import SMALLEST_RECORD


def inspect(source: Source, context: Context) -> dict[str, Any]:
    files = find_model(source)
    facts = read(source, context).describe() if files.is_text else _binary_facts(files)
    facts["encoding"] = "text" if files.is_text else "binary"
    if larger := _larger_models(files, facts["images"]):
        facts["larger_models"] = [f"{place} ({count:,} images)" for place, count in larger.items()]
    return facts


def _larger_models(files: ModelFiles, images: int) -> dict[str, int]:
    """By their folders, the numbers of images in the models that have more than this one."""
    counts = {}
    for other in files.other_models():
        with suppress(InputError):  # A damaged model that is not read does no harm.
            counts[other.place[:-1]] = (
                text_tables.image_count(other["images"])
                if other.is_text
                else record_count(other["images"], binary_tables.SMALLEST_IMAGE)
            )
    return {place: count for place, count in counts.items() if count > images}


def _binary_facts(files: ModelFiles) -> dict[str, Any]:
    images = record_count(files["images"], binary_tables.SMALLEST_IMAGE)
    return {
        "count": images,
        "images": images,
        "cameras": record_count(files["cameras"], SMALLEST_RECORD["cameras"]),
        "points": record_count(files["points3D"], binary_tables.SMALLEST_POINT),
        **describe_cameras(calibration.read_cameras(files, Report()).values()),
    }


def read(source: Source, context: Context) -> CameraSet:
    files = find_model(source)
    tables = text_tables if files.is_text else binary_tables
    cameras = calibration.read_cameras(files, context.report)
    images = tables.read_images(files["images"], context)
    consistency.check_images(images.images, list(cameras), files["images"])
    points = tables.read_points(files["points3D"], context)
    consistency.check_ids(points.points.ids, "point", files["points3D"])
    for place, count in _larger_models(files, len(images.images)).items():
        message = (
            f"{files.place[:-1]} was read, as trainers do, but {place} is a larger model, with "
            f"{count:,} images against {len(images.images):,}; name that folder to read it"
        )
        context.report.add("warning", "images", message)
    if legacy := values.names_not_in_utf8(images.images.names):
        context.report.add("warning", "encoding", legacy)
    model = CameraSet(
        cameras=cameras,
        images=images.images,
        points=points.points,
        tracks=consistency.matched_tracks(images, points, context.report),
        folder=photo_folder(files.workspace, context),
    )
    return _with_rigs(model, files, context)


def _with_rigs(model: CameraSet, files: ModelFiles, context: Context) -> CameraSet:
    present = [files[stem].exists() for stem in ("rigs", "frames")]
    if not any(present):
        return model
    if all(present) and (found := calibration.read_rigs(files, context.report)):
        with_rigs = model.replace(rigs=found[0], frames=found[1])
        if not any(found) or consistency.rigs_agree(with_rigs):
            return with_rigs
    # COLMAP always writes these files in agreement with the images. If they disagree, a program
    # that knows nothing of rigs has rewritten the images since.
    message = (
        f"rigs{files.suffix} and frames{files.suffix}, which are stale: "
        f"they do not agree with images{files.suffix}, whose poses were used"
    )
    context.report.add("dropped", "rigs", message)
    return model
