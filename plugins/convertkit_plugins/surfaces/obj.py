"""Wavefront OBJ, with an MTL and a JPEG beside it."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from convertkit.meshing import bake_texture
from convertkit.model.surface import Surface
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import blocks
from convertkit_plugins.surfaces.frames import placed, y_up_metres

_MARK = "# Made by convertkit\n"


def write(surface: Surface, sink: Sink, context: Context) -> None:
    # Readers split a line at spaces, end it at #, and take a leading - for an option.
    stem = re.sub(r"[\s#\\]|^-", "_", PurePosixPath(sink.basename).stem)
    material, picture = f"{stem}.mtl", f"{stem}.texture.jpg"
    start = f"{_MARK}mtllib {material}\n".encode(errors="surrogateescape")

    def old_files(old: Source) -> Iterator[str]:
        if old.head.startswith(start):
            yield from (material, picture)

    sink.replaces(old_files)
    texture = bake_texture(surface)
    sink.sibling(picture).write(texture.jpeg)
    settings = f"newmtl surface\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {picture}\n"
    sink.sibling(material).write(settings.encode(errors="surrogateescape"))
    vertices, normals = placed(surface, y_up_metres(surface))
    corners = np.dstack([surface.triangles, texture.triangles, surface.triangles]) + 1
    with sink.open() as file:
        file.write(start)
        if credit := surface.space.credit:
            file.write(f"# Credit: {json.dumps(credit)}\n".encode())
        _lines(file, b"v %.9g %.9g %.9g\n", vertices)
        _lines(file, b"vn %.4f %.4f %.4f\n", normals)
        _lines(file, b"vt %.6f %.6f\n", texture.uvs * [1, -1] + [0, 1])
        file.write(b"usemtl surface\n")
        _lines(file, b"f %d/%d/%d %d/%d/%d %d/%d/%d\n", corners)


def _lines(file: BinaryIO, line: bytes, values: NDArray[Any]) -> None:
    for rows in blocks(len(values)):
        file.write(line * len(values[rows]) % tuple(values[rows].ravel().tolist()))
