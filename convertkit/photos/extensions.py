"""Completes the names in a camera file that leave out a photo's extension or its folder."""

from collections import Counter
from collections.abc import Iterable

from convertkit.model.cameras.folders import PHOTO_SUFFIX, PhotoFolder, without_suffix
from convertkit.photos.listing import Listing
from convertkit.photos.matching import Matcher
from convertkit.plugin.context import Context
from convertkit.plugin.photos import PHOTO_EXTENSION

_LIKELY = (".png", ".jpg", ".JPG", ".jpeg", ".JPEG", ".PNG", ".tif", ".TIF", ".tiff", ".webp")
_PHOTOS_TRIED = 3


def with_extensions(
    names: Iterable[str],
    folder: PhotoFolder | None,
    context: Context,
    default: str = "",
    *,
    bare: bool = False,
) -> list[str]:
    """The names, each with an extension: the option's, its own file's, or else `default`.

    `bare` is for a format whose names never have folders; they get those of their files.
    """
    names = list(names)
    if given := context.options[PHOTO_EXTENSION.name]:
        names = _completed(names, given)
    if folder and (bare or not all(map(PHOTO_SUFFIX.search, names))):
        names = _as_found(names, folder, default)
    names = _completed(names, default)
    message = "photo names with no extension, which trainers need; give it by --photo-extension"
    context.report.add("warning", "names", message, sum(not PHOTO_SUFFIX.search(n) for n in names))
    return names


def _completed(names: list[str], extension: str) -> list[str]:
    return [name if PHOTO_SUFFIX.search(name) else name + extension for name in names]


def _as_found(names: list[str], folder: PhotoFolder, default: str) -> list[str]:
    """A photo that is missing gets the extension that most of the others have."""
    matcher = Matcher(folder, _completed(names, default), asks=False)
    if not (any(matcher.files) or matcher.contested):
        return _completed(names, _tried_extension(names, matcher.listing, folder.photo_places[1]))
    suffixes = [_suffix(file.basename) if file else "" for file in matcher.files]
    counts = Counter(filter(None, suffixes))
    usual = max(counts, key=counts.__getitem__, default="")

    def completed(index: int, name: str) -> str:
        if suffix := suffixes[index]:
            return without_suffix(matcher.name_as_found(index)) + (_suffix(name) or suffix)
        return name if _suffix(name) or index in matcher.contested else name + usual

    return [completed(index, name) for index, name in enumerate(names)]


def _suffix(name: str) -> str:
    return name[len(without_suffix(name)) :]


def _tried_extension(names: list[str], listing: Listing, places: tuple[str, ...]) -> str:
    """For a server that lists no folders. Each attempt is a request, so few photos are tried."""
    for name in [name for name in names if not PHOTO_SUFFIX.search(name)][:_PHOTOS_TRIED]:
        for place in places[:2]:
            if found := [each for each in _LIKELY if listing.is_file(place, name + each)]:
                return found[0] if len({each.lower() for each in found}) == 1 else ""
    return ""
