"""Saves photos, masks and depth maps in the forms that trainers read."""

from pathlib import Path
from typing import Any

import numpy as np

from convertkit.model.cameras.pictures import Picture, Pixels
from convertkit.photos import exif
from convertkit.photos.decoding import DEPTH_UNIT, opened
from convertkit.report import Report

# Full-resolution colour, since a trainer would learn the blur of subsampled colour as well.
_JPEG: dict[str, Any] = {"quality": 95, "subsampling": 0}
_PNG = {"compress_level": 2}
_DEEPEST = 2**16 - 1


def metadata_of(photo: Picture, *, keep: bool) -> dict[str, Any]:
    """Pillow's settings for the colour profile and the tags that a copy of the file would keep."""
    if photo.origin is None:
        return {}
    with opened(photo.origin) as image:
        kept = {"icc_profile": image.info.get("icc_profile") if "RGB" in image.mode else None}
        tags = exif.exif_of_tiff(image) if image.format == "TIFF" else image.info.get("exif")
        if tags:
            tags = exif.HEADER + tags.removeprefix(exif.HEADER)
            kept["exif"] = exif.upright_exif(tags) if keep else exif.cleaned_exif(tags)
        if keep and (xmp := image.info.get("xmp")):
            kept["xmp"] = exif.upright_xmp(xmp)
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
