"""COLMAP's sparse models, and the edits that prepare a capture for a trainer."""

from convertkit.plugin import CameraCapabilities, Format, Operation, Option, hookimpl
from convertkit.plugin.photos import (
    DOWNSCALE,
    PHOTO_DIR,
    PHOTO_TAGS,
    PHOTOS,
    WITH_SCENE,
    carrying_photos,
)
from convertkit_plugins.colmap.files import sniff

PARTS = ("tracks", "rigs", "masks", "points", "images")


def _parts(text: str) -> list[str]:
    parts = [part.strip() for part in text.lower().split(",")]
    if not set(parts) <= set(PARTS):
        raise ValueError(f"choose from {', '.join(PARTS)}")
    return parts


COLMAP = Format(
    name="colmap",
    summary="A COLMAP sparse model, binary or text; written as OUT/sparse/0",
    kind="cameras",
    sniff=sniff,
    holds=carrying_photos(CameraCapabilities(points=True, tracks=True, rigs=True)),
    options=(
        Option(
            "model",
            "the camera model to write, for a trainer that demands one",
            choices=("unchanged", "opencv", "pinhole"),
            default="unchanged",
        ),
        Option("text", "write .txt files in place of .bin", type=bool, default=False),
        PHOTO_DIR,
        WITH_SCENE,
        PHOTOS,
        PHOTO_TAGS,
        DOWNSCALE,
    ),
    extra="colmap",
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)

OPERATIONS = [
    Operation(
        name="seed-points",
        summary="replace the sparse points by the centres of these splats, or by these points",
        apply=f"{__name__}.edits:seed_points",
        parse=str,
        metavar="FILE",
        kinds=("cameras",),
    ),
    Operation(
        name="discard",
        summary=f"leave parts of a capture out, so that --strict allows it: {', '.join(PARTS)}",
        apply=f"{__name__}.edits:discard",
        parse=_parts,
        metavar="PART,...",
        kinds=("cameras",),
    ),
]


@hookimpl
def convertkit_formats() -> list[Format]:
    return [COLMAP]


@hookimpl
def convertkit_operations() -> list[Operation]:
    return OPERATIONS
