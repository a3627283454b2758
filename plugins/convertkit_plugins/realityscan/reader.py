"""Reads either export. Neither records the photos' size, so that comes from the photos."""

from convertkit import CameraSet, InputError
from convertkit.codecs import camera_values as values
from convertkit.codecs.xml_text import first_names
from convertkit.model.cameras import PhotoFolder, capture_of, listed
from convertkit.photos import photo_sizes, with_extensions
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder
from convertkit_plugins.realityscan import files
from convertkit_plugins.realityscan.calibration import Calibration
from convertkit_plugins.realityscan.sidecars import read_sidecars
from convertkit_plugins.realityscan.table import read_table


def read(source: Source, context: Context) -> CameraSet:
    if not (photos := _calibrations(source, context)):
        raise InputError("holds no aligned photos; align them in RealityScan, and export again")
    folder = photo_folder(source, context)
    names = with_extensions([photo.name for photo in photos], folder, context, bare=True)
    sizes = _sizes(names, folder, context)
    kept = [(photos[i], names[i], size) for i, size in enumerate(sizes) if size]
    with values.located("a camera"):
        cameras = capture_of(
            [photo.lens(size) for photo, _, size in kept],
            context.report,
            axes=[photo.axes for photo, _, _ in kept],
            centers=[photo.center for photo, _, _ in kept],
            names=[name for _, name, _ in kept],
        )
    return cameras.replace(folder=folder)


def _calibrations(source: Source, context: Context) -> list[Calibration]:
    if not source.is_folder:
        if first_names(source) or source.basename.lower().endswith(".xmp"):
            return read_sidecars([source], context)
        return read_table(source, context)
    if not (tables := files.tables(source)):
        return read_sidecars(files.sidecars(source), context)
    if len(tables) > 1:
        names = listed([table.basename for table in tables])
        raise InputError(f"holds several exports, so name the one that you mean: {names}")
    return read_table(tables[0], context)


def _sizes(
    names: list[str], folder: PhotoFolder | None, context: Context
) -> list[tuple[int, int] | None]:
    if given := context.options["size"]:
        return [given] * len(names)
    if not any(sizes := photo_sizes(folder, names) if folder else []):
        raise InputError(
            f"does not record the size of its photos, and no single photo {names[0]!r:.100} "
            "is beside it or in images/; give --photo-dir DIR or --realityscan-size WxH"
        )
    missing = [name for name, size in zip(names, sizes, strict=True) if not size]
    message = f"images whose photos are missing, ambiguous or unreadable: {listed(missing)}"
    context.report.add("dropped", "images", message, len(missing))
    return sizes
