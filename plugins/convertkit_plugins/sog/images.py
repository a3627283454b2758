"""Lossless images to texels."""

import io

import numpy as np
from PIL import Image, ImageFile, WebPImagePlugin

from convertkit import InputError
from convertkit.runtime import allocate
from convertkit_plugins.sog.container import Files
from convertkit_plugins.sog.texels import Texels

_SPARE_TEXELS = 1 << 20
_DECODE_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)


def read_image_file(files: Files, name: str, texels: int) -> bytes:
    """The bytes of an image that should have about this many texels."""
    if (size := files.size(name)) > 8 * _most_texels(texels):
        raise InputError(f"{name} has {size:,} bytes, far too many for {texels:,} texels")
    return files.read(name)


def open_image(data: bytes, name: str, texels: int) -> ImageFile.ImageFile:
    """An image, not yet decoded, that is not far larger than this many texels."""
    is_png = data.startswith(b"\x89PNG")
    if not is_png and (data[:4], data[8:12]) != (b"RIFF", b"WEBP"):
        raise InputError(f"{name} is neither a WebP nor a PNG image")
    try:
        image = (_open_png if is_png else WebPImagePlugin.WebPImageFile)(io.BytesIO(data))
    except Image.DecompressionBombError as error:
        raise InputError(f"{name} claims more pixels than any SOG that can be read") from error
    except _DECODE_ERRORS as error:
        raise InputError(f"{name} is damaged or cut short ({error})") from error
    if image.width * image.height > _most_texels(texels):
        raise InputError(
            f"{name} is {image.width} × {image.height}, far larger than the "
            f"{texels:,} texels that meta.json declares"
        )
    return image


def _open_png(file: io.BytesIO) -> ImageFile.ImageFile:
    from PIL.PngImagePlugin import PngImageFile  # Few scenes need it, and it is slow to import.

    return PngImageFile(file)


def decode_image(image: ImageFile.ImageFile, name: str) -> Texels:
    """All texels, row by row; A is 255 where the image has none."""
    texels = allocate((image.width * image.height, 4), np.uint8)
    try:
        with image:
            pixels = image if image.mode in ("RGB", "RGBA") else image.convert("RGBA")
            layout = "RGBA" if pixels.mode == "RGBA" else "RGBX"
            texels.reshape(-1)[:] = np.frombuffer(pixels.tobytes("raw", layout), np.uint8)
            pixels.close()
    except _DECODE_ERRORS as error:
        raise InputError(f"{name} is damaged or cut short ({error})") from error
    if layout == "RGBX":
        texels[:, 3] = 255
    return texels


def _most_texels(texels: int) -> int:
    """Room for sides that were rounded up to powers of two."""
    return 4 * texels + _SPARE_TEXELS
