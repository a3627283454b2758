"""Damages a file as copies, editors and faulty exporters do.

Checksums and compression would turn most damage into one early error, so containers are
usually opened, damaged inside, and closed again correctly.
"""

import gzip
import io
import json
import re
import struct
import zipfile
from contextlib import suppress

from PIL import Image

from tests.support.vectors import zipped

_WHOLE = [0, 1, 2, 3, 4, 5, 64, 127, 128, 255, 256, 65535, 65536, 10**6, 2**24, 4 * 10**8]
_WHOLE += [2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**64 - 1, -1, -(2**31)]
_REAL = [0.0, -1.0, 0.5, 1e-45, 1e-30, 3e38, -3e38, float("inf"), float("-inf"), float("nan")]
_NUMBERS = [*_WHOLE, *_REAL, 1e-320, 1e200, 1e308, -1e308, 10**400]
_STRINGS = ["", " ", ".", "/", "../x", "a\0b", "a\nb", "é²", "\ud800", "%", "%00", "1", "x" * 5000]
_VALUES = [*_STRINGS, None, True, False, [], {}, [[]], [None], [{}], {"": None}]
_WORDS = [*map(str, _NUMBERS), "", "9" * 5000, "²", "é", "-", "1e", "0x10", "1,5", "#", '"', "\0"]


def mutate(data, random):
    """Different bytes, drawn from `random` alone."""
    while (damaged := _mutate(data, random)) == data:
        pass
    return damaged


def _mutate(data, random):
    if random.random() < 0.75:
        for start, inside in _CONTAINERS.items():
            if data.lstrip().startswith(start):
                # Earlier damage may have broken the container.
                with suppress(Exception):
                    return inside(data, random)
        if data.isascii():
            return _text(data, random)
    return _bytes(data, random)


def _bytes(data, random):
    data = bytearray(data or b"\0")
    # Headers and directories are at the ends, and the section headers of .ksplat at 4096.
    place = random.choice([random.randrange(len(data))] * 3 + [
        random.randrange(16),
        random.randrange(64),
        random.randrange(256),
        4096 + random.randrange(44),
        -random.randrange(128),
    ]) % len(data)  # fmt: skip
    length = random.choice([1, 2, 4, 8, 32, 512])
    match random.randrange(12):
        case 0 | 1:
            data[place] ^= 1 << random.randrange(8)
        case 2:
            data[place] = (data[place] + random.choice([-1, 1])) % 256
        case 3 | 4 | 5:
            width = random.choice([1, 2, 4, 4, 4, 8])
            place -= place % min(width, 4) * (random.random() < 0.7)
            data[place : place + width] = (random.choice(_WHOLE) % 256**width).to_bytes(
                width, "little"
            )
        case 6:
            real = struct.pack(random.choice(["<f", "<d"]), random.choice(_REAL))
            place -= place % 4
            data[place : place + len(real)] = real
        case 7:
            del data[place:]
        case 8:
            del data[place : place + length]
        case 9:
            data[place:place] = random.choice(
                [data[place : place + length], random.randbytes(length)]
            )
        case 10:
            data[place : place + length] = random.choice([b"\0", b"\xff"]) * length
        case 11:
            data += random.choice([bytes(data), random.randbytes(length)])
    return bytes(data)


def _text(data, random):
    lines = data.splitlines(keepends=True)
    line, other = random.randrange(len(lines) or 1), random.choice(lines or [b""])
    words = list(re.finditer(rb"[\w.+-]+", data))
    if not words or random.random() < 0.25:
        lines[line : line + 1] = random.choice([[], [other], [other, *lines[line : line + 1]]])
        return b"".join(lines)
    numbers = [word for word in words if word[0][-1:].isdigit()]
    word = random.choice(random.choice([words, numbers or words]))
    new = random.choice(_WORDS).encode() if random.random() < 0.7 else random.choice(words)[0]
    if random.random() < 0.1:  # Everywhere, so that tags and ids still agree.
        return re.sub(rb"\b%s\b" % re.escape(word[0]), lambda _: new, data)
    return data[: word.start()] + new + data[word.end() :]


