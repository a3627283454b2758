"""What becomes of the pictures that are already in an output's folder.

Those of an old dataset must go, since trainers pick up masks and smaller photos by their names.
Those of the input must stay, since they may be the only copies.
"""

import os
import posixpath
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from convertkit.errors import OutputError
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.folders import leads_outside
from convertkit.photos.companions import without_mask_mark
from convertkit.photos.listing import Listing
from convertkit.photos.pairing import in_any_case, with_any_suffix
from convertkit.storage.names import canonical, place_of
from convertkit.storage.sink import Sink
from convertkit.storage.source import Source

# images_4_png is gsplat's cache of smaller photos.
_PICTURE_FOLDER = re.compile(r"(images|masks|depths)(_[248](_png)?)?")
_INDEX = re.compile(r"sparse|colmap|.*transforms.*\.json", re.I)


def identity(location: str) -> Hashable:
    """Equal for two ways to reach one file, including links and another letter case."""
    try:
        status = Path(canonical(location)).stat()
    except OSError:
        return canonical(location)
    return (status.st_dev, status.st_ino) if status.st_ino else canonical(location)


def is_mere_link(sink: Sink, origins: set[str]) -> bool:
    """Whether the old file is only a link, as --photos link leaves, and none of the `origins`."""
    return os.path.islink(sink.name) and entry_of(sink.name) not in origins  # noqa: PTH114 (URLs)


def entry_of(location: str) -> str:
    """Equal for two spellings of one name in one folder. A link is not its target."""
    folder, name = os.path.split(location)
    return f"{place_of(folder or '.')}/{name}"


def is_folder_of(cameras: CameraSet, folder: str) -> bool:
    """Whether the capture was read from this folder, or has photos in its images/ or the like."""
    shots, output = cameras.images.shots or (), place_of(folder)
    homes = {shot.home.name for shot in shots if shot.home}
    if cameras.folder:
        homes.add(cameras.folder.root.name)
    origins = (each.origin for shot in shots for each in (shot.photo, shot.mask) if each)
    paths = [place_of(origin.name) for origin in origins if origin]
    inner = (re.split(r"[\\/]", p[len(output) :])[:2] for p in paths if p.startswith(output))
    return output in map(place_of, homes) or any(
        not parts[0] and _PICTURE_FOLDER.fullmatch(parts[-1]) for parts in inner
    )


def replace_old_pictures(
    cameras: CameraSet,
    place: Callable[[str], Sink],
    old_names: Iterable[str],
    index: str,
) -> None:
    """Let the pictures of `old_names` be written over, and delete those that are not."""
    if not (names := [posixpath.normpath(n) for n in old_names if not leads_outside(n)]):
        return
    root = place(".")
    pictures = _pictures_of(names, root.old())
    is_input = is_folder_of(cameras, root.name)
    if not cameras.images.shots:
        # The new cameras use whatever lies here, which may be what the user has put here for them.
        in_force = {*pictures} & {*_pictures_of(list(cameras.images.names), root.old())}
        if not is_input and (left := sorted(p for p in in_force if not p.startswith("images"))):
            # They may be the user's only copies, so they are not deleted either.
            raise OutputError(
                f"not written: the old dataset's {left[0]} would apply to the new cameras; add "
                "--photos copy to replace all its pictures, or move its masks and depth maps away",
                root.name,
            )
        return
    is_shared = any(_INDEX.fullmatch(name) and name != index for name in root.old().names())
    copies = _copies(cameras, place) if is_input else set()
    for path in pictures:
        if is_input and "_" not in path.partition("/")[0] and path not in copies:
            continue  # Of the input's own files, only the smaller sizes can be made again.
        # Another camera file in the same folder may still need the photos.
        if is_input or (is_shared and path.startswith("images")):
            place(path).claim()
        else:
            place(path).remove()


def _copies(cameras: CameraSet, place: Callable[[str], Sink]) -> set[str]:
    """The masks and depth maps that an earlier run has already copied to their new names."""
    images, shots = cameras.images, cameras.images.shots or ()
    pairs = [
        *zip(images.masks or (), (shot.mask for shot in shots), strict=False),
        *zip(images.depths or (), (shot.depth for shot in shots), strict=False),
    ]
    return {
        path
        for path, picture in pairs
        if picture and picture.origin and place(path).exists()
        if place(path).old().read() == picture.origin.read()
    }


def _pictures_of(names: list[str], root: Source) -> list[str]:
    """The paths of the photos with these names, at every size, and of their masks and depths."""
    listing = Listing(root, asks=False)
    keys = {key(name) for name in names for key in (in_any_case, with_any_suffix)}
    paths = [f"images/{name}" for name in names]
    for folder in filter(_PICTURE_FOLDER.fullmatch, listing.names("") or ()):
        for path in listing.beside(folder, names) if folder != "images" else ():
            if keys & {with_any_suffix(path), without_mask_mark(path)}:
                paths.append(posixpath.join(folder, path))
    return paths
