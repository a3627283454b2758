"""Opens a `.rad` and its chunks, and unpacks a chunk's properties as they are asked for."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np

from convertkit import InputError
from convertkit.codecs.typed_json import checked, parse_json
from convertkit.model import Space
from convertkit.plugin import Context, Source
from convertkit_plugins.rad import CHUNK_MAGIC, FILE_MAGIC
from convertkit_plugins.rad.encodings import Array, decode, stored_type
from convertkit_plugins.rad.schema import ChunkHeader, FileHeader, padded

Header = TypeVar("Header", FileHeader, ChunkHeader)
Read: TypeAlias = Callable[[int, int], bytes]
"""Gives the bytes at an offset and of a length."""

_MOST_EXPANSION = 1032
"""No deflate stream unpacks to more than this many times its size."""
_LEAST_SPLAT_BYTES = 16


def _header(
    read: Read, magic: bytes, shape: type[Header], where: str, context: Context
) -> tuple[Header, int]:
    """The header, and the offset of what follows it."""
    start = read(0, 8)
    if start[:4] != magic:
        raise InputError(f"{where} does not begin with {magic.decode()}")
    length = int.from_bytes(start[4:], "little")
    context.limits.check("header_bytes", length)
    header = checked(parse_json(read(8, length), context.limits), shape, where)
    if header.version != 1:
        raise InputError(f"{where} has version {header.version}; only version 1 is read")
    return header, 8 + padded(length)


class File:
    def __init__(self, source: Source, context: Context) -> None:
        if source.head.startswith(CHUNK_MAGIC):
            raise InputError("is one chunk of a scene; open the .rad that lists it")
        self._source, self._context = source, context
        header, self.chunks_start = _header(
            partial(source.read_exactly, what="the header"),
            FILE_MAGIC,
            FileHeader,
            "header",
            context,
        )
        self.header: FileHeader = header
        if header.type != "gsplat":
            raise InputError(f"holds the type {header.type!r:.40}; only gsplat is read")
        context.limits.check("splats", header.count)
        self.chunk_size = header.chunk_size or header.count or 1
        if len(header.chunks) != (needed := -(-header.count // self.chunk_size)):
            raise InputError(f"lists {len(header.chunks):,} chunks, but its count needs {needed:,}")
        self._refuse_overlaps()
        self.space = Space.from_json(header.convertkit or {})

    def _refuse_overlaps(self) -> None:
        """Chunks that shared bytes would let a small file claim any number of splats."""
        ends: dict[str | None, int] = {}
        for each in sorted(self.header.chunks, key=lambda each: each.offset):
            if each.offset < ends.get(each.filename, 0):
                raise InputError("has chunks that overlap")
            ends[each.filename] = each.offset + each.bytes
        if None in ends:
            self._source.require(self.chunks_start + ends[None], "its chunks")

    def chunk(self, number: int, *, is_wanted_whole: bool = True) -> "Chunk":
        """A chunk that is wanted whole is fetched in one request."""
        span, where = self.header.chunks[number], f"chunk {number}"
        file, start = self._source, self.chunks_start + span.offset
        if span.filename:
            file, start = file.sibling(span.filename), 0
            if not file.exists() or file.is_folder:
                raise InputError(f"{span.filename!r:.200} is missing; a .rad needs all its chunks")
        file.require(start + span.bytes, where)
        whole = file.read_exactly(start, span.bytes, where) if is_wanted_whole else None

        def read(offset: int, length: int) -> bytes:
            if offset + length > span.bytes:
                raise InputError(f"{where} needs more than the {span.bytes:,} bytes that it has")
            if whole is None:
                return file.read_exactly(start + offset, length, where)
            return whole[offset : offset + length]

        base = number * self.chunk_size
        count = min(self.chunk_size, self.header.count - base)
        if count * _LEAST_SPLAT_BYTES > _MOST_EXPANSION * span.bytes:
            raise InputError(f"{where} is too short for {count:,} splats")
        chunk = Chunk(read, where, self._context)
        if (chunk.header.base, chunk.header.count) != (base, count):
            raise InputError(f"{where} should hold {count:,} splats, starting at {base:,}")
        return chunk


class Chunk:
    def __init__(self, read: Read, where: str, context: Context) -> None:
        self._read, self._where, self._limits = read, where, context.limits
        header, end = _header(read, CHUNK_MAGIC, ChunkHeader, where, context)
        self.header: ChunkHeader = header
        self.payload_start = end + 8
        self.properties = {each.property: each for each in header.properties}

    @property
    def payload_bytes(self) -> int:
        """As the number before the payload gives it. The header repeats it."""
        return int.from_bytes(self._read(self.payload_start - 8, 8), "little")

    def values(self, name: str, width: int, count: int | None = None) -> Array:
        """(width, N), as `encodings.decode` gives them. A palette has a `count` of its own."""
        if (entry := self.properties.get(name)) is None:
            raise InputError(f"{self._where} has no {name}")
        size = width * (count or self.header.count) * stored_type(entry).itemsize
        self._limits.check("decompressed_bytes", size)
        data = self._read(self.payload_start + entry.offset, entry.bytes)
        if entry.compression == "gz":  # Despite the name, it is bare deflate.
            try:
                most = min(size, _MOST_EXPANSION * len(data)) + 1
                data = zlib.decompressobj(-15).decompress(data, most)
            except zlib.error as error:
                raise InputError(f"{name} in {self._where} is damaged: {error}") from error
        elif entry.compression is not None:
            raise InputError(f"{name} has the unknown compression {entry.compression!r:.40}")
        if len(data) != size:
            raise InputError(f"{name} in {self._where} should unpack to {size:,} bytes")
        with np.errstate(all="ignore"):
            return decode(entry, data, width)
