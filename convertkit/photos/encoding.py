"""Saves photos, masks and depth maps in the forms that trainers read."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from convertkit.model.cameras.pictures import Picture, Pixels
from convertkit.photos.decoding import DEPTH_UNIT, ORIENTATION_TAG, opened
from convertkit.report import Report

# Full-resolution colour, since a trainer would learn the blur of subsampled colour as well.
_JPEG: dict[str, Any] = {"quality": 95, "subsampling": 0}
_PNG = {"compress_level": 2}
_DEEPEST = 2**16 - 1


def _upright_exif(exif: bytes) -> bytes:
    """With the orientation set to 1 in place, which leaves the offsets of maker notes valid."""
    order = "<" if exif[6:8] == b"II" else ">"
    entry = struct.pack(f"{order}HHI", ORIENTATION_TAG, 3, 1)  # one unsigned 16-bit value
    if (start := exif.find(entry)) < 0:
        return exif[:6] + bytes(len(exif) - 6)  # A tag of another type: all the data is blanked.
    start += len(entry)
    return exif[:start] + struct.pack(f"{order}H", 1) + exif[start + 2 :]


def untagged_jpeg(photo: Picture) -> bytes:
    """The photo's own file with its EXIF orientation reset, and its pixels untouched."""
    assert photo.origin
    with opened(photo.origin) as image:
        exif = image.info["exif"]
    return photo.origin.read().replace(exif, _upright_exif(exif), 1)


def metadata_of(photo: Picture) -> dict[str, Any]:
    """The colour profile, and the EXIF data, from which some trainers take the exposure."""
    if photo.origin is None:
        return {}
    with opened(photo.origin) as image:
        kept = {"icc_profile": image.info.get("icc_profile") if "RGB" in image.mode else None}
        if photo.is_jpeg and (exif := image.info.get("exif")):
            tagged = ORIENTATION_TAG in image.getexif()
            kept["exif"] = _upright_exif(exif) if tagged else exif
        return kept


def save_photo(pixels: Pixels, path: Path, metadata: dict[str, Any]) -> None:
    from PIL import Image

    settings = _JPEG if path.suffix.lower() in (".jpg", ".jpeg") else _PNG
    Image.fromarray(pixels).save(path, **settings, **metadata)


def save_depths(depths: Pixels, path: Path, report: Report) -> None:
    counts = np.rint(np.nan_to_num(depths / DEPTH_UNIT, posinf=0))
    too_far = counts > _DEEPEST
    message = f"depths beyond {_DEEPEST * DEPTH_UNIT:g} scene units, which became unknown"
    report.add("clamped", "depths", message, int(np.count_nonzero(too_far)))
    save_photo(np.where(too_far | (counts < 0), 0, counts).astype(np.uint16), path, {})


def reduced(pixels: Pixels, factor: int) -> Pixels:
    """A picture `factor` times smaller, without the rows and columns that do not fill a block.

    Dividing the camera's intrinsics by `factor`, as trainers do, is then exact.
    """
    from PIL import Image

    height, width = (max(factor, side - side % factor) for side in pixels.shape[:2])
    if pixels.ndim == 2:
        middle = min(factor // 2, *np.subtract(pixels.shape, 1))
        return pixels[middle:height:factor, middle:width:factor]
    return np.asarray(Image.fromarray(pixels[:height, :width]).reduce(factor))
