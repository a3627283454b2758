"""Turns and resizes pixels without mixing them."""

from functools import partial

import numpy as np

from convertkit.model.cameras.pictures import Picture, Pixels, Size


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


def opposite(orientation: int) -> int:
    """The orientation that undoes this one. All but the two quarter turns undo themselves."""
    return {6: 8, 8: 6}.get(orientation, orientation)


def turned(picture: Picture, orientation: int) -> Picture:
    size = picture.size[::-1] if orientation > 4 else picture.size
    return picture.changed(partial(upright, orientation=orientation), size)
