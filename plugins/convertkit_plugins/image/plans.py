"""Top, front and side views on one sheet, with axes in scene units, for choosing a crop."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from convertkit.rendering import Framing, Scene, View
from convertkit.rendering.options import Color

_AXIS_COLORS = ("#ff7b72", "#7ee787", "#79c0ff")
_PAPER, _GRID = "#202428", (255, 255, 255, 50)
_TICKS = 7
_SURROUNDINGS = 1.3
"""How much more than the subject is shown, so that what lies around it can be seen and cut off."""


def plans(scene: Scene, framing: Framing, size: tuple[int, int], background: Color) -> Image.Image:
    """A sheet of `size` pixels. All three views have the same scale."""
    font = ImageFont.load_default(max(10, min(size[0] // 110, size[1] // 30)))
    line = round(font.getbbox("0")[3] * 1.8)
    margin, column = 3 * line, size[0] // 3
    panel = (max(1, column - margin - line), max(1, size[1] - 3 * line))
    level = framing.view((1, 1), elevation=0).rotation.round()
    right, down, forward = level
    rotations = {
        "top": np.array([right, -forward, down]),
        "front": level,
        "side": np.array([forward, down, -right]),
    }
    extent = _SURROUNDINGS * 2 * (np.abs(framing.points - framing.center).max(0) + framing.margin)
    scale = min(float(min(panel / (np.abs(each[:2]) @ extent))) for each in rotations.values())
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet, "RGBA")
    for place, (title, rotation) in enumerate(rotations.items()):
        view = _flat_view(rotation, framing.center, float(extent.max()), scale, panel)
        left, top = place * column + margin, round(1.5 * line)
        picture = Image.fromarray(next(scene.frames([view], background)))
        sheet.paste(picture, (left, top), picture)
        across, along = (int(np.abs(each).argmax()) for each in rotation[:2])
        for x, label in _ticks(framing.center[across], rotation[0, across] * scale, panel[0]):
            pen.line([(left + x, top), (left + x, top + panel[1])], _GRID)
            pen.text((left + x, top + panel[1] + 4), label, _AXIS_COLORS[across], font, "ma")
        for y, label in _ticks(framing.center[along], rotation[1, along] * scale, panel[1]):
            pen.line([(left, top + y), (left + panel[0], top + y)], _GRID)
            pen.text((left - 5, top + y), label, _AXIS_COLORS[along], font, "rm")
        heading = top - 0.7 * line
        pen.text((left + panel[0] / 2, heading), title, "white", font, "mm")
        pen.text((left - 5, heading), "xyz"[along], _AXIS_COLORS[along], font, "rm")
        corner = (left + panel[0] + line // 2, top + panel[1] + 4)
        pen.text(corner, "xyz"[across], _AXIS_COLORS[across], font, "la")
    return sheet


def _flat_view(
    rotation: NDArray[np.float64],
    center: NDArray[np.float64],
    width: float,
    scale: float,
    size: tuple[int, int],
) -> View:
    """Orthographic, with `scale` pixels to a scene unit."""
    return View(
        rotation=rotation,
        eye=center - width * rotation[2],
        size=size,
        focal=(scale, scale),
        principal=(size[0] / 2, size[1] / 2),
        near=width / 2,  # A sky or backdrop in front of the subject would hide it.
        lens="ortho",
    )


def _ticks(middle: float, scale: float, length: int) -> list[tuple[float, str]]:
    """The pixel and the label of each round value along a side. `scale` may be negative."""
    half = length / abs(scale) / 2
    rough = 2 * half / _TICKS
    power = math.floor(math.log10(rough))
    step = next(each for each in (1, 2, 5, 10) if each * 10.0**power >= rough) * 10.0**power
    numbers = range(math.ceil((middle - half) / step), math.floor((middle + half) / step) + 1)
    values = [number * step for number in numbers]
    return [(length / 2 + (v - middle) * scale, f"{round(v, 1 - power):.10g}") for v in values]
