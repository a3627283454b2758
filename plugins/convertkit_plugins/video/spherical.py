"""Tells players that a video is a panorama, as Google's Spherical Video specifications ask."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

WEBM_TAG = "spherical-video"
XML = (
    '<?xml version="1.0"?>'
    '<rdf:SphericalVideo xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">'
    "<GSpherical:Spherical>true</GSpherical:Spherical>"
    "<GSpherical:Stitched>true</GSpherical:Stitched>"
    "<GSpherical:StitchingSoftware>convertkit</GSpherical:StitchingSoftware>"
    "<GSpherical:ProjectionType>equirectangular</GSpherical:ProjectionType>"
    "</rdf:SphericalVideo>"
)
"""Version 1."""

_XML_UUID = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_FIELDS_BEFORE_CHILDREN = {
    **dict.fromkeys((b"moov", b"trak", b"mdia", b"minf", b"stbl"), 0),
    b"stsd": 8,
    b"avc1": 78,
    b"hvc1": 78,
}
_CHUNK_OFFSETS = {b"stco": "I", b"co64": "Q"}


def _box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(content), kind) + content


# Version 2: a whole sphere that is not turned, so every number is zero.
_PROJECTION = _box(b"proj", _box(b"prhd", bytes(16)) + _box(b"equi", bytes(20)))
_SPHERE = _box(b"sv3d", _box(b"svhd", bytes(4) + b"convertkit\0") + _PROJECTION)
_XML_BOX = _box(b"uuid", _XML_UUID + XML.encode())
_GROWTH = len(_SPHERE) + len(_XML_BOX)


def mark_mp4(path: Path) -> None:
    """Add both versions to a file with one track and its index first. PyAV can write neither."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(size)
        file.write(bytes(_GROWTH))
        file.flush()
        with mmap.mmap(file.fileno(), 0) as data:
            start, end = next((start, end) for kind, start, end in _boxes(data) if kind == b"moov")
            data.move(end + _GROWTH, end, size - end)
            data[start : end + _GROWTH] = _marked(data[start:end])


def _boxes(data: bytes | mmap.mmap) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of each box."""
    start = 0
    while start + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        yield kind, start, start + size
        start += max(size, 8)


def _marked(box: bytes) -> bytes:
    kind, content = box[4:8], box[8:]
    if kind in _CHUNK_OFFSETS:
        layout = f">{int.from_bytes(content[4:8])}{_CHUNK_OFFSETS[kind]}"
        offsets = (offset + _GROWTH for offset in struct.unpack(layout, content[8:]))
        return _box(kind, content[:8] + struct.pack(layout, *offsets))
    if (length := _FIELDS_BEFORE_CHILDREN.get(kind)) is None:
        return box
    fields, rest = content[:length], content[length:]
    children = [_marked(rest[start:end]) for _, start, end in _boxes(rest)]
    if kind == b"trak":
        children.append(_XML_BOX)
    elif kind in (b"avc1", b"hvc1"):
        children.insert(1, _SPHERE)  # It belongs right after the codec's configuration.
    return _box(kind, fields + b"".join(children))
