"""The CPU renderer, and single pictures by it."""

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering.options import BLACK, Color
from convertkit.rendering.renderer import Renderer, Scene
from convertkit.rendering.view import View


class _CpuRenderer:
    device = "CPU"

    def load(self, cloud: GaussianCloud) -> Scene:
        from convertkit.rendering.cpu.scene import CpuScene

        return CpuScene(cloud)


CPU: Renderer = _CpuRenderer()
"""The renderer that every machine has."""


def render(cloud: GaussianCloud, view: View, background: Color = BLACK) -> NDArray[np.float32]:
    """float32 (height, width, 3): RGB in 0…1. Invalid splats are left out."""
    return CPU.load(cloud).draw(view).over(background)


def render_rgba(cloud: GaussianCloud, view: View, background: Color = BLACK) -> NDArray[np.uint8]:
    """uint8 (height, width, 4): as `render`, but the background may be transparent."""
    return next(CPU.load(cloud).frames([view], background))


def project_cloud(
    cloud: GaussianCloud, view: View
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.uint16]]:
    """Every splat's footprint; then, for the visible ones front to back, sort keys and boxes.

    A footprint is x, y, a, b, c, d, e, f, log₂ opacity, red, green and blue. At (dx, dy) from
    (x, y), its α is opacity · 2^−((a·dx + b·dy)² + (c·dx + d·dy)²), where the brackets are first
    divided by 1 + e·dx + f·dy. A key is the depth's bits above the splat's number. A box is the
    first and last column and row of pixels.
    """
    from convertkit.rendering.cpu.scene import CpuScene

    with CpuScene(cloud).projected(view) as projected:
        return projected.listed(len(cloud))
