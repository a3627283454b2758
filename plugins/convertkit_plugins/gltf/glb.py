"""The binary container: a header, a chunk of JSON and a chunk of data."""

import struct
from dataclasses import dataclass

from convertkit import InputError
from convertkit.plugin import Source

MAGIC = b"glTF"
MAX_BYTES = 2**32 - 4
"""The header gives the file's length, a multiple of 4, as a u32."""

_HEADER = struct.Struct("<4sII")
_CHUNK = struct.Struct("<I4s")
_JSON, _BIN = b"JSON", b"BIN\0"


@dataclass(frozen=True)
class Chunks:
    """Where the parts of a GLB lie."""

    length: int
    """Of the whole file, by its header."""
    json: range
    binary: range | None


def find_chunks(source: Source) -> Chunks:
    _, version, length = _HEADER.unpack(source.read_exactly(0, _HEADER.size, "the GLB header"))
    if version != 2:
        raise InputError(f"is GLB version {version}; only version 2 can hold splats")
    source.require(length, "the GLB, by its header,")
    kind, json = _chunk_at(source, _HEADER.size)
    if kind != _JSON:
        raise InputError(f"the first GLB chunk has the type {kind!r}, where JSON belongs")
    binary = None
    if json.stop + _CHUNK.size <= length:
        kind, span = _chunk_at(source, json.stop)
        binary = span if kind == _BIN else None
    return Chunks(length, json, binary)


def _chunk_at(source: Source, offset: int) -> tuple[bytes, range]:
    size, kind = _CHUNK.unpack(source.read_exactly(offset, _CHUNK.size, "a GLB chunk's header"))
    start = offset + _CHUNK.size
    source.require(start + size, "a GLB chunk")
    return kind, range(start, start + size)


def padding(size: int) -> int:
    return -size % 4


def file_size(json: bytes, data_size: int) -> int:
    chunks = (_CHUNK.size + size + padding(size) for size in (len(json), data_size))
    return _HEADER.size + sum(chunks)


def front(json: bytes, data_size: int) -> bytes:
    """All that comes before the data, which the caller pads with zeros."""
    text = json + b" " * padding(len(json))
    return (
        _HEADER.pack(MAGIC, 2, file_size(json, data_size))
        + _CHUNK.pack(len(text), _JSON)
        + text
        + _CHUNK.pack(data_size + padding(data_size), _BIN)
    )
