"""Stands a scene up for a program that assumes the trainers' axes."""

from convertkit.maths.earth import to_z_up
from convertkit.model import Model, change_coordinates, up_axis
from convertkit.plugin import Context


def with_y_down(model: Model, context: Context) -> Model:
    if (up := up_axis(model)) == "-y":
        return model
    return change_coordinates(model, to_z_up(up).then(to_z_up("-y").inverse()), context.report)
