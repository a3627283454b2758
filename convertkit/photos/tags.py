"""Rewrites a photo's file without the tags that tell where, when and by whom it was taken.

The compressed pixels are copied as they are. Only what is known to be harmless is kept, because
makers hide places and serial numbers in blocks of their own, and append whole pictures and videos.
Each function also resets the orientation, and with `keep` does nothing else.
"""

import re
import struct
from zlib import crc32

from convertkit.errors import InputError
from convertkit.photos.exif import HEADER, cleaned_exif, upright_exif, upright_xmp
from convertkit.photos.tiff_tags import rewritten_tiff

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_APP1, _JPEG_COMMENT, _JPEG_END = 0xE1, 0xFE, 0xD9
# The colour profile, and Adobe's note of how the colours are coded.
_JPEG_NEEDED = ((0xE2, b"ICC_PROFILE\0"), (0xEE, b"Adobe"))
_PNG_NEEDED = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT pHYs".split()
_WEBP_NEEDED = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04


def rewritten(data: bytes, name: str, *, keep: bool) -> bytes:
    """The file of a JPEG, PNG, WebP or TIFF picture. A BMP file has no tags."""
    rewrite = {
        b"\xff\xd8": _jpeg,
        b"\x89P": _png,
        b"RI": _webp,
    }
    rewrite |= dict.fromkeys((b"II", b"MM"), rewritten_tiff)
    try:
        return rewrite[data[:2]](data, keep) if data[:2] != b"BM" else data
    except (struct.error, LookupError, ValueError, OverflowError) as error:
        cause = "cannot be decoded: it is damaged or cut short, so its tags cannot be removed"
        raise InputError(cause, name) from error


def _jpeg(data: bytes, keep: bool) -> bytes:
    parts, start = [data[:2]], 2
    in_scan = False
    while found := _JPEG_MARKER.search(data, start):
        at, kind = found.start(), found[0][1]
        if in_scan or keep:
            parts.append(data[start:at])
        if kind == _JPEG_END:
            return b"".join([*parts, data[at:] if keep else found[0]])
        start = at + 2 + max(2, struct.unpack_from(">H", data, at + 2)[0])
        in_scan = kind == 0xDA
        if (body := _jpeg_body(kind, data[at + 4 : start], keep)) is not None:
            parts.append(found[0] + struct.pack(">H", len(body) + 2) + body)
    return b"".join([*parts, data[start:] * (in_scan or keep)])  # Decoders forgive a missing end.


def _jpeg_body(kind: int, body: bytes, keep: bool) -> bytes | None:
    if kind == _JPEG_APP1 and body.startswith(HEADER):
        return upright_exif(body) if keep else cleaned_exif(body) or None
    if keep:
        return upright_xmp(body) if kind == _JPEG_APP1 else body
    if kind == 0xE0 and body.startswith(b"JFIF\0"):
        return body[:12] + bytes(2)  # with a thumbnail of 0×0 pixels
    is_needed = any(kind == each and body.startswith(word) for each, word in _JPEG_NEEDED)
    return body if is_needed or not (kind >> 4 == 0xE or kind == _JPEG_COMMENT) else None


def _bare_exif(exif: bytes, keep: bool) -> bytes:
    """PNG and WebP leave out the header that EXIF data has in a JPEG file; some writers do not."""
    whole = HEADER + exif.removeprefix(HEADER)
    if keep:
        return upright_exif(whole)[-len(exif) :]
    return cleaned_exif(whole).removeprefix(HEADER)


def _png(data: bytes, keep: bool) -> bytes:
    parts, start, kind = [data[:8]], 8, b""
    while kind != b"IEND" and start < len(data):
        size, kind = struct.unpack_from(">I4s", data, start)
        chunk, start = data[start : start + size + 12], start + size + 12
        if kind == b"eXIf" and (body := _bare_exif(chunk[8:-4], keep)):
            parts.append(
                struct.pack(f">I4s{len(body)}sI", len(body), kind, body, crc32(kind + body))
            )
        elif keep or kind in _PNG_NEEDED:
            parts.append(chunk)
    return b"".join([*parts, data[start:] * keep])


def _webp(data: bytes, keep: bool) -> bytes:
    chunks, start = [], 12
    end = min(len(data), 8 + struct.unpack_from("<I", data, 4)[0])
    while start < end:
        kind, size = struct.unpack_from("<4sI", data, start)
        body, start = data[start + 8 : start + 8 + size], start + 8 + size + size % 2
        if kind == b"EXIF" and (body := _bare_exif(body, keep)):
            chunks.append((kind, body))
        elif keep or kind in _WEBP_NEEDED:
            chunks.append((kind, upright_xmp(body) if kind == b"XMP " else body))
    if not keep and chunks[0][0] == b"VP8X":
        gone = _WEBP_HAS_XMP | _WEBP_HAS_EXIF * (b"EXIF" not in dict(chunks))
        chunks[0] = b"VP8X", bytes([chunks[0][1][0] & ~gone]) + chunks[0][1][1:]
    whole = b"".join(struct.pack("<4sI", k, len(b)) + b + bytes(len(b) % 2) for k, b in chunks)
    return struct.pack("<4sI4s", b"RIFF", len(whole) + 4, b"WEBP") + whole + data[end:] * keep
