"""Which files near an index are parts of its scene, and so are no scenes of their own.

Every format of several files names them somewhere in a JSON index. So any text in the index that is
the path of a file counts, and no format has to be asked.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.source import Source

_INDEX_NAME = re.compile(r".*\.(json|gltf|lcc2?)", re.IGNORECASE)
_LONGEST_PATH = 1024


def paths_named_by(index: Source, limits: Limits) -> set[str]:
    """From the index's folder. The indexes that it names, such as nested tilesets, count too."""
    paths: set[str] = set()
    pending = [index.basename] if _INDEX_NAME.fullmatch(index.basename) else []
    while pending:
        name = pending.pop()
        with suppress(InputError):  # The scene's own conversion will say what is wrong.
            for text in _texts(index.sibling(name).json(limits)):
                for spelling in {text, unquote(text.partition("?")[0])}:
                    path = posixpath.normpath(posixpath.join(posixpath.dirname(name), spelling))
                    if path not in paths and _INDEX_NAME.fullmatch(path):
                        pending.append(path)
                    paths.add(path)
    return paths - {index.basename}


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and len(value) < _LONGEST_PATH:
            yield value
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
