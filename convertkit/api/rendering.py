"""`convertkit.render`: a picture of a scene, as an array."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import as_cloud
from convertkit.pipeline.context import running
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.values import as_text
from convertkit.rendering import Framing, Renderer, View
from convertkit.rendering import options as view_options
from convertkit.rendering.options import parse_color, parse_size

_ORBIT = ("azimuth", "elevation", "distance", "fov")
_NOTEBOOK_SIZE = (640, 400)


def render(
    source: Input,
    format: str | None = None,
    *,
    size: tuple[int, int] | str = (1920, 1080),
    background: str = "black",
    view: View | None = None,
    frame: int | None = None,
    renderer: Renderer | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
    **options: Any,
) -> NDArray[np.uint8]:
    """A picture of a file or model: uint8 (height, width, 3), or 4 with a transparent background.

    The camera is placed by the options `azimuth`, `elevation`, `distance`, `look_at`, `fov` and
    `up`, as for the command, and by default frames the whole scene. Give `view` instead to use an
    exact camera, such as `View.of_image(cameras, 0)`. `background` is a CSS colour.
    """
    try:
        pixels, color = parse_size(as_text(size)), parse_color(background)
    except ValueError as error:
        raise UsageError(f"size {size!r}, background {background!r}: {error}") from error
    with running(options, limits=limits, threads=threads) as scope:
        model = Inputs.open(source, format, frame, scope).model((), scope)
        cloud = as_cloud(model, scope, pictured=True)
        if view is None:
            chosen = scope.settings.of_shared((view_options.UP, *view_options.VIEW))
            orbit = {name: chosen[name] for name in _ORBIT}
            view = Framing.of(cloud, chosen["up"]).view(pixels, target=chosen["target"], **orbit)
        if renderer is not None:
            return np.rint(255 * np.clip(renderer(cloud, view, color), 0, 1)).astype(np.uint8)
        from convertkit.rendering import render_rgba

        picture = render_rgba(cloud, view, color)
    return picture if color[3] < 1 else np.ascontiguousarray(picture[:, :, :3])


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
