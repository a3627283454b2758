"""A subtree file of implicit tiling, which says which of some levels' tiles and contents exist."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import checked, parse_json
from convertkit.plugin import Source
from convertkit_plugins.tiles3d.schema import Record
from convertkit_plugins.tiles3d.uris import Uri

Whole = Annotated[int, Meta(ge=0, lt=2**53)]
_BINARY_HEADER = struct.Struct("<4sIQQ")


class _Buffer(Record, kw_only=True):
    uri: str | None = None


class _View(Record, kw_only=True):
    buffer: Whole
    byte_offset: Whole = 0
    byte_length: Whole


class Availability(Record, kw_only=True):
    constant: Literal[0, 1] | None = None
    bitstream: Whole | None = None
    buffer_view: Whole | None = None
    """What early versions of the extension to 3D Tiles 1.0 called `bitstream`."""


class _Json(Record, kw_only=True):
    buffers: tuple[_Buffer, ...] = ()
    buffer_views: tuple[_View, ...] = ()
    tile_availability: Availability
    content_availability: tuple[Availability, ...] | Availability = ()
    child_subtree_availability: Availability


class Subtree:
    def __init__(self, uri: Uri, open_file: Callable[[Uri], Source], limits: Limits) -> None:
        self._uri, self._open_file = uri, open_file
        self._file = file = open_file(uri)
        self._binary_start: int | None = None
        if file.head.startswith(b"subt"):
            start = file.read_exactly(0, _BINARY_HEADER.size, f"the header of {uri}")
            _, version, length, _ = _BINARY_HEADER.unpack(start)
            if version != 1:
                raise InputError(f"{uri} is a subtree of version {version}; only 1 is read")
            limits.check("header_bytes", length)
            text = file.read_exactly(len(start), length, f"the JSON of {uri}")
            values, self._binary_start = parse_json(text, limits, file.name), len(start) + length
        else:
            values = file.json(limits)
        self._json = checked(values, _Json, str(uri))
        self.tiles = self._json.tile_availability
        contents = self._json.content_availability
        self.contents = contents if isinstance(contents, tuple) else (contents,)
        self.child_subtrees = self._json.child_subtree_availability
        self._view = cache(self._read_view)

    def has(self, availability: Availability, indices: NDArray[np.int64]) -> NDArray[np.bool_]:
        view = (
            availability.buffer_view if availability.bitstream is None else availability.bitstream
        )
        if view is None:
            if availability.constant is None:
                raise InputError(f"{self._uri} has an availability with no bitstream or constant")
            return np.full(len(indices), bool(availability.constant))
        bits = self._view(view)
        if indices.max(initial=-1) >= 8 * len(bits):
            raise InputError(f"{self._uri} has a bitstream that is too short for subtreeLevels")
        return np.asarray(bits[indices >> 3] >> (indices & 7) & 1, bool)

    def _read_view(self, number: int) -> NDArray[np.uint8]:
        try:
            view = self._json.buffer_views[number]
            name = self._json.buffers[view.buffer].uri
        except IndexError:
            raise InputError(f"{self._uri} names a buffer or a view that it lacks") from None
        if name is not None:
            file, start = self._open_file(self._uri.resolve(name, f"{self._uri}: a buffer")), 0
        elif self._binary_start is not None:
            file, start = self._file, self._binary_start
        else:
            raise InputError(f"{self._uri} is JSON, so each of its buffers needs a uri")
        what = f"a bitstream of {self._uri}"
        return np.frombuffer(
            file.read_exactly(start + view.byte_offset, view.byte_length, what), "u1"
        )
