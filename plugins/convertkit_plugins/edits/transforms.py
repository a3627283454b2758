"""Edits that move a whole scene. Each comes down to a `Similarity`."""

import math

import numpy as np
from numpy.typing import NDArray

from convertkit.maths import Similarity, earth, median_of, quaternions
from convertkit.model import Model, change_coordinates, pivot_of, stand_in, up_axis
from convertkit.model import transform as transform_model
from convertkit.plugin import Context
from convertkit_plugins.edits.ground import NoGroundError, find_ground
from convertkit_plugins.edits.marks import unmarked
from convertkit_plugins.edits.numbers import parse_numbers


def parse_translate(text: str) -> Similarity:
    return Similarity(translation=np.array(parse_numbers(text, 3)))


def parse_rotate(text: str) -> Similarity:
    return Similarity.from_degrees(*parse_numbers(text, 3))


def parse_scale(text: str) -> Similarity:
    [factor] = parse_numbers(text, 1)
    if factor <= 0:
        raise ValueError("the scale must be above 0; to flip an axis, use --mirror")
    return Similarity(scale=factor)


def parse_mirror(text: str) -> Similarity:
    if text.lower() not in ("x", "y", "z"):
        raise ValueError("expected x, y or z")
    return Similarity.flip(*(-1 if axis == text.lower() else 1 for axis in "xyz"))


def parse_transform(text: str) -> Similarity:
    return Similarity.from_matrix(np.reshape(parse_numbers(text, 12, 16), (-1, 4)))


def parse_axes(text: str) -> Similarity:
    if text.count(":") != 1:
        raise ValueError("expected two frames, as in rdf:rub")
    return Similarity.between_frames(*text.split(":"))


def translate(model: Model, similarity: Similarity, context: Context) -> Model:
    return transform_model(model, similarity, context.report)


def rotate(model: Model, similarity: Similarity, context: Context) -> Model:
    return _moved(model, similarity.about(_pivot(model, context)), context)


scale = mirror = rotate


def transform(model: Model, similarity: Similarity, context: Context) -> Model:
    """A matrix says where every point goes, so it has a pivot only if the user names one."""
    return _moved(model, similarity.about(context.options["pivot"] or (0, 0, 0)), context)


def axes(model: Model, similarity: Similarity, context: Context) -> Model:
    """Up and the place follow, unless the user gave them: those options describe the result."""
    is_described = context.options.given("up") or context.options.given("crs")
    change = transform_model if is_described else change_coordinates
    return change(model, similarity, context.report)


def recenter(model: Model, _value: None, context: Context) -> Model:
    """Goes by the median, because floaters do not drag that as they do the mean."""
    scene = unmarked(stand_in(model))
    shift = 0.0 - np.add(scene.origin, median_of(scene.positions))
    message = "recentred, as by --translate {!r},{!r},{!r}".format(*shift.tolist())
    message += ", but the scene keeps its place on the Earth" if scene.space.place else ""
    context.report.add("info", "recenter", message)
    return change_coordinates(model, Similarity(translation=shift), context.report)


def level_ground(model: Model, _value: None, context: Context) -> Model:
    """Turns the scene by the least angle that makes its ground level."""
    axis, pivot = up_axis(model), _pivot(model, context)
    up = earth.axis_vector(axis)
    try:
        ground = find_ground(unmarked(stand_in(model)), up)
    except NoGroundError as reason:
        message = f"--level-ground found no ground, as {reason}; the scene was not turned"
        context.report.add("warning", "level-ground", message)
        return model
    degrees = _degrees_that_turn(ground.up, up)
    turn = Similarity.from_degrees(*degrees).about(pivot)
    tilt = math.degrees(math.acos(np.clip(ground.up @ up, -1, 1)))
    message = (
        f"turned upright by {tilt:.1f}°, as by --rotate {','.join(map(str, degrees))}; "
        f"the ground is {ground.share:.0%} of the scene, "
        f"and now at {axis[-1]} = {turn.apply(ground.point) @ np.abs(up):.7g}"
    )
    context.report.add("info", "level-ground", message)
    return transform_model(model, turn, context.report)


def _pivot(model: Model, context: Context) -> NDArray[np.float64]:
    given = context.options["pivot"]
    return np.array(given) if given else pivot_of(model, context.report)


def _moved(model: Model, similarity: Similarity, context: Context) -> Model:
    """A quarter or half turn takes an unusual up along, as it is made to change the convention.

    The usual -y stays up, since such a turn is then made to right a scene that lies on its side.
    So does the up of a scene on the Earth, and one that the user gave.
    """
    moved, space = transform_model(model, similarity, context.report), model.space
    if space.up in (None, "-y") or space.place or context.options.given("up"):
        return moved
    turned = similarity.orthogonal @ earth.axis_vector(space.up)
    is_along_an_axis = np.abs(turned).max() > 1 - 1e-9
    return moved.with_space(up=earth.nearest_axis(turned)) if is_along_an_axis else moved


def _degrees_that_turn(source: NDArray[np.float64], target: NDArray[np.float64]) -> list[float]:
    """The value of `--rotate`, rounded for printing, for the least turn between unit vectors."""
    turn = np.append(1 + source @ target, np.cross(source, target))
    if turn[0] < 1e-9:  # Upside down: half a turn about any axis across `target` will do.
        turn = np.append(0, np.roll(target, 1))
    return [round(each, 3) + 0.0 for each in Similarity(quaternions.to_matrices(turn)).degrees]
