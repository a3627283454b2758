"""Opens the files of photos, masks and depth maps. Pixels are decoded only when they are needed.

Pillow is imported late, because most conversions of cameras never open a photo.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from convertkit.errors import InputError
from convertkit.model.cameras.pictures import Picture, Pixels, Size
from convertkit.storage.source import Source

if TYPE_CHECKING:
    from PIL import Image

DEPTH_UNIT = 1e-3
"""Depth files count in thousandths of the scene's unit: millimetres, for a scene in metres."""
ORIENTATION_TAG = 0x0112

_JPEG = ("JPEG", "MPO")  # Pillow calls a JPEG with a second picture inside an MPO.


@contextmanager
def opened(file: Source) -> Iterator[Image.Image]:
    """The file in Pillow. Any failure to decode it inside the block is an `InputError`."""
    from PIL import Image, UnidentifiedImageError

    with file.open() as stream:
        try:
            yield Image.open(stream)
        except UnidentifiedImageError as error:
            raise InputError("is not an image that Pillow can open", file.name) from error
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"cannot be decoded: {error}", file.name) from error


def photo_file(file: Source) -> Picture:
    with opened(file) as image:
        is_jpeg = image.format in _JPEG
        # Asking a PNG for its EXIF data decodes all its pixels, unless the data came first.
        tag = image.getexif().get(ORIENTATION_TAG, 1) if "exif" in image.info else 1
        orientation = int(tag) if tag in range(1, 9) else 1
        return Picture(
            image.size,
            partial(_photo_pixels, file),
            file,
            # A JPEG's orientation tag can be reset in the copy; other files are encoded again.
            verbatim=is_jpeg or orientation == 1,
            is_jpeg=is_jpeg,
            is_ordinary=(is_jpeg or image.format == "PNG") and image.mode in ("RGB", "RGBA"),
            orientation=orientation,
        )


def _photo_pixels(file: Source) -> Pixels:
    with opened(file) as image:
        if image.mode.startswith("I;16"):  # Pillow would clip these values instead of scaling them.
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, 2)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return np.asarray(image if image.mode == mode else image.convert(mode))


def mask_file(file: Source) -> Picture:
    """A mask, from an image file in which black marks what to ignore."""
    with opened(file) as image:
        verbatim = image.format == "PNG" and image.mode == "L"
        return Picture(image.size, partial(_mask_pixels, file), file, verbatim)


def _mask_pixels(file: Source) -> Pixels:
    with opened(file) as image:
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
        return Picture(image.size, partial(_image_depths, file), file, image.format == "PNG")


def _image_depths(file: Source) -> Pixels:
    with opened(file) as image:
        return np.asarray(image, np.float32) * np.float32(DEPTH_UNIT)


def _npy_depths(file: Source) -> Pixels:
    try:
        stored = np.load(file.local_path(), mmap_mode="r")
        return np.reshape(stored, stored.shape[:2]).astype(np.float32) * np.float32(DEPTH_UNIT)
    except (ValueError, EOFError) as error:
        raise InputError(f"is not a depth map: {error}", file.name) from error


def resized(pixels: Pixels, size: Size) -> Pixels:
    """By the nearest pixel, since an average of two depths or mask values means nothing."""
    rows, columns = (
        ((np.arange(new) + 0.5) * (old / new)).astype(np.intp)
        for new, old in zip(size[::-1], pixels.shape, strict=False)
    )
    return np.asarray(pixels.take(rows, 0).take(columns, 1))


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """The pixels as a viewer shows them, given their EXIF orientation."""
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::rows, ::columns])
