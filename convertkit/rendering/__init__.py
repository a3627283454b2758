"""Pictures of a cloud, and what they say of its splats. Kernels load when they are first needed."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from convertkit.rendering.around import inside_views
    from convertkit.rendering.fallback import with_fallback
    from convertkit.rendering.fitting import (
        FIELDS,
        LEAST_SHOWN,
        Adam,
        Gradients,
        Loss,
        Refitted,
        Tie,
        check_fit,
        with_fitted,
    )
    from convertkit.rendering.framing import Framing
    from convertkit.rendering.orbit import Orbit
    from convertkit.rendering.rasterizer import CPU, project_cloud, render, render_rgba
    from convertkit.rendering.renderer import (
        DeviceError,
        Picture,
        Renderer,
        Scene,
        Target,
        Weights,
        drawing_seconds,
    )
    from convertkit.rendering.view import LENSES, View
    from convertkit.rendering.viewpoints import Viewpoints, standard_views
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.rendering.fallback": "with_fallback",
            "convertkit.rendering.fitting": (
                "FIELDS LEAST_SHOWN Adam Gradients Loss Refitted Tie check_fit with_fitted"
            ),
            "convertkit.rendering.framing": "Framing",
            "convertkit.rendering.orbit": "Orbit",
            "convertkit.rendering.rasterizer": "CPU project_cloud render render_rgba",
            "convertkit.rendering.renderer": (
                "DeviceError Picture Renderer Scene Target Weights drawing_seconds"
            ),
            "convertkit.rendering.view": "LENSES View",
            "convertkit.rendering.around": "inside_views",
            "convertkit.rendering.viewpoints": "Viewpoints standard_views",
        },
    )

__all__ = [
    "CPU",
    "FIELDS",
    "LEAST_SHOWN",
    "LENSES",
    "Adam",
    "DeviceError",
    "Framing",
    "Gradients",
    "Loss",
    "Orbit",
    "Picture",
    "Refitted",
    "Renderer",
    "Scene",
    "Target",
    "Tie",
    "View",
    "Viewpoints",
    "Weights",
    "check_fit",
    "drawing_seconds",
    "inside_views",
    "project_cloud",
    "render",
    "render_rgba",
    "standard_views",
    "with_fallback",
    "with_fitted",
]
