"""Texels to lossless images."""

import io
import math
from contextlib import nullcontext
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from convertkit.runtime import NARROW_ROWS, allocate, map_blocks
from convertkit_plugins.sog.texels import Texels
from convertkit_plugins.sog.webp import encode_webp
from convertkit_plugins.sog.webp_texels import repeated_share

_SMALL_IMAGE = 150_000
_REPEATED, _STRETCH = 0.1, 1 << 21
"""The share of this many texels that must be repeats for libwebp to be tried on a large image."""
_one_large_image = Lock()
"""libwebp takes tens of bytes for each texel."""


def image_shape(count: int) -> tuple[int, int]:
    """Height and width: nearly square, in multiples of 4."""
    width = 4 * math.ceil(math.sqrt(count) / 4)
    return 4 * math.ceil(count / width / 4), width


def in_order(texels: Texels, order: NDArray[np.intp]) -> NDArray[np.uint8]:
    """The (H, W, 4) image of the texels in this order. Spare texels repeat the last."""
    height, width = image_shape(len(order))
    words, image = texels.view(np.uint32)[:, 0], allocate(height * width, np.uint32)

    def gather(rows: slice) -> None:
        words.take(order[rows], out=image[rows], mode="clip")  # Other modes copy `out`.

    map_blocks(gather, len(order), size=NARROW_ROWS)
    image[len(order) :] = words[order[-1]]
    return image.view(np.uint8).reshape(height, width, 4)


def encode_image(image: NDArray[np.uint8], thorough: bool = False) -> memoryview:
    """(H, W, 4) as lossless WebP, with the colour under an alpha of 0 kept.

    Our own encoder looks for no distant repeats. libwebp does, at many times the cost, so it is
    tried as well on an image that is seen to repeat itself, and if `thorough` on a small one.
    """
    own, texels = encode_webp(image), image.view("<u4").reshape(-1)
    stretch = texels[max(len(texels) - _STRETCH, 0) // 2 :][:_STRETCH]
    if not ((thorough and len(texels) < _SMALL_IMAGE) or repeated_share(stretch) > _REPEATED):
        return own
    from PIL import Image, WebPImagePlugin  # Slow to import, and large scenes do without.

    file, format = io.BytesIO(), WebPImagePlugin.WebPImageFile.format
    with _one_large_image if len(texels) > _STRETCH else nullcontext():
        Image.fromarray(image).save(file, format, lossless=True, exact=True, method=4, quality=50)
    return min(own, file.getbuffer(), key=len)
