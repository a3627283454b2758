"""Lists the files of an older tree that a new one replaces."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from convertkit import InputError, Limits
from convertkit.plugin import Source
from convertkit_plugins.streamed_sog.index import read_index


def files_of(index: Source, limits: Limits) -> Iterator[str]:
    """Each SOG that the index lists, and the images that it lists in turn."""
    old = read_index(index, limits)
    for name in dict.fromkeys([*old.filenames, *filter(None, [old.environment])]):
        with suppress(InputError):
            if (part := index.sibling(name)).exists() and isinstance(
                meta := part.json(limits), dict
            ):
                yield name
                for block in meta.values():
                    if isinstance(block, dict) and isinstance(images := block.get("files"), list):
                        folder = posixpath.dirname(name)
                        yield from (posixpath.join(folder, str(image)) for image in images)
