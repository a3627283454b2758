"""Where the photos, masks and depth maps of a capture lie. Nothing is looked up until asked."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from convertkit.model.cameras.pictures import Picture, Shot
from convertkit.storage.names import shown
from convertkit.storage.source import Source

PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|png|tiff?|webp|bmp|exr|hei[cf]|hif|avif|dng|p[gp]m|jp2|jxl)\Z", re.I
)
_NAMES_SHOWN = 5
_OUTSIDE = re.compile(r"/|\.\./|~/|[A-Za-z]:|[A-Za-z][\w+.-]+:/")
_HOME = re.compile(r"(.*?/)??(home|users|media|documents and settings)/[^/]+/", re.I)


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
    unposed: tuple[str, ...] = ()
    """The names of photos that have no pose here, so that their files are not taken for others."""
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


def leads_outside(name: str) -> bool:
    """Whether a name is an absolute path or a URL, or climbs out of its folder."""
    return _OUTSIDE.match(posixpath.normpath(name)) is not None


def relative_names(names: Sequence[str]) -> list[str]:
    """The names as paths inside one folder. If any leads out of it, all lose their shared start."""
    if any(map(leads_outside, names)):
        return below_shared_folder(names)
    return [posixpath.normpath(name) for name in names]


def below_shared_folder(names: Sequence[str]) -> list[str]:
    """The names without the folders that all begin with, and without any login or user's name."""
    homes: dict[str, int] = {}

    def anonymous(name: str) -> str:
        name = posixpath.normpath(shown(name))
        if leads_outside(name) and (home := _HOME.match(name)):
            # A number keeps the photos of two users apart.
            return f"{homes.setdefault(home[0], len(homes) + 1)}/{name[home.end() :]}"
        return name

    paths = [anonymous(name).replace(":", "").split("/") for name in names]
    paths = [[part for part in path if part not in ("", "..")] or ["_"] for path in paths]
    shared = len(posixpath.commonprefix([path[:-1] for path in paths]))
    return ["/".join(path[shared:]) for path in paths]
