"""What the output's name, the options and the camera path make of a video."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import PurePosixPath

from convertkit import UsageError
from convertkit.plugin import Options
from convertkit.rendering.films import Film, Lens, picture_size
from convertkit.rendering.options import BLACK, Color

_FIXED_CODECS = {"webm": "vp9", "gif": "gif", "webp": "webp"}
_ANIMATED_PICTURES = ("gif", "webp")
_USUAL_FPS, _MOST_FPS = 30, 240
_MOST_GIF_FPS = 50
"""A GIF counts in hundredths of a second, and browsers slow a frame of one hundredth to ten."""
_ANIMATION_SIDE = 640
_MOST_H264_PIXELS = 4096 * 2304
"""Past this, H.264 needs level 6, which few players decode."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    container: str
    codec: str
    lens: Lens
    size: tuple[int, int]
    fps: float
    bitrate: int | None
    background: Color

    @classmethod
    def of(cls, name: str, film: Film | None, options: Options) -> Settings:
        suffix = PurePosixPath(name).suffix[1:].lower()
        container = suffix if suffix in ("mov", *_FIXED_CODECS) else "mp4"
        is_picture = container in _ANIMATED_PICTURES
        lens = film.lens if film else options["lens"] or "pinhole"
        size = picture_size(lens, options["size"], film.size if film else None)
        if not options["size"]:
            factor = min(1, _ANIMATION_SIDE / max(size)) if is_picture else 1
            # Colour is kept for blocks of 2×2 pixels.
            width, height = (max(2, round(side * factor) // 2 * 2) for side in size)
            size = width, height
        most_fps = _MOST_GIF_FPS if container == "gif" else _MOST_FPS
        fps = options["fps"] or min(max(film.path.fps if film else _USUAL_FPS, 1), most_fps)
        if fps > most_fps:
            raise UsageError(f"a GIF plays at most {most_fps} frames a second")
        background = options["background"] or BLACK
        if background[3] < 1 and container not in _FIXED_CODECS:
            raise UsageError(
                f"{container.upper()} has no transparency; write NAME.webm, NAME.gif or "
                "NAME.anim.webp, or choose a solid background"
            )
        usual_codec = "hevc" if size[0] * size[1] > _MOST_H264_PIXELS else "h264"
        return cls(
            container=container,
            codec=_FIXED_CODECS.get(container) or options["codec"] or usual_codec,
            lens=lens,
            size=size,
            fps=fps,
            bitrate=None if is_picture else options["bitrate"],
            background=background,
        )

    @property
    def is_transparent(self) -> bool:
        return self.background[3] < 1
