"""Turns one kind of model into another. `routes` has the table, and each other module a bridge."""

from convertkit.pipeline.bridges.routes import as_cloud, as_frames, bridge, pick_frame, with_motion

__all__ = ["as_cloud", "as_frames", "bridge", "pick_frame", "with_motion"]
