"""The cameras.json that the original 3DGS trainer writes beside its splats."""

import re

from convertkit.plugin import CameraCapabilities, Format, Source, hookimpl
from convertkit.plugin.photos import PHOTO_DIR, PHOTO_EXTENSION, WITH_SCENE


def _is_cameras_json(source: Source) -> bool:
    return re.match(r'\s*\[\s*\{[^}]*"img_name"', source.head_text) is not None


CAMERAS_JSON = Format(
    name="cameras-json",
    summary="The 3DGS trainer's cameras.json: centred pinhole cameras, no points",
    kind="cameras",
    patterns=("cameras.json", "*cameras.json", "cameras*.json"),
    sniff=_is_cameras_json,
    holds=CameraCapabilities(),
    options=(PHOTO_EXTENSION, PHOTO_DIR, WITH_SCENE),
    reader=f"{__name__}.codec:read",
    writer=f"{__name__}.codec:write",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [CAMERAS_JSON]
