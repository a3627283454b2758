"""Splats that carry their own motion and lifetime, and can be sampled at any time."""

from convertkit.model.cloud.trainer_columns import (
    FILTER,
    TRAINED,
    fit_trainer_columns,
    motion_layout,
    recolored_columns,
    with_filter_applied,
)
from convertkit.model.temporal.columns import (
    drops_columns,
    from_motion_columns,
    staying_inside,
    time_range,
)
from convertkit.model.temporal.data import TemporalCloud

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
