"""Chooses the coordinates in which a stage is read, and says what they mean."""

from typing import NamedTuple

import numpy as np

from convertkit.codecs.typed_json import parse_json
from convertkit.maths import Similarity
from convertkit.model import Space
from convertkit.plugin import Context
from convertkit_plugins.usd import axes, schema
from convertkit_plugins.usd.scene import Scene


class Frame(NamedTuple):
    from_stage: Similarity
    space: Space


def frame_of(scene: Scene, context: Context) -> Frame:
    """A stage that we wrote returns to its scene's own axes and unit. Any other is in metres."""
    data, choice = scene.stage.GetRootLayer().customLayerData, context.options["axes"]
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    record = Space.from_json(parse_json(texts.get(schema.SPACE_KEY, "{}").encode(), context.limits))
    own_up = texts.get(schema.SCENE_UP_KEY)
    is_ours = own_up in axes.SCENE_UPS
    up = str(own_up) if is_ours and choice == "auto" else _scene_up(scene, choice, context)
    turn = axes.to_stage(up, scene.up_axis).T
    if is_ours:
        change = turn @ axes.to_stage(str(own_up), scene.up_axis)
        record = (
            record if np.array_equal(change, np.eye(3)) else record.following(Similarity(change))
        )
    if up != axes.UNCHANGED:
        record = record.replace(up=record.up or up)
    elif not is_ours and scene.up_axis == "z":
        record = record.replace(up="z")
    unit = record.meters_per_unit or 1.0
    space = record.replace(
        meters_per_unit=record.meters_per_unit if is_ours or not scene.has_unit else unit,
        credit=texts.get(schema.CREDIT_KEY, ""),
    )
    return Frame(Similarity(turn, _meters_per_unit(scene, unit, context) / unit), space)


def _scene_up(scene: Scene, choice: str, context: Context) -> str:
    """The axis of the cloud to which the stage's up axis is turned."""
    if choice == "unchanged":
        return axes.UNCHANGED
    if choice == "auto" and scene.up_axis == "y":
        # Pixar's and NVIDIA's converters copy a PLY's coordinates into a Y-up stage unturned.
        message = "the stage's axes are kept; if the scene is upside down, add --usd-axes upright"
        context.report.add("info", "axes", message)
        return axes.UNCHANGED
    up = str(context.options["up"])
    context.report.add("info", "axes", f"the stage's up axis, {scene.up_axis}, is turned to {up}")
    return up


def _meters_per_unit(scene: Scene, own_unit: float, context: Context) -> float:
    if not scene.has_unit:
        # USD's fallback is centimetres, but a file that states no unit has a trainer's numbers.
        context.report.add("info", "units", "the stage states no unit, so sizes are kept")
        return own_unit
    if scene.meters_per_unit != 1 == own_unit:
        message = f"the stage's unit of {scene.meters_per_unit:g} m is converted to metres"
        context.report.add("info", "units", message)
    return scene.meters_per_unit
