"""Lossless images to texels."""

import io
import struct
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from convertkit import InputError
from convertkit.runtime import allocate
from convertkit_plugins.sog.container import Files
from convertkit_plugins.sog.texels import Texels

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_SPARE_TEXELS = 1 << 20
_DECODE_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)
_PLAIN_WEBP = struct.Struct("<4xI8s4xBI")
"""The RIFF's size, its type and first chunk's, the lossless signature, and the image's size."""


class Image(NamedTuple):
    """One that is not yet decoded."""

    width: int
    height: int
    format: str
    has_alpha: bool
    pixels: Callable[[], bytes]
    """Decodes it to four bytes a texel."""


def read_image_file(files: Files, name: str, texels: int) -> bytes:
    """The bytes of an image that should have about this many texels."""
    if (size := files.size(name)) > 8 * _most_texels(texels):
        raise InputError(f"{name} has {size:,} bytes, far too many for {texels:,} texels")
    return files.read(name)


def open_image(data: bytes, name: str, texels: int) -> Image:
    """An image that is not far larger than this many texels."""
    image = _plain_webp(data, name) or _any_image(data, name)
    if image.width * image.height > _most_texels(texels):
        raise InputError(
            f"{name} is {image.width} × {image.height}, far larger than the "
            f"{texels:,} texels that meta.json declares"
        )
    return image


def decode_image(image: Image, name: str) -> Texels:
    """All texels, row by row; A is 255 where the image has none."""
    texels = allocate(image.width * image.height, "<u4")
    try:
        opaque = np.uint32(0 if image.has_alpha else 0xFF00_0000)
        np.bitwise_or(np.frombuffer(image.pixels(), "<u4"), opaque, out=texels)
    except _DECODE_ERRORS as error:
        raise InputError(f"{name} is damaged or cut short ({error})") from error
    return texels.view(np.uint8).reshape(-1, 4)


def _plain_webp(data: bytes, name: str) -> Image | None:
    """A whole file of just one lossless image, as nearly every SOG has."""
    if len(data) < _PLAIN_WEBP.size or not data.startswith(b"RIFF"):
        return None
    size, kind, signature, bits = _PLAIN_WEBP.unpack_from(data)
    if (kind, signature) != (b"WEBPVP8L", 0x2F) or size + 8 > len(data):
        return None
    width, height, has_alpha = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1, bool(bits >> 28 & 1)
    return Image(width, height, "WEBP", has_alpha, partial(_by_libwebp, data, name))


def _by_libwebp(data: bytes, name: str) -> bytes:
    """Goes straight to Pillow's libwebp.

    The rest of Pillow takes longer to import than an image takes to decode, and would copy the
    texels three times while holding the GIL.
    """
    try:
        from PIL._webp import WebPAnimDecoder

        pixels: bytes = WebPAnimDecoder(data).get_next()[0]
        return pixels
    except (ImportError, AttributeError, TypeError):  # It is private, so a release may change it.
        return _any_image(data, name).pixels()


def _any_image(data: bytes, name: str) -> Image:
    from PIL.Image import DecompressionBombError
    from PIL.PngImagePlugin import PngImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    is_png = data.startswith(b"\x89PNG")
    if not is_png and (data[:4], data[8:12]) != (b"RIFF", b"WEBP"):
        raise InputError(f"{name} is neither a WebP nor a PNG image")
    try:
        file = (PngImageFile if is_png else WebPImageFile)(io.BytesIO(data))
    except DecompressionBombError as error:
        raise InputError(f"{name} claims more pixels than any SOG that can be read") from error
    except _DECODE_ERRORS as error:
        raise InputError(f"{name} is damaged or cut short ({error})") from error
    return Image(*file.size, str(file.format), file.mode != "RGB", partial(_pixels, file))


def _pixels(file: "ImageFile") -> bytes:
    with file:
        if file.mode == "RGB":
            return file.tobytes("raw", "RGBX")
        return (file if file.mode == "RGBA" else file.convert("RGBA")).tobytes()


def _most_texels(texels: int) -> int:
    """Room for sides that were rounded up to powers of two."""
    return 4 * texels + _SPARE_TEXELS
