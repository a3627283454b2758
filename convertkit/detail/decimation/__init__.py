"""Stands fewer splats in for many, so that pictures of the scene change as little as they can."""

from convertkit.detail.decimation.steps import Effort, check_effort, decimate, decimation_seconds

__all__ = ["Effort", "check_effort", "decimate", "decimation_seconds"]
