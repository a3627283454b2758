"""A bare triangle mesh as a GLB: one node, one primitive, and no material."""

import struct

import numpy as np
import orjson

from convertkit.plugin import Sink
from convertkit_plugins.collision.meshing import Mesh

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


def write_glb(mesh: Mesh, asset: dict[str, str], sink: Sink) -> None:
    points = np.ascontiguousarray(mesh.vertices, "<f4")
    indices = np.ascontiguousarray(mesh.triangles, "<u4")
    size = points.nbytes + indices.nbytes
    bounds = {"min": points.min(0).tolist(), "max": points.max(0).tolist()}
    document = {
        "asset": {"version": "2.0", **asset},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": _FLOAT, "count": len(points), "type": "VEC3"}
            | bounds,
            {"bufferView": 1, "componentType": _UNSIGNED_INT, "count": indices.size}
            | {"type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": offset, "byteLength": part.nbytes, "target": target}
            for offset, part, target in [
                (0, points, _VERTEX_BUFFER),
                (points.nbytes, indices, _INDEX_BUFFER),
            ]
        ],
        "buffers": [{"byteLength": size}],
    }
    text = orjson.dumps(document)
    text += b" " * (-len(text) % 4)
    with sink.open() as file:
        file.write(struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON"))
        file.write(text + struct.pack("<I4s", size, b"BIN\0"))
        file.write(points.data)
        file.write(indices.data)
