"""Rewrites a TIFF file, whose tags lie among those that describe its pixels."""

import struct
from collections.abc import Iterator
from typing import Any

from convertkit.photos.exif import ORIENTATION, upright_xmp

_XMP = 700
_PIXELS = {273: 279, 324: 325}  # The tags of the offsets of strips and tiles, and of their sizes.
_LAYOUT = (254, 256, 257, 258, 259, 262, 266, 277, 278, 280, 281, 284, 292, 293, 317, 322, 323)
_COLOUR = (301, 318, 319, 320, 332, 338, 339, 340, 341, 347, 529, 530, 531, 532, 34675)
_MODEL_AND_RESOLUTION = (271, 272, 282, 283, 296)
_NEEDED = {*_PIXELS, *_PIXELS.values(), *_LAYOUT, *_COLOUR, *_MODEL_AND_RESOLUTION}
_TYPES = dict(enumerate("BBHIQbBhiqfdI", 1)) | {16: "Q", 17: "q", 18: "Q"}
"""By TIFF's number for a type, a `struct` code of the same size."""


def rewritten_tiff(data: bytes, keep: bool) -> bytes:
    """What stays keeps its offset, so no offset needs to change. All else becomes zeros."""
    tiff = _Directory(data)
    if keep:
        new = bytearray(data)
        for tag, code, _entry, values in tiff:
            if tag == ORIENTATION:
                struct.pack_into(tiff.order + code, new, values.start, 1)
            elif tag == _XMP:
                new[values] = upright_xmp(data[values])
        return bytes(new)
    entries, spans, numbers = [], [slice(0, tiff.header_size)], dict[int, Any]()
    for tag, code, entry, values in tiff:
        if tag in _NEEDED:
            entries.append(data[entry])
            spans += [values] * (not entry.start <= values.start < entry.stop)
            numbers[tag] = struct.iter_unpack(tiff.order + code, data[values])
    for offsets, sizes in _PIXELS.items():
        if offsets in numbers:
            pairs = zip(numbers[offsets], numbers[sizes], strict=True)
            spans += [slice(start, start + size) for (start,), (size,) in pairs]
    new, done = bytearray(len(data)), 0
    for span in sorted(spans, key=lambda each: each.start):
        rest = slice(max(done, span.start), span.stop)  # Spans may overlap in a damaged file.
        new[rest], done = data[rest], max(done, span.stop)
    directory = tiff.packed(entries)
    new[tiff.start : tiff.start + len(directory)] = directory
    return bytes(new[: max(done, tiff.start + len(directory))])


class _Directory:
    """The first list of tags in a TIFF or BigTIFF file, which describes its main picture."""

    def __init__(self, data: bytes) -> None:
        self._data, self.order = data, "<" if data[:2] == b"II" else ">"
        is_big = 43 in data[2:4]
        self._word, self._count = ("Q", "Q") if is_big else ("I", "H")
        self.header_size = 16 if is_big else 8
        self.start = self._number(self._word, self.header_size // 2)

    def _number(self, code: str, offset: int) -> int:
        return int(struct.unpack_from(self.order + code, self._data, offset)[0])

    def __iter__(self) -> Iterator[tuple[int, str, slice, slice]]:
        """Each tag, the `struct` code of its values, and where its entry and its values lie."""
        word = struct.calcsize(self.order + self._word)
        first, step = self.start + struct.calcsize(self.order + self._count), 4 + 2 * word
        for at in range(first, first + step * self._number(self._count, self.start), step):
            tag, kind, count = struct.unpack_from(f"{self.order}HH{self._word}", self._data, at)
            if code := _TYPES.get(kind):
                size, start = count * struct.calcsize(self.order + code), at + 4 + word
                start = start if size <= word else self._number(self._word, start)
                yield tag, code, slice(at, at + step), slice(start, start + size)

    def packed(self, entries: list[bytes]) -> bytes:
        """A directory of these entries, with none after it."""
        count = struct.pack(self.order + self._count, len(entries))
        return b"".join([count, *entries, struct.pack(self.order + self._word, 0)])
