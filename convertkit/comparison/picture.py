"""Two pictures side by side, and where they differ."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from convertkit.comparison.metrics import Picture, decibels, squared_error

_FULL_HEAT_LEVELS = 32
_CAPTION_HEIGHT = 32


def side_by_side(a: Picture, b: Picture, names: tuple[str, str], where: str) -> Image.Image:
    """`a`, `b` and a heat map of the largest difference in any channel, each with a caption."""
    heat = _as_image(np.abs(a - b).max(2) * (255 / _FULL_HEAT_LEVELS))
    psnr = decibels(squared_error(a, b))
    panels = [
        (f"A: {names[0]}", _as_image(a)),
        (f"B: {names[1]}", _as_image(b)),
        (
            f"{where}: {psnr:.1f} dB; white is {_FULL_HEAT_LEVELS}/255 or more",
            ImageOps.colorize(heat, "black", "white", "#e8500f"),
        ),
    ]
    width, height = heat.size
    sheet = Image.new("RGB", (len(panels) * width, height + _CAPTION_HEIGHT))
    font = ImageFont.load_default(16)
    for place, (caption, panel) in enumerate(panels):
        strip = Image.new("RGB", (width, _CAPTION_HEIGHT), "#282828")
        ImageDraw.Draw(strip).text((10, 6), caption, "white", font)
        sheet.paste(strip, (place * width, 0))
        sheet.paste(panel, (place * width, _CAPTION_HEIGHT))
    return sheet


def _as_image(values: Picture) -> Image.Image:
    return Image.fromarray(np.rint(np.minimum(values, 1) * 255).astype(np.uint8))
