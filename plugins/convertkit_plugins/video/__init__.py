"""A film of a scene, from a camera that orbits it or follows a path."""

import re

from convertkit.plugin import Format, Option, hookimpl
from convertkit.rendering import options as common

_SHORTEST_SIDE, _LONGEST_SIDE = 64, 8192
_BITRATE_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


def _parse_size(text: str) -> tuple[int, int]:
    width, height = common.parse_size(text)
    if min(width, height) < _SHORTEST_SIDE or max(width, height) > _LONGEST_SIDE:
        raise ValueError(f"each side must be {_SHORTEST_SIDE} to {_LONGEST_SIDE:,} pixels")
    if width % 2 or height % 2:
        raise ValueError(f"video needs even sides; try {width + width % 2}x{height + height % 2}")
    return width, height


def _parse_bitrate(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]+)?)([km]?)", text.lower())
    bits = round(float(match[1]) * _BITRATE_UNITS[match[2]]) if match else 0
    if not 10_000 <= bits <= 800_000_000:
        raise ValueError("expected bits a second from 10k to 800M, such as 8M")
    return bits


VIDEO = Format(
    name="video",
    summary="A rendered orbit or camera path: MP4, MOV, WebM, GIF or animated WebP",
    kind="sequence",
    also_writes=("cloud",),
    patterns=("*.mp4", "*.mov", "*.webm", "*.gif", "*.anim.webp"),
    holds=common.SHOWN,
    options=(
        Option(
            "size",
            "in pixels, or 480p, 720p, 1080p, 1440p, 4k or 8k (default: 1920x1080, or that of the "
            "lens or the path; GIF and WebP are 640 wide)",
            type=_parse_size,
            metavar="WxH",
        ),
        Option(
            "duration",
            "in seconds (default: the path's own; else 6, or for a sequence the nearest whole "
            "number of plays)",
            type=common.parse_positive,
            maximum=86_400,
            metavar="X",
        ),
        Option(
            "fps",
            "frames a second (default: 30, or the path's own)",
            type=float,
            minimum=1,
            maximum=240,
        ),
        Option(
            "codec",
            "how to compress MP4 and MOV (default: h264, or hevc above 4K)",
            choices=("h264", "hevc"),
        ),
        Option(
            "bitrate",
            "bits a second, such as 8M (default: whatever keeps the quality even)",
            type=_parse_bitrate,
            metavar="RATE",
        ),
        Option(
            "revolutions",
            "turns round the scene; negative for the other way, 0 for a fixed camera "
            "(default: one, or a swing across the sides that were photographed)",
            type=float,
        ),
        Option(
            "ease",
            "how much the turn slows at its start and end, from 0 to 1",
            type=float,
            default=0,
            minimum=0,
            maximum=1,
        ),
        common.AZIMUTH,
        common.ELEVATION,
        common.DISTANCE,
        common.TARGET,
        common.FOV,
        common.VERTICAL,
        common.LENS,
        common.CAMERA_PATH,
        Option(
            "background",
            "a CSS colour, or for WebM, GIF and WebP transparent (default: black)",
            type=common.parse_color,
            metavar="COLOR",
        ),
    ),
    extra="video",
    writer=f"{__name__}.writer:write",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [VIDEO]
