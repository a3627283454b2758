"""A plain PLY of coloured points, as the points of a camera set."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import CameraSet, InputError
from convertkit.codecs.ply import Element, header_bytes, read_header, read_rows
from convertkit.codecs.ply_comments import parse_comments, space_comments
from convertkit.model.cameras import Points, report_dropped
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import allocate, blocks, map_blocks

_POSITION = ("x", "y", "z")
_COLOR = ("red", "green", "blue")
_COLOR_SPELLINGS = (_COLOR, tuple(f"diffuse_{name}" for name in _COLOR), ("r", "g", "b"))
_GREY = 128


def read(source: Source, context: Context) -> CameraSet:
    header = read_header(source, context.limits)
    vertex = header.elements.get("vertex", Element("vertex", 0))
    names = {name.lower(): name for name in vertex.columns}
    if not names.keys() >= set(_POSITION):
        raise InputError("the PLY has no 'vertex' element with the columns x, y and z")
    context.limits.check("splats", vertex.count)
    color = next((each for each in _COLOR_SPELLINGS if names.keys() >= set(each)), ())
    rows, space = read_rows(source, header, "vertex"), parse_comments(header.comments).space
    positions = allocate((len(rows), 3), np.float64)
    colors = allocate((len(rows), 3), np.uint8)
    channels = [rows[names[name]] for name in color]
    gain = 255 / _full_scale(channels) if channels else 0

    def convert(block: slice) -> None:
        for axis, name in enumerate(_POSITION):
            positions[block, axis] = rows[names[name]][block]
            if space.origin[axis]:
                positions[block, axis] += space.origin[axis]
            values = np.nan_to_num(channels[axis][block] * gain) if channels else _GREY
            colors[block, axis] = np.rint(np.clip(values, 0, 255))

    map_blocks(convert, len(rows))
    # Trainers pad their point files with normals that are all 0.
    others = [own for name, own in names.items() if name not in (*_POSITION, *color)]
    if used := [name for name in others if rows[name].any()]:
        context.report.add("dropped", "extras", f"the points' columns {', '.join(used)}")
    return CameraSet(
        points=Points(positions=positions, colors=colors), space=space.replace(origin=(0, 0, 0))
    )


def _full_scale(channels: list[NDArray[Any]]) -> int:
    """The stored value of white."""
    brightest = max(np.fmax.reduce(channel, initial=0) for channel in channels)
    if channels[0].dtype.kind == "f" and brightest < 2:
        return 1
    return 65535 if channels[0].itemsize == 2 and brightest > 255 else 255


def write(cameras: CameraSet, sink: Sink, context: Context) -> None:
    report_dropped(cameras, ("images", "tracks"), "a point PLY", context.report)
    points = cameras.points

    def fits_float32(rows: slice) -> bool:
        block = points.positions[rows]
        return np.array_equal(block, block.astype(np.float32), equal_nan=True)

    single = all(map_blocks(fits_float32, len(points)))
    columns = dict.fromkeys(_POSITION, "f4" if single else "f8") | dict.fromkeys(_COLOR, "u1")
    vertex = Element("vertex", len(points), columns)
    with sink.open() as file:
        file.write(header_bytes([vertex], space_comments(cameras.space)))
        for block in blocks(len(points)):
            rows = np.empty(block.stop - block.start, vertex.dtype())
            for axis in range(3):
                rows[_POSITION[axis]] = points.positions[block, axis]
                rows[_COLOR[axis]] = points.colors[block, axis]
            file.write(rows.data)
