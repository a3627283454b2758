"""Splats that carry their own motion and lifetime, and can be sampled at any time."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.model.cloud.trainer_columns import (
    FILTER,
    TRAINED,
    fit_trainer_columns,
    motion_layout,
    recolored_columns,
    with_filter_applied,
)

if TYPE_CHECKING:
    from convertkit.model.temporal.columns import (
        drops_columns,
        from_motion_columns,
        staying_inside,
        time_range,
    )
    from convertkit.model.temporal.data import TemporalCloud
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            f"{__name__}.columns": "drops_columns from_motion_columns staying_inside time_range",
            f"{__name__}.data": "TemporalCloud",
        },
    )

__all__ = [
    "FILTER",
    "TRAINED",
    "TemporalCloud",
    "drops_columns",
    "fit_trainer_columns",
    "from_motion_columns",
    "motion_layout",
    "recolored_columns",
    "staying_inside",
    "time_range",
    "with_filter_applied",
]
