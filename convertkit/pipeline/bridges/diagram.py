"""A capture as it is shown in a picture, a video or the viewer."""

from convertkit.model import CameraSet, GaussianCloud, up_axis
from convertkit.model.cameras.frustums import frustums
from convertkit.model.cloud import merge_clouds
from convertkit.pipeline.bridges.points import splats_from_points
from convertkit.plugin import Context
from convertkit.plugin.photos import WITH_SCENE


def diagram_of_cameras(cameras: CameraSet, context: Context) -> GaussianCloud:
    """A frustum for each camera, with the sparse points or the scene that the user named."""
    clouds = [frustums(cameras)] if len(cameras.images) else []
    if location := context.options[WITH_SCENE.name]:
        scene = context.read(context.open(location), kind="cloud")
        assert isinstance(scene, GaussianCloud)
        clouds.insert(0, scene)
    elif len(cameras.points) or not clouds:
        clouds.insert(0, splats_from_points(CameraSet(points=cameras.points), context))
    message = "cameras drawn as frustums, with a green roof on top and a red edge on the right"
    context.report.add("info", "images", message, len(cameras.images))
    return merge_clouds(clouds, context.report).with_space(up=up_axis(cameras))
