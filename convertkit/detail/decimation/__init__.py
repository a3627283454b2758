"""Stands fewer splats in for many, so that pictures of the scene change as little as they can."""

from convertkit.detail.decimation.steps import (
    Decimated,
    Effort,
    decimate,
    decimate_with_error,
    decimation_seconds,
)

__all__ = ["Decimated", "Effort", "decimate", "decimate_with_error", "decimation_seconds"]
