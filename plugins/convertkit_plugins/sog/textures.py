"""The decoded images of one meta.json, checked against what it declares."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.runtime import NARROW_ROWS, blocks, thread_map
from convertkit_plugins.sog.blind import declared_fields
from convertkit_plugins.sog.container import Files
from convertkit_plugins.sog.images import (
    Image,
    decode_image,
    open_image,
    read_image_file,
)
from convertkit_plugins.sog.meta import Meta
from convertkit_plugins.sog.rotations import FIRST_TAG
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3, ENTRIES_PER_ROW, Texels

_BANDS_OF_WIDTH = {ENTRIES_PER_ROW * size: bands for bands, size in enumerate(REST_COUNTS) if size}
_TEXELS_AT_ONCE = 20_000_000
"""The decoder takes 16 bytes for each texel, so large images go a few at a time."""
_MOST_SPLATS_PER_BYTE = 64
"""Real scenes take ten bytes a splat; blank images can claim millions of splats in a few bytes."""


class Textures(NamedTuple):
    meta: Meta
    texels: dict[str, Texels]
    """By file name: one texel for each splat."""
    centroids: NDArray[np.uint8]
    """(entries, K, 4); K is 0 without SH."""

    def of(self, role: str) -> Texels:
        return self.texels[self.meta.images[role]]

    def labels(self, rows: slice) -> NDArray[np.uint32]:
        words: NDArray[np.uint32] = self.of("labels")[rows].view("<u4")[:, 0]
        return words & np.uint32(0xFFFFFF if self.meta.version == 3 else 0xFFFF)

    def stray_labels(self) -> int:
        """How many labels lie past the end of the palette."""
        if self.meta.harmonics is None:
            return 0
        labels = map(self.labels, blocks(self.meta.count, NARROW_ROWS))
        return sum(int(np.count_nonzero(block >= len(self.centroids))) for block in labels)

    def untagged_rotations(self) -> int:
        """How many rotations do not say which component was dropped, as versions 1 and 2 must."""
        words = self.of("quats").view("<u4")
        return int(np.count_nonzero(words < FIRST_TAG << 24)) if self.meta.version < 3 else 0

    def greatest_alpha_v3(self) -> float:
        """0 in the earlier versions, whose opacities cannot exceed 1."""
        byte = self.of("sh0")[:, 3].max(initial=0) if self.meta.version == 3 else 0
        return float(ALPHA_OF_BYTE_V3[byte])


def splat_images(meta: Meta) -> list[str]:
    """The files that have a texel for each splat."""
    names = [name for role, name in meta.images.items() if role != "centroids"]
    return list(dict.fromkeys(names + [field.file for field in declared_fields(meta)]))


def open_splat_image(files: Files, name: str, count: int) -> Image:
    image = open_image(read_image_file(files, name, count), name, count)
    if image.width * image.height < count:
        raise InputError(
            f"{name} is {image.width} × {image.height}, too small for the {count:,} splats "
            "that meta.json declares"
        )
    return image


def open_centroids(files: Files, meta: Meta) -> tuple[Image, int]:
    """The palette's image and its SH degree."""
    name = meta.images["centroids"]
    entries = min(meta.entries or 1 << 16, max(meta.count, 1 << 18))
    texels = entries * REST_COUNTS[meta.bands or 3]
    image = open_image(read_image_file(files, name, texels), name, texels)
    bands = _BANDS_OF_WIDTH.get(image.width)
    if bands is None or meta.bands not in (None, bands):
        widths = [width for width, each in _BANDS_OF_WIDTH.items() if meta.bands in (None, each)]
        raise InputError(
            f"{name} is {image.width} wide, but 64 palette entries take "
            + " or ".join(map(str, widths))
        )
    if image.height * ENTRIES_PER_ROW < (meta.entries or 0):
        raise InputError(f"{name} is too short for the {meta.entries:,} entries of the palette")
    return image, bands


def sh_degree(files: Files, meta: Meta) -> int:
    return 0 if meta.harmonics is None else meta.bands or open_centroids(files, meta)[1]


def refuse_absurd_count(files: Files, meta: Meta) -> None:
    size = sum(map(files.size, splat_images(meta)))
    if meta.count > _MOST_SPLATS_PER_BYTE * size + (1 << 20):
        raise InputError(f"meta.json declares {meta.count:,} splats in {size:,} bytes of images")


def load_textures(files: Files, meta: Meta) -> Textures:
    def load(name: str | None) -> NDArray[np.uint8]:
        if name is not None:
            return decode_image(open_splat_image(files, name, meta.count), name)[: meta.count]
        if meta.harmonics is None:
            return np.empty((0, 0, 4), np.uint8)
        image, bands = open_centroids(files, meta)
        texels = decode_image(image, meta.images["centroids"])
        return texels.reshape(-1, REST_COUNTS[bands], 4)[: meta.entries]

    refuse_absurd_count(files, meta)
    names = splat_images(meta)
    every = [None, *names]
    groups = blocks(len(every), max(1, _TEXELS_AT_ONCE // max(meta.count, 1)))
    centroids, *texels = (each for group in groups for each in thread_map(load, every[group]))
    return Textures(meta, dict(zip(names, texels, strict=True)), centroids)
