"""Reads the array. Each row is a 3×5 matrix, and then the nearest and farthest depth."""

import io
import warnings
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from convertkit import CameraSet, InputError, Report
from convertkit.codecs import camera_values as values
from convertkit.maths import Lens
from convertkit.model.cameras import PhotoFolder, capture_of
from convertkit.photos import photo_names
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder
from convertkit_plugins.llff import FILE_NAME

_COLUMNS = 17
_PLACES = ("images", "images_2", "images_4", "images_8")


def read(source: Source, context: Context) -> CameraSet:
    source = source.child(FILE_NAME) if source.is_folder else source
    matrices = _rows(source)[:, :15].reshape(-1, 3, 5)
    if len(bad := np.flatnonzero(~(np.abs(matrices) < values.LARGEST).all((1, 2)))):
        raise InputError(f"row {bad[0]} has a value that is not a finite number")
    down, right, backward, centers, intrinsics = matrices.transpose(2, 0, 1)
    axes = np.stack([right, down, -backward], -1)
    values.check_rotations(axes, [f"the pose in row {row}" for row in range(len(axes))])
    folder = photo_folder(source, context, places=_PLACES)
    cameras = capture_of(
        [_lens(row, *each) for row, each in enumerate(intrinsics.tolist())],
        context.report,
        axes=axes,
        centers=centers,
        names=_names(len(axes), folder, context.report),
    )
    context.report.add("info", "extras", "the near and far depth bounds are not carried over")
    return cameras.replace(folder=folder)


def _rows(source: Source) -> NDArray[np.float64]:
    """The header is read apart, so that a false shape is refused before it costs any memory."""
    head = io.BytesIO(source.head)
    try:
        with warnings.catch_warnings(action="ignore"):  # of headers that Python 2 wrote
            is_first = npy.read_magic(head) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, by_columns, dtype = read_header(head)
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise InputError(f"not a NumPy array file: {error!s:.200}") from error
    if len(shape) != 2 or shape[0] < 1 or shape[1] != _COLUMNS or dtype.kind != "f":
        raise InputError(f"should hold rows of {_COLUMNS} floats, not {dtype} of shape {shape}")
    data = source.read_exactly(head.tell(), shape[0] * _COLUMNS * dtype.itemsize, "the array")
    rows = np.frombuffer(data, dtype).reshape(shape, order="F" if by_columns else "C")
    return rows.astype(np.float64)


def _lens(row: int, height: float, width: float, focal: float) -> Lens:
    width = values.size(width, f"the width in row {row}")
    height = values.size(height, f"the height in row {row}")
    focal = values.positive(focal, f"the focal length in row {row}")
    terms = {"fx": focal, "fy": focal, "cx": width / 2, "cy": height / 2}
    return Lens("PINHOLE", width, height, terms)


def _names(count: int, folder: PhotoFolder | None, report: Report) -> list[str]:
    """The file has no names: its rows belong to the photos in the order of theirs."""
    if not (names := photo_names(folder) if folder else []):
        message = (
            "the file names no photos and there is no images/ beside it, so they were named "
            "000.png and so on; give --photo-dir DIR for their real names"
        )
        report.add("warning", "names", message)
        return [f"{index:0{max(3, len(str(count)))}}.png" for index in range(count)]
    if len(names) != count:
        raise InputError(
            f"has {count:,} poses for {len(names):,} photos, and only their order pairs them; "
            "move away the photos that were not registered"
        )
    return names
