"""Builds files from the vectors in spec/vectors, with none of the product's code."""

import base64
import gzip
import io
import json
import struct
import zipfile

import numpy as np
import pytest
import zstandard
from PIL import Image

from tests.support.clouds import cloud_of, vectors

EXTENSION = "KHR_gaussian_splatting"


def each_case(name, needing=None):
    cases = [case for case in vectors(name)["cases"] if needing is None or needing in case]
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def case_named(name, start):
    return next(case for case in vectors(name)["cases"] if case["name"].startswith(start))


def input_of(case):
    splats = case.get("splats", "example")
    return cloud_of(vectors("example")["splats"] if splats == "example" else splats)


def options_of(format, case):
    given = case.get("options", {})
    return {f"{format}_{name}".replace("-", "_"): value for name, value in given.items()}


def assert_decoded(cloud, splats):
    fields = {"position": cloud.positions, "f_dc": cloud.sh_dc, "alpha": cloud.alphas}
    fields |= {"log_scale": cloud.log_scales, "rotation_wxyz": cloud.rotations}
    fields["f_rest"] = cloud.sh_rest.reshape(len(cloud), -1)
    for key, values in fields.items():
        expected = [splat.get(key, []) for splat in splats]
        np.testing.assert_allclose(values, expected, rtol=2e-6, atol=2e-6, err_msg=key)


def spz_file(case):
    header, extensions = bytes.fromhex(case["header"]), bytes.fromhex(case["extensions"])
    arrays = [bytes.fromhex(array) for array in case["arrays"].values() if array]
    if header[4] < 4:
        return gzip.compress(b"".join([header, *arrays, extensions]))
    streams = list(map(zstandard.compress, arrays))
    table = [struct.pack("<QQ", len(a), len(b)) for a, b in zip(streams, arrays, strict=True)]
    offset = struct.pack("<I12x", 32 + len(extensions))
    return b"".join([header, offset, extensions, *table, *streams])


def spz_payload(data):
    """The 16 bytes of header, then the arrays and extensions, whatever the container."""
    if not data.startswith(b"NGSP"):
        return gzip.decompress(data)
    [table] = struct.unpack_from("<I", data, 16)
    parts, offset = [data[:16]], table + 16 * data[15]
    for stored, plain in struct.iter_unpack("<QQ", data[table:offset]):
        parts.append(zstandard.decompress(data[offset : (offset := offset + stored)], plain))
    assert offset == len(data)
    return b"".join([*parts, data[32:table]])


def compressed_ply_file(case):
    return case["header"].encode() + bytes.fromhex(" ".join(case["tables"].values()))


def ksplat_file(case):
    parts = {"header": 4096, "section_header": 1024, "section_data": 0}
    return b"".join(bytes.fromhex(case[key]).ljust(size, b"\0") for key, size in parts.items())


def image_file(texels, size=(4, 4), kind="WEBP"):
    data = bytes(np.ravel(texels).tolist()).ljust(4 * size[0] * size[1], b"\0")
    Image.frombytes("RGBA", size, data).save(file := io.BytesIO(), kind, lossless=True, exact=True)
    return file.getvalue()


def sog_files(case, kind="WEBP"):
    images = {
        name: image_file(texels, (192, 1) if "centroids" in name else (4, 4), kind)
        for name, texels in case["texels"].items()
    }
    return images | {"meta.json": json.dumps(case["meta"]).encode()}


def zipped(files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return buffer.getvalue()


def gltf_document(attributes, **top):
    """A .gltf of one primitive. Lists become floats; arrays keep their type, and are normalised."""
    codes = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}
    data, views, accessors = b"", [], []
    for values in attributes.values():
        table = values if isinstance(values, np.ndarray) else np.array(values, np.float32)
        rows = [row.tobytes() + bytes(-row.nbytes % 4) for row in table]
        views.append({"buffer": 0, "byteOffset": len(data), "byteStride": len(rows[0])})
        views[-1]["byteLength"] = len(rows) * len(rows[0])
        data += b"".join(rows)
        accessor = {"bufferView": len(accessors), "componentType": codes[table.dtype.name]}
        accessor |= {"count": len(table), "normalized": table.dtype.kind != "f"}
        accessor |= {"min": table.min(0).tolist(), "max": table.max(0).tolist()}
        accessors.append(accessor | {"type": {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[table.shape[1]]})
    settings = {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}
    primitive = {"mode": 0, "attributes": {name: index for index, name in enumerate(attributes)}}
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return {
        "asset": {"version": "2.0"},
        "extensionsUsed": [EXTENSION],
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive | {"extensions": {EXTENSION: settings}}]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": uri, "byteLength": len(data)}],
        **top,
    }


def gltf_attributes(case):
    colors = np.array(case["attributes"]["COLOR_0"], np.uint8)
    return case["attributes"] | {"COLOR_0": colors}


def gltf_file(case):
    return json.dumps(gltf_document(gltf_attributes(case))).encode()


def glb_parts(data):
    """The document and the data chunk."""
    magic, version, length, size, kind = struct.unpack_from("<4sIII4s", data)
    assert (magic, version, length, kind, size % 4) == (b"glTF", 2, len(data), b"JSON", 0)
    assert struct.unpack_from("<I4s", data, 20 + size) == (length - 28 - size, b"BIN\0")
    return json.loads(data[20 : 20 + size]), data[28 + size :]


def splat4d_file(case):
    def packed(stream):
        payload = zstandard.compress(bytes.fromhex(stream["planes"]))
        fields = stream["attribute"], stream["kind"], stream["width"], len(stream["symbols"])
        return struct.pack("<BBBII", *fields, len(payload)), payload

    room, header = 1024, case["header"] | {"gops": []}
    body = b"".join(b"".join(packed(stream)) for stream in case["static"])
    header["static_section"] = {"offset": 12 + room, "len": len(body)}
    for index, streams in enumerate(case["chunks"]):
        descriptors, payloads = zip(*map(packed, streams), strict=True)
        chunk = b"".join([struct.pack("<H", len(streams)), *descriptors, *payloads])
        first = index * header["gop"]
        last = min(first + header["gop"], header["t"]) - 1
        span = {"offset": 12 + room + len(body), "len": len(chunk), "f0": first, "f1": last}
        header["gops"].append(span | {"t0": first / header["fps"], "t1": last / header["fps"]})
        body += chunk
    return (
        b"SP4D" + struct.pack("<HHI", 1, 0, room) + json.dumps(header).encode().ljust(room) + body
    )


def save(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
