"""The points of a surface, or the sparse points of a capture."""

from convertkit import CameraSet, UnsupportedError
from convertkit.meshing import sample_points
from convertkit.model import up_axis
from convertkit.model.cameras import report_dropped
from convertkit.model.surface import Surface
from convertkit.plugin import Context, Sink


def points_of(model: Surface | CameraSet, context: Context) -> CameraSet:
    """A set with nothing but points, in the scene's own coordinates."""
    if isinstance(model, Surface):
        points = sample_points(model, context.limits)
        context.report.add("info", "points", "points sampled on the surface", len(points))
        return CameraSet(points=points, space=model.space.replace(origin=(0, 0, 0)))
    if not len(model.points):
        raise UnsupportedError("the input holds cameras, but no sparse points")
    report_dropped(model, ("images", "tracks"), "a file of points", context.report)
    return CameraSet(points=model.points, space=model.space.replace(up=up_axis(model)))


def write_ply(model: Surface | CameraSet, sink: Sink, context: Context) -> None:
    context.write(points_of(model, context), sink, "point-ply")
