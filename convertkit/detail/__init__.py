"""Levels of detail: merging splats into fewer, and building a tree of tiles from a scene."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from convertkit.detail.decimation import Effort, decimate
    from convertkit.detail.ranking import greatest, most_prominent, prominence
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.detail.decimation": "Effort decimate",
            "convertkit.detail.ranking": "greatest most_prominent prominence",
        },
    )

__all__ = ["Effort", "decimate", "greatest", "most_prominent", "prominence"]
