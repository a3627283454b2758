"""The JSON headers of a file and of its chunks, as typed records."""

from typing import Annotated, Any

from msgspec import Meta, Struct

CHUNK_SPLATS = 65_536
"""Spark finds a splat's chunk by dividing by this, whatever `chunkSize` says."""
BANDS = {"sh1": slice(0, 3), "sh2": slice(3, 8), "sh3": slice(8, 15)}
"""The coefficients of `sh_rest` that each property holds."""

Whole = Annotated[int, Meta(ge=0, lt=2**53)]
Number = Annotated[float, Meta(ge=-1e30, le=1e30)]
Degree = Annotated[int, Meta(ge=0, le=3)]


class Record(Struct, rename="camel", omit_defaults=True, kw_only=True):
    pass


class ChunkRange(Record, kw_only=True):
    offset: Whole
    bytes: Whole
    filename: str | None = None


class FileHeader(Record, kw_only=True):
    version: int
    type: str
    count: Whole
    max_sh: Degree = 0
    lod_tree: bool = False
    chunk_size: Whole | None = None
    all_chunk_bytes: Whole
    chunks: list[ChunkRange]
    splat_encoding: Any = None
    sh_code_count: Whole | None = None
    convertkit: dict[str, Any] | None = None
    """The scene's `Space`. Spark passes over keys that it does not know."""


class Property(Record, kw_only=True):
    offset: Whole
    bytes: Whole
    property: str
    encoding: str
    compression: str | None = None
    min: Number | None = None
    max: Number | None = None


class ChunkHeader(Record, kw_only=True):
    version: int
    base: Whole
    count: Whole
    payload_bytes: Whole
    max_sh: Degree = 0
    lod_tree: bool = False
    splat_encoding: Any = None
    properties: list[Property]


def padded(size: int) -> int:
    """Each header and each property is followed by zeros, up to a multiple of 8 bytes."""
    return size + -size % 8
