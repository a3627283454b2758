"""Files put together from the spec's vectors, with none of convertkit's code."""

import json
import struct
import zlib

from tests.support.clouds import random_cloud, vectors
from tests.support.specimens import Specimen, written

FLOATS, TREE, PALETTE = vectors("rad")["cases"]


def _padded(data):
    return data + bytes(-len(data) % 8)


def _framed(magic, header):
    text = json.dumps(header).encode()
    return magic + struct.pack("<I", len(text)) + _padded(text)


def chunk_of(case, compression=None, base=0):
    entries, payload = [], b""
    for each in case["properties"]:
        entry = each | {"offset": len(payload), "compression": compression}
        data = bytes.fromhex(entry.pop("data"))
        data = zlib.compress(data, wbits=-15) if compression else data
        entries.append(entry | {"bytes": len(data)})
        payload += _padded(data)
    header = {"version": 1, "base": base, "payloadBytes": len(payload), "properties": entries}
    return _framed(b"RADC", header | case["header"]) + struct.pack("<Q", len(payload)) + payload


def file_of(case, compression=None, **changes):
    chunk = chunk_of(case, compression)
    header = {"version": 1, "type": "gsplat", "allChunkBytes": len(chunk)}
    header |= {"chunks": [{"offset": 0, "bytes": len(chunk)}]} | case["header"] | changes
    return _framed(b"RAD0", header) + chunk


def with_property(case, name, **changes):
    entries = [each | changes if each["property"] == name else each for each in case["properties"]]
    return case | {"properties": entries}


def in_several_files():
    files = {f"a-{number}.radc": chunk_of(FLOATS, "gz", 3 * number) for number in range(2)}
    chunks = [{"offset": 0, "bytes": len(data), "filename": name} for name, data in files.items()]
    header = {"version": 1, "type": "gsplat", "count": 6, "maxSh": 1, "chunkSize": 3}
    header |= {"allChunkBytes": sum(map(len, files.values())), "chunks": chunks}
    return Specimen("a.rad", {"a.rad": _framed(b"RAD0", header)} | files)


def rad():
    by_hand = [Specimen.of("a.rad", file_of(case)) for case in (TREE, FLOATS, PALETTE)]
    return [*by_hand, in_several_files(), written(random_cloud(12, origin=(5e6, 1, 2)), "a.rad")]


MAKERS = [rad]
