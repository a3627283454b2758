"""Completes photo names that have no extension."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress

from convertkit.errors import InputError
from convertkit.model.cameras.folders import PHOTO_SUFFIX
from convertkit.plugin.context import Context
from convertkit.plugin.photos import FOLDER, PHOTO_EXTENSION, chosen_folder
from convertkit.storage.source import Source

_LIKELY = (".png", ".jpg", ".JPG", ".jpeg", ".JPEG", ".PNG", ".tif", ".TIF", ".tiff", ".webp")
_PATIENCE = 3


def _inside(folder: Source, path: str) -> bool:
    with suppress(InputError, UnicodeError):
        return folder.child(path).exists()
    return False


def has_extension(name: str) -> bool:
    return PHOTO_SUFFIX.search(name) is not None


def with_extensions(
    names: Iterable[str], source: Source, context: Context, default: str = ""
) -> list[str]:
    """The names, each with an extension: the option's, its own file's, or else `default`."""
    if given := context.options[PHOTO_EXTENSION.name]:
        return [name if has_extension(name) else name + given for name in names]
    search = _Search(chosen_folder(context) or (source if source.is_folder else source.parent))
    names = [name if has_extension(name) else name + (search(name) or default) for name in names]
    message = "photo names with no extension, which trainers need; give it by --photo-extension"
    context.report.add("warning", "names", message, sum(not has_extension(name) for name in names))
    return names


class _Search:
    """Finds the extensions of the photos in a folder.

    Each attempt may be a network request, so the search gives up after a few photos in a row are
    not found.
    """

    def __init__(self, folder: Source) -> None:
        self._folder = folder
        self._places = [(folder, extension) for folder in ("", FOLDER) for extension in _LIKELY]
        self._misses = 0
        self._last = ""

    def __call__(self, name: str) -> str:
        """The extension of this photo; if it is not found, that of the last one which was."""
        if self._misses < _PATIENCE:
            for index, (folder, extension) in enumerate(self._places):
                if _inside(self._folder, posixpath.join(folder, name + extension)):
                    self._places.insert(0, self._places.pop(index))
                    self._misses, self._last = 0, extension
                    return extension
            self._misses += 1
        return self._last
