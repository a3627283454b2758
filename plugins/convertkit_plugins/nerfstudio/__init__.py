"""transforms.json, as nerfstudio, instant-ngp and the NeRF-synthetic scenes have it."""

import re

from convertkit.plugin import CameraCapabilities, Format, Operation, Option, Source, hookimpl
from convertkit.plugin.photos import (
    DOWNSCALE,
    PHOTO_DIR,
    PHOTO_EXTENSION,
    PHOTO_TAGS,
    PHOTOS,
    WITH_SCENE,
    carrying_photos,
    photo_size,
)

FILE_NAMES = ("transforms.json", "transforms_train.json")
"""What is looked for in a folder."""


def _is_transforms(source: Source) -> bool:
    if source.is_folder:
        return any(source.child(name).exists() for name in FILE_NAMES)
    keys = r'"(transform_matrix|fl_x|camera_angle_x)"\s*:'
    return re.match(r"\s*\{.*" + keys, source.head_text, re.DOTALL) is not None


NERFSTUDIO = Format(
    name="nerfstudio",
    summary="nerfstudio's transforms.json and points; reads instant-ngp and NeRF-synthetic too",
    kind="cameras",
    patterns=("transforms.json", "transforms*.json", "*transforms.json"),
    sniff=_is_transforms,
    holds=carrying_photos(CameraCapabilities(points=True, masks=True)),
    options=(
        Option(
            "size",
            "the photos' size, for a file that gives none (else it is read from the photos)",
            type=photo_size,
            metavar="WxH",
        ),
        Option(
            "dialect",
            "the program to write for; instant-ngp needs the scene's bounds, and has no k3",
            choices=("nerfstudio", "instant-ngp"),
            default="nerfstudio",
        ),
        PHOTO_EXTENSION,
        PHOTO_DIR,
        WITH_SCENE,
        PHOTOS,
        PHOTO_TAGS,
        DOWNSCALE,
    ),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    checker=f"{__name__}.checker:check",
)

UNDO_DATAPARSER = Operation(
    name="undo-dataparser",
    summary="put splats trained by nerfstudio back in their cameras' frame, "
    "by the run's dataparser_transforms.json",
    apply=f"{__name__}.dataparser:undo",
    parse=str,
    metavar="FILE",
    kinds=("cloud", "sequence"),
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [NERFSTUDIO]


@hookimpl
def convertkit_operations() -> list[Operation]:
    return [UNDO_DATAPARSER]
