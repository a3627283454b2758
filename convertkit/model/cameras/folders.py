"""Where the photos, masks and depth maps of a capture lie. Nothing is looked up until asked."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from convertkit.model.cameras.pictures import Picture, Shot
from convertkit.storage.source import Source

PHOTO_SUFFIX = re.compile(r"\.(jpe?g|png|tiff?|webp|bmp|exr|hei[cf]|dng|p[gp]m|jp2|jxl)\Z", re.I)
_NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class PhotoFolder:
    """The folder of a capture, and where its format keeps the pictures."""

    root: Source
    """The folder that the paths of masks and depth maps start from."""
    places: tuple[str, ...] = ("images", "", "images_2", "images_4", "images_8")
    """The folders inside `root` in which to look for each photo, in order."""
    chosen: Source | None = None
    """The folder that the user named for the photos, which replaces `places`."""
    depth_of: Callable[[str], Picture | None] | None = None
    """Gives the depth map for a photo's name, where the format has depth files of its own kind."""
    margin: int = 0
    """How many pixels along each edge of every photo are blank."""
    changes: tuple[Callable[[Shot], Shot], ...] = ()
    """Edits that were made to the capture, and so must be made to each shot once it is found."""

    @property
    def photo_places(self) -> tuple[Source, tuple[str, ...]]:
        """A folder, and the places inside it where photos are looked for."""
        return (self.chosen, ("",)) if self.chosen else (self.root, self.places)


def listed(names: Sequence[str]) -> str:
    """The first few of some names, for a message."""
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"{name:.120}" for name in names[:_NAMES_SHOWN]) + more


def without_suffix(name: str) -> str:
    return PHOTO_SUFFIX.sub("", name)


def relative_names(names: Sequence[str]) -> list[str]:
    """The names as paths inside one folder. If any leads out of it, all lose their shared start."""
    if not any(re.match(r"/|\.\./|[A-Za-z]:", posixpath.normpath(name)) for name in names):
        return [posixpath.normpath(name) for name in names]
    return below_shared_folder(names)


def below_shared_folder(names: Sequence[str]) -> list[str]:
    paths = [posixpath.normpath(name).replace(":", "").split("/") for name in names]
    paths = [[part for part in path if part not in ("", "..")] or ["_"] for path in paths]
    shared = len(posixpath.commonprefix([path[:-1] for path in paths]))
    return ["/".join(path[shared:]) for path in paths]