def _json(data, random):
    holder = [json.loads(data)]

    def walk():
        """Down from the root, so that a long list of numbers is not chosen every time."""
        parent, key = holder, 0
        while isinstance(node := parent[key], dict | list) and node:
            if random.random() < (0.01 if parent is holder else 0.15):
                break
            parent, key = (
                node,
                random.choice(list(node if isinstance(node, dict) else range(len(node)))),
            )
        return parent, key

    parent, key = walk()
    value = parent[key]
    match random.randrange(10):
        case 0 | 1 if parent is not holder:
            del parent[key]
        case 2:
            elsewhere, its_key = walk()
            parent[key] = json.loads(json.dumps(elsewhere[its_key]))
        case 3 if isinstance(value, list):
            parent[key] = value * random.choice([2, 100])
        case 3 if isinstance(value, int | float):
            parent[key] = random.choice([value + 1, value - 1, -value, 2 * value, value / 1])
        case 4 | 5 | 6:
            parent[key] = random.choice(_STRINGS if isinstance(value, str) else _NUMBERS)
        case _:
            parent[key] = random.choice([*_VALUES, [value], str(value)])
    return json.dumps(holder[0]).encode()


def _ply(data, random):
    header, end, body = data.partition(b"end_header\n")
    match random.randrange(4):
        case 0:
            return header + end + _mutate(body, random)
        case 1:  # The few lines that say how much there is.
            line = random.choice(
                re.findall(rb"(?:element|format|comment|property list) .*", header)
            )
            return header.replace(line, _text(line, random), 1) + end + body
        case 2:
            line = random.choice(re.findall(rb"(?<=property )\w+ .*", header))
            kind = random.choice([b"char", b"uchar", b"ushort", b"int", b"uint", b"list uchar int"])
            return header.replace(line, kind + line[line.index(b" ") :], 1) + end + body
    return _text(header, random) + end + body


def _gzip(data, random):
    return gzip.compress(_bytes(gzip.decompress(data), random), 1, mtime=0)


def _zip(data, random):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return zipped(mutate_files(files, random))


def _webp(data, random):
    image = Image.open(io.BytesIO(data), formats=["WEBP"])
    if max(image.size) > 4096:
        return _bytes(data, random)
    match random.randrange(4):
        case 0:  # A lossless header gives each side, less 1, in 14 bits.
            width, height = (random.choice([0, 63, 4095, 16382]) for _ in range(2))
            return data[:21] + struct.pack("<I", width | height << 14 | 1 << 28) + data[25:]
        case 1:
            image = image.resize([random.choice([1, 3, side + 1, 2 * side]) for side in image.size])
        case 2:
            image = image.convert("RGB")
        case 3:
            pixels = image.convert("RGBA").tobytes()
            image = Image.frombytes("RGBA", image.size, _bytes(pixels, random) + pixels)
    image.save(buffer := io.BytesIO(), "WEBP", lossless=True, exact=True, method=0, quality=0)
    return buffer.getvalue()


def _glb(data, random):
    end = 20 + int.from_bytes(data[12:16], "little")
    if random.random() < 0.25:
        return data[:end] + _bytes(data[end:], random)
    text = _json(data[20:end], random)
    text += b" " * (-len(text) % 4)
    lengths = struct.pack("<II", len(data) - end + 20 + len(text), len(text))
    return data[:8] + lengths + b"JSON" + text + data[end:]


def _splat4d(data, random):
    end = 12 + int.from_bytes(data[8:12], "little")
    if random.random() < 0.4:
        return data[:end] + _bytes(data[end:], random)
    text = _json(data[12:end], random).replace(b", ", b",").replace(b": ", b":").ljust(end - 12)
    return data[:8] + struct.pack("<I", len(text)) + text + data[end:]


_CONTAINERS = {b"{": _json, b"[": _json, b"ply": _ply, b"\x1f\x8b": _gzip, b"PK": _zip}
_CONTAINERS |= {b"RIFF": _webp, b"glTF": _glb, b"SP4D": _splat4d}


def mutate_files(files, random):
    """A copy of `files`, bytes by path, in which one is damaged, missing or another's twin."""
    files, names = dict(files), sorted(files)
    indexes = [name for name in names if name.endswith((".json", ".gltf"))]
    name = random.choice(random.choice([names, indexes or names]))
    chance = random.random() if len(files) > 1 else 1
    if chance < 0.02:
        del files[name]
    elif chance < 0.04:
        files[name] = files[random.choice([other for other in names if other != name])]
    else:
        files[name] = mutate(files[name], random)
    return files
