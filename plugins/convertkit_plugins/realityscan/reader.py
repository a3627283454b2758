"""Reads either export. Neither records the photos' size, so that comes from the photos."""

import posixpath

from convertkit import CameraSet, InputError
from convertkit.codecs import camera_values as values
from convertkit.model.cameras import PhotoFolder, capture_of, listed
from convertkit.photos import photo_files, photo_sizes, with_extensions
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
    names = _with_found_suffixes([photo.name for photo in photos], folder)
    sizes = _sizes(names, folder, context)
    kept = [(photos[i], names[i], size) for i, size in enumerate(sizes) if size]
    names = with_extensions([name for _, name, _ in kept], source, context)
    with values.located("a camera"):
        cameras = capture_of(
            [photo.lens(size) for photo, _, size in kept],
            context.report,
            axes=[photo.axes for photo, _, _ in kept],
            centers=[photo.center for photo, _, _ in kept],
            names=names,
        )
    return cameras.replace(folder=folder)


def _calibrations(source: Source, context: Context) -> list[Calibration]:
    if not source.is_folder:
        if source.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            return read_sidecars([source], context)
        return read_table(source, context)
    if not (tables := files.tables(source)):
        return read_sidecars(files.sidecars(source), context)
    if len(tables) > 1:
        names = listed([table.basename for table in tables])
        raise InputError(f"holds several exports, so name the one that you mean: {names}")
    return read_table(tables[0], context)


def _with_found_suffixes(names: list[str], folder: PhotoFolder | None) -> list[str]:
    """An XMP file's name lacks its photo's suffix, which only the photo itself can tell."""
    found = photo_files(folder, names) if folder else [None] * len(names)
    return [
        posixpath.join(posixpath.dirname(name), file.basename) if file else name
        for name, file in zip(names, found, strict=True)
    ]


def _sizes(
    names: list[str], folder: PhotoFolder | None, context: Context
) -> list[tuple[int, int] | None]:
    if given := context.options["size"]:
        return [given] * len(names)
    if not any(sizes := photo_sizes(folder, names) if folder else []):
        raise InputError(
            f"does not record the size of its photos, and {names[0]!r:.100} is not beside it or in "
            "images/; give --photo-dir DIR or --realityscan-size WxH"
        )
    missing = [name for name, size in zip(names, sizes, strict=True) if not size]
    message = f"images whose photos are missing or cannot be opened: {listed(missing)}"
    context.report.add("dropped", "images", message, len(missing))
    return sizes
