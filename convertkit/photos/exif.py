"""What a written photo keeps of its EXIF and XMP data."""

from __future__ import annotations

import re
import struct
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

HEADER = b"Exif\0\0"
ORIENTATION = 0x0112

_CAMERA_SETTINGS, _GPS = 0x8769, 0x8825
# Solvers start from the focal length and tell cameras apart by model. Some trainers use exposure.
_USEFUL = ("Make", "Model")
_USEFUL_SETTINGS = (
    *("ExposureTime", "FNumber", "ISOSpeedRatings", "ExposureBiasValue", "WhiteBalance"),
    *("ShutterSpeedValue", "ApertureValue", "ColorSpace", "LensMake", "LensModel"),
    *("FocalLength", "FocalLengthIn35mmFilm", "ExifImageWidth", "ExifImageHeight"),
    *("FocalPlaneXResolution", "FocalPlaneYResolution", "FocalPlaneResolutionUnit"),
)
_DESCRIPTIVE = (*_USEFUL, "ImageDescription", "Software", "DateTime", "Artist", "Copyright")
_LONGEST_JPEG_SEGMENT = 65_533


def cleaned_exif(exif: bytes) -> bytes:
    """New EXIF data with only the camera's model, lens and exposure; empty if there is none."""
    from PIL import Image

    old, new = Image.Exif(), Image.Exif()
    try:
        old.load(exif)
        new.update(_picked(dict(old), _USEFUL))
        if settings := _picked(old.get_ifd(_CAMERA_SETTINGS), _USEFUL_SETTINGS):
            new[_CAMERA_SETTINGS] = settings
        if ORIENTATION in old:
            new[ORIENTATION] = 1
        cleaned = new.tobytes() if len(new) else b""
    except (
        Exception
    ):  # Pillow fails in many ways on damaged tags, and the photo needs none of them.
        return b""
    return cleaned if len(cleaned) <= _LONGEST_JPEG_SEGMENT else b""


def exif_of_tiff(image: Image.Image) -> bytes:
    """A TIFF file mixes these tags with the layout of its pixels, which fits no other file."""
    from PIL import Image

    old, new = image.getexif(), Image.Exif()
    new.update(_picked(dict(old), _DESCRIPTIVE))
    new.update({tag: old.get_ifd(tag) for tag in (_CAMERA_SETTINGS, _GPS) if tag in old})
    return new.tobytes() if len(new) else b""


def _picked(tags: dict[int, object], names: tuple[str, ...]) -> dict[int, object]:
    from PIL.ExifTags import Base

    return {Base[name].value: tags[Base[name]] for name in names if Base[name] in tags}


def upright_exif(exif: bytes) -> bytes:
    """With the orientation set to 1 in place, which leaves the offsets of maker notes valid."""
    order = "<" if exif[6:8] == b"II" else ">"
    for kind, code in ((3, "H"), (4, "I")):  # The standard asks for 16 bits; some writers use 32.
        entry = struct.pack(f"{order}HHI", ORIENTATION, kind, 1)
        if (start := exif.find(entry)) >= 0:
            one, start = struct.pack(order + code, 1), start + len(entry)
            return exif[:start] + one + exif[start + len(one) :]
    return exif


def upright_xmp(xmp: bytes) -> bytes:
    return re.sub(rb"""(tiff:Orientation(?:=["']|>))[2-8]""", rb"\g<1>1", xmp)
