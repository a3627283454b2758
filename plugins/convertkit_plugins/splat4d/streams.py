"""A stream: unsigned symbols as byte planes in zstd, and its descriptor."""

import struct
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import zstandard
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.runtime import allocate

Planes: TypeAlias = NDArray[np.uint8]
"""uint8 (width, ...): the bytes of each symbol, least significant first."""

DESCRIPTOR = struct.Struct("<BBBII")
_MOST_EXPANSION = 1 << 15  # zstd's densest block expands 4 bytes to 128 KiB.


class Descriptor(NamedTuple):
    attribute: int
    kind: int
    width: int
    symbols: int
    length: int
    """The bytes of the payload."""


class Stream(NamedTuple):
    descriptor: Descriptor
    payload: bytes | memoryview

    def expand(self, shape: tuple[int, ...], limits: Limits, what: str) -> Planes:
        """The planes of a stream that must hold symbols of this shape."""
        _, _, width, symbols, length = self.descriptor
        if symbols != (expected := int(np.prod(shape))):
            raise InputError(f"{what} has {symbols:,} symbols where {expected:,} belong")
        if width not in (1, 2, 4):
            raise InputError(f"{what} has symbols of {width} bytes, not 1, 2 or 4")
        if symbols * width > length * _MOST_EXPANSION:
            raise InputError(f"{what} has {length:,} bytes, too few for {symbols:,} symbols")
        limits.check("decompressed_bytes", symbols * width)
        planes = allocate(width * symbols, np.uint8)
        reader = zstandard.ZstdDecompressor().stream_reader(self.payload, read_across_frames=True)
        try:
            filled = reader.readinto(planes.data) if symbols else 0
            surplus = reader.read(1)  # also reaches the checksum
        except zstandard.ZstdError as error:
            raise InputError(f"{what} does not decompress ({error})") from error
        if filled < planes.size or surplus:
            raise InputError(f"{what} does not expand to the {planes.size:,} bytes that it states")
        return planes.reshape(width, *shape)


def zigzag(values: NDArray[np.int32]) -> NDArray[np.uint32]:
    return np.asarray((values << 1) ^ (values >> 31)).view(np.uint32)


def signed(planes: Planes) -> NDArray[np.signedinteger[Any]]:
    """The values whose zigzag codes are in `planes`, in the narrowest type that holds them."""
    width = len(planes)
    symbols = planes[-1].astype(f"u{width}", copy=False)
    for plane in planes[-2::-1]:
        symbols <<= 8
        symbols |= plane
    values = symbols & 1
    np.negative(values, out=values)
    values ^= symbols >> 1
    return np.asarray(values).view(f"i{width}")
