"""`convertkit.render`: a picture of a scene, as an array."""

import io
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import GaussianCloud, Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import as_cloud, with_motion
from convertkit.pipeline.context import running
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.values import as_text
from convertkit.plugin import Capabilities
from convertkit.rendering import Orbit, Picture, Renderer, View, drawing_seconds
from convertkit.rendering import options as view_options
from convertkit.rendering.options import BLACK, Color, parse_color, parse_size

DrawingFunction: TypeAlias = Callable[[GaussianCloud, View, Color], NDArray[np.float32]]
"""Gives float32 (height, width, 3): RGB in 0…1, in front of an opaque background."""

_WHITE: Color = (1, 1, 1, 1)
_USUAL_SIZE = (1920, 1080)
_NOTEBOOK_SIZE = (640, 400)


def render(
    source: Input,
    format: str | None = None,
    *,
    size: tuple[int, int] | str | None = None,
    background: str = "black",
    view: View | None = None,
    frame: int | None = None,
    renderer: Renderer | DrawingFunction | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[np.uint8]:
    """A picture of a file or model: uint8 (height, width, 3), or 4 with a transparent background.

    The camera is placed by the options `azimuth`, `elevation`, `distance`, `look_at`, `fov` and
    `up`, as for the command, and by default shows the subject at 1920×1080. Give `view`
    instead to use an exact camera, such as `View.of_image(cameras, 0)`.

    `background` is a CSS colour. `renderer` is a `Renderer`, or a function
    `(cloud, view, background)` that returns RGB.
    """
    try:
        pixels, color = parse_size(as_text(size or _USUAL_SIZE)), parse_color(background)
    except ValueError as error:
        raise UsageError(f"size {size!r}, background {background!r}: {error}") from error
    with running(options, limits=limits, threads=threads) as scope:
        model = Inputs.open(source, format, frame, scope).model((), scope)
        scope = scope.for_outputs(Capabilities())  # A picture keeps no columns of motion.
        cloud = as_cloud(with_motion(model, ("cloud",), scope), scope, pictured=True)
        if view is None:
            view = Orbit.of(cloud, pixels, scope.settings.of_shared(view_options.VIEW)).view()
        elif size is not None:
            view = view.fitted_into(pixels)
        if callable(renderer):
            picture = _drawn_by(renderer, cloud, view, color)
        else:
            seconds = drawing_seconds(len(cloud), view.size[0] * view.size[1])
            scene = (renderer or scope.devices.renderer(seconds)).load(cloud)
            picture = next(scene.frames([view], color))
    return picture if color[3] < 1 else np.ascontiguousarray(picture[:, :, :3])


def _drawn_by(
    function: DrawingFunction, cloud: GaussianCloud, view: View, background: Color
) -> NDArray[np.uint8]:
    if background[3] == 1:
        return Picture(function(cloud, view, background), np.ones(view.size[::-1], "f4")).rgba()
    # What a white background adds to the picture on a black one is the light that gets through.
    on_black, on_white = function(cloud, view, BLACK), function(cloud, view, _WHITE)
    return Picture(on_black, 1 - (on_white - on_black).max(2)).rgba(background)


def notebook_picture(model: Model) -> bytes | None:
    """A small PNG of a scene, a clip's first frame or a capture; None if it has none."""
    from PIL import Image

    try:
        picture = render(
            model, size=_NOTEBOOK_SIZE, frame=0 if behaviour_of(model.kind).has_splats else None
        )
    except UnsupportedError:
        return None
    Image.fromarray(picture).save(file := io.BytesIO(), "png", compress_level=3)
    return file.getvalue()
