"""Opens the files of photos, masks and depth maps. Pixels are decoded only when they are needed.

Pillow is imported late, because most conversions of cameras never open a photo.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from convertkit.errors import InputError, MissingExtraError
from convertkit.model.cameras.pictures import Picture, Pixels, Size
from convertkit.photos.exif import ORIENTATION
from convertkit.photos.turning import opposite, upright
from convertkit.storage.source import Source

if TYPE_CHECKING:
    from PIL import Image

DEPTH_UNIT = 1e-3
"""Depth files count in thousandths of the scene's unit: millimetres, for a scene in metres."""

_JPEG = ("JPEG", "MPO")  # Pillow calls a JPEG with a second picture inside an MPO.
_COPIED = (*_JPEG, "PNG", "WEBP", "TIFF", "BMP")
"""The formats whose tags can be removed without encoding the pixels again."""
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_TIFF_WIDTH, _TIFF_HEIGHT, _DNG_VERSION = 256, 257, 50706


def is_heic(file: Source) -> bool:
    return file.head[4:8] == b"ftyp" and file.head[8:12] in _HEIC_BRANDS


@contextmanager
def opened(file: Source) -> Iterator[Image.Image]:
    """The file in Pillow. Any failure to decode it inside the block is an `InputError`."""
    from PIL import Image, UnidentifiedImageError

    failures = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)
    with file.open() as stream:
        try:
            try:
                image: Image.Image = Image.open(stream)
            except UnidentifiedImageError:
                if not is_heic(file):
                    raise
                image = _heic_image(stream)
            yield image
        except UnidentifiedImageError as error:
            raise InputError("is not an image that Pillow can open", file.name) from error
        except (*failures, Image.DecompressionBombError) as error:
            raise InputError(f"cannot be decoded: {error}", file.name) from error


def _heic_image(stream: BinaryIO) -> Image.Image:
    from PIL import Image

    try:
        from pillow_heif import register_heif_opener
    except ImportError as error:
        raise MissingExtraError.of("photos", "reading HEIC photos") from error
    register_heif_opener()
    return Image.open(stream)


def _orientation(image: Image.Image) -> int:
    if image.format == "HEIF":
        tag = image.info.get("original_orientation")
    # Asking a PNG for its EXIF data decodes all its pixels, unless the data came first.
    elif image.format == "PNG" and "exif" not in image.info:
        tag = 1
    else:
        tag = image.getexif().get(ORIENTATION)
    return int(tag) if tag and tag in range(1, 9) else 1


def _turn_of_decoder(image: Image.Image) -> int:
    """The orientation that the decoder applies by itself, as those of TIFF and HEIC do."""
    return _orientation(image) if image.format in ("TIFF", "HEIF") else 1


def _stored_size(image: Image.Image) -> Size:
    if image.format == "TIFF":
        tags = image.getexif()
        return tags[_TIFF_WIDTH], tags[_TIFF_HEIGHT]
    return image.size[::-1] if _turn_of_decoder(image) > 4 else image.size


def _stored_pixels(file: Source, decode: Callable[[Image.Image], Pixels]) -> Pixels:
    with opened(file) as image:
        turn = _turn_of_decoder(image)  # Decoding removes the tag.
        return upright(decode(image), opposite(turn)) if turn != 1 else decode(image)


def _picture(
    file: Source, image: Image.Image, decode: Callable[[Image.Image], Pixels], **others: bool
) -> Picture:
    load = partial(_stored_pixels, file, decode)
    return Picture(_stored_size(image), load, file, orientation=_orientation(image), **others)


def photo_file(file: Source) -> Picture:
    with opened(file) as image:
        if image.format == "TIFF" and _DNG_VERSION in image.getexif():
            raise InputError("is a raw file, of which Pillow opens only the thumbnail", file.name)
        return _picture(
            file,
            image,
            _colors,
            # TIFF's obsolete kind of JPEG compression scatters its tables through the file.
            verbatim=image.format in _COPIED and image.info.get("compression") != "tiff_jpeg",
            is_jpeg=image.format in (*_JPEG, "HEIF") and not image.has_transparency_data,
            is_ordinary=image.format in (*_JPEG, "PNG") and image.mode in ("RGB", "RGBA"),
        )


def _colors(image: Image.Image) -> Pixels:
    if image.mode.startswith("I;16"):  # Pillow would clip these values instead of scaling them.
        return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, 2)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def mask_file(file: Source) -> Picture:
    """A mask, from an image file that is transparent, or else black, over what to ignore."""
    with opened(file) as image:
        is_plain = image.format == "PNG" and image.mode == "L" and not image.has_transparency_data
        return _picture(file, image, _mask_values, verbatim=is_plain)


def _mask_values(image: Image.Image) -> Pixels:
    # Painting programs save a black and white mask with an alpha channel that hides nothing.
    if image.has_transparency_data and (alpha := _colors(image)[..., -1]).min() < 255:
        return alpha
    grey = np.asarray(image.convert("L"))
    # Trainers keep every pixel that is not 0, so a JPEG's ringing must not reach them.
    return (grey > 127) * np.uint8(255) if image.format in _JPEG else grey


def depth_file(file: Source) -> Picture:
    """A depth map in millimetres: a one-channel image of 16 bits or more, or a .npy array."""
    if file.basename.lower().endswith(".npy"):
        return Picture(_npy_depths(file).shape[::-1], partial(_npy_depths, file), file)
    with opened(file) as image:
        if not image.mode.startswith(("I", "F")):
            raise InputError("is not a depth map of 16 bits or more", file.name)
        return _picture(file, image, _depths, verbatim=image.format == "PNG")


def _depths(image: Image.Image) -> Pixels:
    return np.asarray(image, np.float32) * np.float32(DEPTH_UNIT)


def _npy_depths(file: Source) -> Pixels:
    try:
        stored = np.load(file.local_path(), mmap_mode="r")
        return np.reshape(stored, stored.shape[:2]).astype(np.float32) * np.float32(DEPTH_UNIT)
    except (ValueError, EOFError) as error:
        raise InputError(f"is not a depth map: {error}", file.name) from error
