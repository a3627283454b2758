"""Pictures as PNG, JPEG, WebP and TIFF files."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from convertkit.plugin import Sink
from convertkit.rendering.options import PICTURE_QUALITY

__all__ = ["save", "type_by_name"]

TYPE_OF_SUFFIX = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".webp": "webp",
    ".tif": "tiff",
    ".tiff": "tiff",
}


def type_by_name(name: str) -> str:
    """One of "png", "jpeg", "webp" and "tiff"; the first, for a name that does not tell."""
    return TYPE_OF_SUFFIX.get(PurePosixPath(name).suffix.lower(), "png")


def save(
    picture: Image.Image,
    sink: Sink,
    file_type: str,
    quality: int = PICTURE_QUALITY,
    *,
    xmp: bytes | None = None,
    text: Mapping[str, str] | None = None,
) -> None:
    """At a `quality` of 100, WebP is lossless. Only a PNG keeps `text`."""
    chunks = PngInfo()
    for key, value in (text or {}).items():
        chunks.add_text(key, value)
    if xmp:
        chunks.add_itxt("XML:com.adobe.xmp", xmp)
    settings: dict[str, dict[str, Any]] = {
        # Rendered pictures gain little from a longer search, which takes several times as long.
        "png": {"compress_level": 3, "pnginfo": chunks},
        "jpeg": {"quality": quality, "subsampling": 0, "optimize": True, "xmp": xmp},
        "webp": ({"lossless": True} if quality == 100 else {"quality": quality})
        | {"xmp": xmp or b""},
        "tiff": {
            "compression": "tiff_adobe_deflate",
            "tiffinfo": {ExifTags.Base.XMLPacket: xmp} if xmp else {},
        },
    }
    with sink.open() as file:
        picture.save(file, file_type, **settings[file_type])
