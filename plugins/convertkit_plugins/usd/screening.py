"""Checks the counts in a binary layer against its size, before OpenUSD is given the file.

OpenUSD allocates and fills whatever a count claims, so one damaged byte can cost it gigabytes.
"""

import struct
from contextlib import suppress

from convertkit import InputError, LimitError
from convertkit.plugin import Source

CRATE, ZIP = b"PXR-USDC", b"PK\3\4"

_SECTION = struct.Struct("<16sQQ")
_FIRST_VERSION_SCREENED = (0, 7)
_DEEPEST_PACKAGE = 16
# Integers shrink to two bits at best, and LZ4 then shrinks those by at most 255 times.
_MOST_PER_COMPRESSED_BYTE = 1024
# A value is 64 bits: these flags, a byte for its type, and the 48-bit offset of its data.
_ARRAY, _INLINED, _COMPRESSED = 1 << 63, 1 << 62, 1 << 61
_TIME_SAMPLES = 46
_DICTIONARY_AND_VECTORS = (31, 40, 41, 48, 49, 50)


def screen(source: Source) -> None:
    """A package's binary layers are screened too. Text layers have no counts."""
    if source.head.startswith((CRATE, ZIP)):
        _screen_file(source.buffer(), depth=0)


def _screen_file(data: memoryview, depth: int) -> None:
    if data[: len(CRATE)] == CRATE:
        _screen_layer(data)
    elif data[: len(ZIP)] == ZIP:
        if depth == _DEEPEST_PACKAGE:
            raise LimitError(f"has packages within packages, over {_DEEPEST_PACKAGE} deep")
        # OpenUSD ignores the archive's directory, and follows the headers of the files.
        start = 0
        with suppress(struct.error):
            while data[start : start + 4] == ZIP:
                size, _, name, extra = struct.unpack_from("<IIHH", data, start + 18)
                start += 30 + name + extra
                _screen_file(data[start : start + size], depth + 1)
                start += size


def _screen_layer(data: memoryview) -> None:
    if tuple(data[8:10]) < _FIRST_VERSION_SCREENED:
        return
    contents = _number(data, 16)
    for index in range(_count(data, contents, len(data) // _SECTION.size)):
        at = contents + 8 + index * _SECTION.size
        name, start, size = _SECTION.unpack(_bytes(data, at, _SECTION.size))
        section, most = _bytes(data, start, size), size * _MOST_PER_COMPRESSED_BYTE
        count = _count(section, 0, most)
        if name.startswith((b"TOKENS\0", b"PATHS\0")):
            _count(section, 8, most)
        if name.startswith(b"FIELDS\0"):
            at = 16 + _number(section, 8)
            values = _inflated(_bytes(section, at + 8, _number(section, at)), 8 * count)
            for (value,) in set(struct.iter_unpack("<Q", values)):
                _screen_value(data, value)


def _screen_value(data: memoryview, value: int, is_sample: bool = False) -> None:
    kind, at = value >> 48 & 0xFF, value & (1 << 48) - 1
    if value & _INLINED or not at:
        return
    if value & _ARRAY or kind in _DICTIONARY_AND_VECTORS:
        _count(data, at, len(data) * (_MOST_PER_COMPRESSED_BYTE if value & _COMPRESSED else 1))
    elif kind == _TIME_SAMPLES and not is_sample:
        # Two jumps: to the value that holds the times, and then to the list of the samples.
        times = at + _number(data, at)
        samples = times + 8 + _number(data, times + 8)
        listed = _bytes(data, samples + 8, 8 * _number(data, samples))
        for (each,) in {(_number(data, times),), *struct.iter_unpack("<Q", listed)}:
            _screen_value(data, each, is_sample=True)


def _inflated(packed: memoryview, size: int) -> bytes:
    """`size` bytes from a zero byte and one LZ4 block. The list of values is small."""
    stream, out = iter(packed[1:]), bytearray()

    def length(nibble: int) -> int:
        more = 255 if nibble == 15 else 0
        while more == 255:
            nibble += (more := next(stream))
        return nibble

    with suppress(StopIteration, IndexError):
        while len(out) < size:
            token = next(stream)
            out += bytes([next(stream) for _ in range(length(token >> 4))])
            distance = next(stream) | next(stream) << 8
            for _ in range(4 + length(token & 15)):
                out.append(out[-distance])
    if len(out) != size:
        raise _damaged()
    return bytes(out)


def _bytes(data: memoryview, start: int, size: int) -> memoryview:
    if start + size > len(data):
        raise _damaged()
    return data[start : start + size]


def _number(data: memoryview, at: int) -> int:
    return int.from_bytes(_bytes(data, at, 8), "little")


def _count(data: memoryview, at: int, most: int) -> int:
    if (count := _number(data, at)) > most:
        raise _damaged()
    return count


def _damaged() -> InputError:
    return InputError("the binary layer claims more than it holds; it is damaged or incomplete")
