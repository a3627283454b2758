"""Camera paths and lenses, as stills and video share them."""

from convertkit.rendering.films.lenses import picture_size, plan_settings, plan_view, through_lens
from convertkit.rendering.films.path import CameraPath
from convertkit.rendering.films.reading import read_path
from convertkit.rendering.films.shooting import Film, frame_at
from convertkit.rendering.view import Lens

__all__ = [
    "CameraPath",
    "Film",
    "Lens",
    "frame_at",
    "picture_size",
    "plan_settings",
    "plan_view",
    "read_path",
    "through_lens",
]
