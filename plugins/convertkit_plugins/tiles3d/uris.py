"""The URIs by which a tileset names its contents."""

import base64
import posixpath
from dataclasses import dataclass, field
from urllib.parse import unquote, unquote_to_bytes

from convertkit import InputError


@dataclass(frozen=True)
class Uri:
    """A file, or data that the URI itself holds. With no arguments, it is the top tileset."""

    path: str = ""
    """From the folder of the top tileset. For data, it is the path of the tileset that holds it."""
    queries: tuple[str, ...] = field(default=(), repr=False)
    """Those of the external tilesets above, then its own. They may be access keys."""
    data: bytes | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.path if self.data is None else "a data: URI"

    def resolve(self, text: str, where: str) -> "Uri":
        """The URI `text`, as found at `where` in the tileset that this one names."""
        if text[:5].lower() == "data:":
            return Uri(self.path, self.queries, _decoded(text, where))
        name, _, query = text.partition("#")[0].partition("?")
        # A path with a scheme is left as it is, for the source to refuse.
        path = name = unquote(name)
        if ":" not in name:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), name))
        inherited = (each for each in self.queries if each != query)
        return Uri(path, (*inherited, query) if query else self.queries)


def _decoded(text: str, where: str) -> bytes:
    kind, _, payload = text.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return base64.b64decode(data, validate=True) if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise InputError(f"{where} is not valid base64: {error}") from error
