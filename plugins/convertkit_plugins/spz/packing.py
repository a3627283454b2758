"""Deflates a piece of an array with the encoder that suits it."""

from zlib_ng import zlib_ng

from convertkit_plugins.spz.deflate.stream import deflated
from convertkit_plugins.spz.encode import Bytes
from convertkit_plugins.spz.gzip_pieces import Piece

_FEW_BYTES = 48 << 10
"""A shorter piece goes to zlib, so that a small scene need not load or compile our encoder."""
_STRATEGIES = (zlib_ng.Z_HUFFMAN_ONLY, zlib_ng.Z_RLE, zlib_ng.Z_DEFAULT_STRATEGY)
_SEARCHES = {
    "positions": (4, 1),
    "alphas": (8, 8),
    "colours": (3, 1),
    "scales": (3, 3),
    "harmonics": (8, 3),
}
"""For each array: about the fewest bytes that repay a repeat, and how far apart repeats start."""
_MUCH_SAVED = 0.12
"""As a share of the packed size. Repeats save a trained scene's SH under a tenth."""


def pack_bytes(plain: bytes | memoryview) -> Piece:
    return _piece(plain, min((_by_zlib(plain, each) for each in _STRATEGIES), key=len))


def pack_rows(rows: Bytes, name: str, width: int) -> Piece:
    """Some rows of the array with this name, which has `width` bytes for each splat."""
    text = rows.ravel()
    if len(text) < _FEW_BYTES:
        return pack_bytes(text.data)
    # A rotation repeats only as a whole.
    packed, saved = deflated(text, *_SEARCHES.get(name, (width, width)))
    # SH that came from a SOG's palette have so many repeats that zlib's longer search may pay.
    if name == "harmonics" and saved > _MUCH_SAVED * len(packed):
        packed = min(packed, memoryview(_by_zlib(text.data)), key=len)
    return _piece(text.data, packed)


def _by_zlib(plain: bytes | memoryview, strategy: int = zlib_ng.Z_DEFAULT_STRATEGY) -> bytes:
    deflater = zlib_ng.compressobj(5, wbits=-15, memLevel=9, strategy=strategy)
    return deflater.compress(plain) + deflater.flush(zlib_ng.Z_SYNC_FLUSH)


def _piece(plain: bytes | memoryview, packed: bytes | memoryview) -> Piece:
    return Piece(packed, len(plain), zlib_ng.crc32(plain))
