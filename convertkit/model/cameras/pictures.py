"""Photos, masks and depth maps as records. `convertkit.photos` makes them from files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.storage.source import Source

Pixels: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Picture:
    """A photo, a mask or a depth map."""

    size: Size
    """Width and height."""
    load: Callable[[], Pixels]
    """Decodes the pixels anew on each call.

    A photo is uint8 (H, W, 3) or (H, W, 4). A mask is uint8 (H, W), with 0 for what a trainer
    should ignore. A depth map is float32 (H, W) in scene units, with 0 where depth is unknown.
    """
    origin: Source | None = None
    """The file that the pixels come from."""
    verbatim: bool = False
    """Whether `origin` holds exactly these pixels, so that it can be copied instead of encoded."""
    is_jpeg: bool = False
    """Whether `origin` is a JPEG or HEIC file. An edited photo is then written as a JPEG."""
    is_ordinary: bool = True
    """False for a photo file that not every trainer opens: anything but a colour JPEG or PNG."""
    orientation: int = 1
    """The EXIF orientation of `origin`. `load` gives the pixels as they are stored."""

    def changed(self, change: Callable[[Pixels], Pixels], size: Size | None = None) -> Picture:
        """This picture with a function applied to its pixels whenever they are loaded."""
        load = partial(_changed, self.load, change)
        return Picture(size or self.size, load, self.origin, is_jpeg=self.is_jpeg)


@dataclass(frozen=True, eq=False)
class Shot:
    """The pictures of one posed image."""

    photo: Picture
    mask: Picture | None = None
    depth: Picture | None = None
    """Covers the same view as the photo, perhaps with fewer pixels."""
    margin: int = 0
    """How many pixels along each edge of the photo are blank, and unfit for training."""
    home: Source | None = None
    """The folder of the capture that this belongs to, whose pictures no output may delete."""

    def changed(self, change: Callable[[Picture], Picture]) -> Shot:
        """This shot with the same change made to each of its pictures."""
        mask, depth = (each and change(each) for each in (self.mask, self.depth))
        return replace(self, photo=change(self.photo), mask=mask, depth=depth)

    def scaled(self, by: float) -> Shot:
        """This shot in a scene that was made larger by a factor, which changes its depths."""
        depth = self.depth and self.depth.changed(partial(np.multiply, np.float32(by)))
        return replace(self, depth=depth)


def _changed(load: Callable[[], Pixels], change: Callable[[Pixels], Pixels]) -> Pixels:
    return change(load())
