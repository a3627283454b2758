"""nerfstudio's camera_path.json, which lists every frame."""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from convertkit.codecs.typed_json import checked
from convertkit.errors import InputError
from convertkit.rendering.films import curves
from convertkit.rendering.films.path import CameraPath
from convertkit.rendering.films.playcanvas import Fov, Number, Rate
from convertkit.rendering.options import LONGEST_SIDE
from convertkit.rendering.view import Lens

Side = Annotated[int, Meta(ge=1, le=LONGEST_SIDE)]

_LENSES: dict[str, Lens | None] = {
    "fisheye": "fisheye",
    "equirectangular": "equirect",
    "omnidirectional": None,
    "vr180": None,
}


class _Frame(Struct):
    camera_to_world: Annotated[list[Number], Meta(min_length=16, max_length=16)]
    fov: Fov
    render_time: Number | None = None


class _File(Struct):
    camera_path: Annotated[list[_Frame], Meta(min_length=1)]
    render_width: Side
    render_height: Side
    seconds: Annotated[float, Meta(ge=1e-4, le=1e9)] | None = None
    fps: Rate = 30
    camera_type: str | None = None
    crop: Any = None


def of_camera_path(document: Any, name: str) -> CameraPath:
    file = checked(document, _File)
    frames = file.camera_path
    matrices = np.reshape([each.camera_to_world for each in frames], (-1, 4, 4))
    axes = matrices[:, :3, :3] * [1, -1, -1]  # Its cameras look along −z, with y up.
    if (flat := np.linalg.det(axes) < 1e-12).any():
        raise InputError(f"camera_path[{flat.argmax()}].camera_to_world holds no rotation")
    columns: list[Any] = [matrices[:, :3, 3], curves.turns_of(axes), [each.fov for each in frames]]
    if all(each.render_time is not None for each in frames):
        columns.append([each.render_time for each in frames])
    return CameraPath(
        name=name,
        frames=len(frames),
        # ns-render spreads the frames over `seconds`, whatever `fps` says.
        fps=len(frames) / file.seconds if file.seconds else file.fps,
        at=curves.through_frames(np.column_stack(columns)),
        size=(file.render_width, file.render_height),
        lens=_LENSES.get(file.camera_type or "", "pinhole"),
        left_out="its crop box; --crop-box crops the scene" if file.crop else "",
    )
