"""The bridges to and from splats that carry their own motion."""

from convertkit.model import CloudSequence, GaussianCloud
from convertkit.model.temporal.columns import as_still, from_motion_columns
from convertkit.model.temporal.data import TemporalCloud
from convertkit.plugin import Context


def temporal_to_frames(scene: TemporalCloud, context: Context) -> CloudSequence:
    context.limits.check("frames", scene.frame_count)
    message = f"the motion is sampled at {scene.fps:g} frames a second; --fps sets the rate"
    context.report.add("info", "sampling", message)
    return scene.frames()


def temporal_to_cloud(scene: TemporalCloud, context: Context) -> GaussianCloud:
    return as_still(scene, context.output_holds, context.report)


def cloud_to_temporal(cloud: GaussianCloud, context: Context) -> TemporalCloud:
    return from_motion_columns(cloud, context.report)
