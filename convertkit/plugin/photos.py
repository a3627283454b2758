"""The options about photos that camera formats share, and where a reader's photos lie.

This module imports no numpy, because the records of those formats need its options.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from convertkit.errors import InputError
from convertkit.model.terms import CameraCapabilities
from convertkit.plugin.context import Context
from convertkit.plugin.records import Option
from convertkit.storage.source import Source

if TYPE_CHECKING:
    from convertkit.model.cameras import PhotoFolder

__all__ = [
    "DOWNSCALE",
    "FOLDER",
    "PHOTOS",
    "PHOTO_DIR",
    "PHOTO_EXTENSION",
    "PHOTO_TAGS",
    "WITH_SCENE",
    "beside",
    "carrying_photos",
    "photo_folder",
    "photo_size",
]

FOLDER = "images"
"""Where trainers look for the photos of a workspace."""


def _extension(text: str) -> str:
    if not re.fullmatch(r"\.?\w+", text):
        raise ValueError("expected something like jpg")
    return "." + text.removeprefix(".")


PHOTO_EXTENSION = Option(
    "photo-extension",
    "add this to photo names that have none (else the photos are looked for beside the input)",
    type=_extension,
    metavar="EXT",
    shared=True,
)
"""For a reader that calls `with_extensions`."""
PHOTO_DIR = Option(
    "photo-dir",
    "the folder of the input's photos, if they are not beside it or in its images/",
    metavar="DIR",
    shared=True,
    input_only=True,
)
"""For a reader that calls `photo_folder`."""
WITH_SCENE = Option(
    "with-scene",
    "in a picture or the viewer, show the cameras among these splats instead of their points",
    metavar="FILE",
    shared=True,
)
"""For any format of cameras. The core reads it, when it draws a capture."""
PHOTOS = Option(
    "photos",
    "copy or link the photos, masks and depth maps into the output, or leave them where they are "
    "(without this, they are written only for a trainer's preset, --undistort or --downscale)",
    choices=("copy", "link", "none"),
    shared=True,
)
"""For a writer that calls `write_photos`."""
PHOTO_TAGS = Option(
    "photo-tags",
    "what becomes of the GPS position, the owner and other such tags in written photos",
    choices=("remove", "keep"),
    default="remove",
    shared=True,
)
"""For a writer that calls `write_photos`."""
DOWNSCALE = Option(
    "downscale",
    "also write smaller photos, as images_2, images_4 and so on up to this factor",
    type=int,
    choices=(1, 2, 4, 8),
    default=1,
    shared=True,
)
"""For a writer that calls `write_photos`."""


def photo_size(text: str) -> tuple[int, int]:
    """Parses an option such as 800x600, for a format that does not record its photos' size."""
    if not (match := re.fullmatch(r"([1-9]\d{0,8})[x×,]([1-9]\d{0,8})", text.lower())):
        raise ValueError("expected a width and a height, such as 800x800")
    return int(match[1]), int(match[2])


def carrying_photos(
    holds: CameraCapabilities,
) -> Callable[[Mapping[str, Any]], CameraCapabilities]:
    """The `holds` of a format that lists `PHOTOS` and `DOWNSCALE`, and otherwise holds this."""

    def under(options: Mapping[str, Any]) -> CameraCapabilities:
        allowed = options.get(PHOTOS.name) != "none"
        asked = bool(options.get(PHOTOS.name)) or options.get(DOWNSCALE.name, 1) > 1
        return replace(holds, photos=allowed, wants_photos=allowed and asked)

    return under


def photo_folder(source: Source, context: Context, **layout: Any) -> PhotoFolder | None:
    """Where the pictures lie of a capture that is the folder `source`, or a file in a folder.

    `layout` has further fields of `PhotoFolder`. A file that came as bytes has no folder.
    """
    from convertkit.model.cameras import PhotoFolder

    chosen, root = _chosen_folder(context), source if source.is_folder else source.parent
    if root is source and not source.is_folder:
        return PhotoFolder(root=chosen, chosen=chosen, **layout) if chosen else None
    return PhotoFolder(root=root.reaching(chosen) if chosen else root, chosen=chosen, **layout)


def _chosen_folder(context: Context) -> Source | None:
    if (location := context.options.get(PHOTO_DIR.name)) is None:
        return None
    if not (folder := context.open(location)).is_folder:
        raise InputError("is a file, but --photo-dir needs a folder", folder.name)
    return folder


def beside(source: Source, path: str) -> Source | None:
    """The file or folder at `path` from the folder of `source`, if it is there and inside it.

    A symbolic link that leads out of the folder is refused when it is read.
    """
    with suppress(InputError, UnicodeError):
        if (found := source.sibling(path)).exists():
            return found
    return None
