"""A binary PLY of coloured vertices and triangles, in the scene's own axes and unit."""

import numpy as np

from convertkit.codecs.ply import Element, header_bytes
from convertkit.codecs.ply_comments import space_comments
from convertkit.model.surface import Surface
from convertkit.plugin import Context, Sink

_COLUMNS = dict.fromkeys("xyz", "f4") | dict.fromkeys(("red", "green", "blue"), "u1")
_END = b"end_header\n"


def write(surface: Surface, sink: Sink, context: Context) -> None:
    vertex = Element("vertex", len(surface.vertices), _COLUMNS)
    rows = np.rec.fromarrays([*surface.vertices.T, *surface.colors.T], vertex.dtype())
    faces = np.empty(len(surface), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, surface.triangles
    header = header_bytes([vertex, Element("face", len(faces))], space_comments(surface.space))
    with sink.open() as file:
        file.write(header.removesuffix(_END) + b"property list uchar int vertex_indices\n" + _END)
        file.write(rows.tobytes())
        file.write(faces.tobytes())
