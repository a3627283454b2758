"""A glTF file's JSON and buffers, from either container. A buffer is opened when first used."""

import binascii
import re
from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import unquote

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import checked, parse_json
from convertkit.model import Space
from convertkit.plugin import Source
from convertkit_plugins.gltf import glb, names, schema

Item = TypeVar("Item")

_DATA_URI = re.compile(r"data:[^,]*;base64,", re.IGNORECASE)


class Document:
    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        self.chunks = glb.find_chunks(source) if source.head.startswith(glb.MAGIC) else None
        if self.chunks:
            limits.check("text_bytes", len(self.chunks.json))
            text = source.read(self.chunks.json.start, len(self.chunks.json))
            value = parse_json(text.rstrip(b"\0"), limits)
        else:
            value = source.json(limits)
        if not isinstance(value, dict):
            raise InputError("is not glTF: its JSON is not an object")
        self.root = schema.parse(value)
        if not (version := self.root.asset.version).startswith("2."):
            raise InputError(f"asset.version is {version!r:.60}, but must be 2.0")
        self._buffers: dict[str, memoryview] = {}

    @property
    def our_extras(self) -> schema.OurExtras | None:
        """`asset.extras` if convertkit wrote it; in other files it may hold anything."""
        extras = self.root.asset.extras
        if isinstance(extras, dict) and extras.get(names.TURN_KEY) in list(names.HALF_TURNS):
            return checked(extras, schema.OurExtras, "asset.extras")
        return None

    @property
    def space(self) -> Space:
        """What the file records. glTF's own y-up is no record, as many files are upside down."""
        extras, credit = self.our_extras, self.root.asset.copyright
        space = Space.from_json(extras.space).replace(origin=extras.origin) if extras else Space()
        return space.replace(credit=credit if isinstance(credit, str) else "")

    def view_of(self, table: schema.Table) -> schema.BufferView:
        return follow(self.root.buffer_views, table.buffer_view, f"{table.path}.bufferView")

    def view_bytes(self, view: schema.BufferView) -> memoryview:
        buffer = follow(self.root.buffers, view.buffer, f"{view.path}.buffer")
        if buffer.path not in self._buffers:
            self._buffers[buffer.path] = self._load(buffer)
        return part(self._buffers[buffer.path], view.byte_offset, view.byte_length, view, buffer)

    def _load(self, buffer: schema.Buffer) -> memoryview:
        if buffer.uri is not None:
            data = self._load_uri(buffer.uri, f"{buffer.path}.uri")
        elif self.chunks and (span := self.chunks.binary) and buffer is self.root.buffers[0]:
            data = self._source.buffer()[span.start : span.stop]
        else:
            raise InputError(f"{buffer.path} has no uri, and there is no GLB data chunk for it")
        if len(data) < buffer.byte_length:
            raise InputError(
                f"{buffer.path} should have {buffer.byte_length:,} bytes, but has {len(data):,}; "
                "the copy may be incomplete"
            )
        return data[: buffer.byte_length]

    def _load_uri(self, uri: str, where: str) -> memoryview:
        if start := _DATA_URI.match(uri):
            try:
                return memoryview(binascii.a2b_base64(uri[start.end() :], strict_mode=True))
            except ValueError as error:
                raise InputError(f"{where} is not valid base64: {error}") from error
        path, _, query = uri.partition("?")
        file = self._source.sibling(unquote(path)).with_query(query)
        if not file.exists() or file.is_folder:
            raise InputError(f"its data file {unquote(path)!r:.200} is missing; put it beside it")
        return file.buffer()


def follow(items: Sequence[Item], index: int | None, where: str) -> Item:
    """The item of a top-level list whose index is given at the place `where`."""
    if index is None or index >= len(items):
        found = "missing" if index is None else index
        raise InputError(f"{where} is {found}, but must be an index below {len(items)}")
    return items[index]


def part(
    data: memoryview, start: int, length: int, inner: schema.Part, outer: schema.Part
) -> memoryview:
    """The range of bytes that `inner` occupies in `outer`, whose bytes are `data`."""
    if start + length > len(data):
        raise InputError(
            f"{inner.path} ends at byte {start + length:,} of {outer.path}, "
            f"which has only {len(data):,}"
        )
    return data[start : start + length]
