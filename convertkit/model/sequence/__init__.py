"""A moving scene, as frames that load on demand."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.model.base import Stored
from convertkit.model.sequence.data import DEFAULT_FPS, FASTEST_FPS, SLOWEST_FPS, CloudSequence

if TYPE_CHECKING:
    from convertkit.model.sequence.measures import Measure, by_blocks, over_frames
    from convertkit.model.sequence.tracking import is_untracked
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            f"{__name__}.measures": "Measure by_blocks over_frames",
            f"{__name__}.tracking": "is_untracked",
        },
    )

__all__ = [
    "DEFAULT_FPS",
    "FASTEST_FPS",
    "SLOWEST_FPS",
    "CloudSequence",
    "Measure",
    "Stored",
    "by_blocks",
    "is_untracked",
    "over_frames",
]
