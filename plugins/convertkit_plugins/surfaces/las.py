"""LAS 1.4 with point format 7, which has colour, and its compressed form LAZ."""

import math

import laspy
import numpy as np
from laspy.vlrs.known import WktCoordinateSystemVlr

from convertkit import CameraSet, UnsupportedError
from convertkit.model.surface import Surface, on_a_map
from convertkit.plugin import Context, Sink
from convertkit_plugins.surfaces.points import points_of

_STEPS = 1e7
"""Each axis has at least this many steps across the scene, and fewer than ten times as many."""
_DATE_AT, _DATE_BYTES = 90, 4
_TEXT_RECORD = 3
_MOST_RECORD_BYTES = 65_535


def write(model: Surface | CameraSet, sink: Sink, context: Context) -> None:
    found = points_of(model, context)
    finite = np.isfinite(found.points.positions).all(1)
    context.report.add("dropped", "points", "points that are not finite", int((~finite).sum()))
    if not finite.any():
        raise UnsupportedError("none of the points is finite")
    positions, wkt = on_a_map(found.points.positions[finite], found.space, context.report)

    header = laspy.LasHeader(version="1.4", point_format=7)
    header.generating_software = "convertkit"
    header.global_encoding.wkt = True  # Point format 7 requires it, with a system or without.
    step = 10.0 ** math.floor(math.log10((np.ptp(positions, axis=0).max() or 1) / _STEPS))
    header.scales, header.offsets = np.full(3, step), np.floor(positions.min(0) / step) * step
    if wkt:
        header.vlrs.append(WktCoordinateSystemVlr(wkt))
    if credit := found.space.credit.encode():
        record = laspy.VLR("LASF_Spec", _TEXT_RECORD, "Credit", credit[:_MOST_RECORD_BYTES])
        header.vlrs.append(record)
        lost = max(0, len(credit) - _MOST_RECORD_BYTES)
        context.report.add("dropped", "credit", "bytes at the end of the credit", lost)

    data = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(positions), header=header))
    data.x, data.y, data.z = positions.T
    data.red, data.green, data.blue = found.points.colors[finite].T.astype(np.uint16) * 257
    data.return_number[:] = data.number_of_returns[:] = 1
    with sink.open() as file:
        data.write(file, do_compress=sink.basename.lower().endswith(".laz"))
        # laspy stamps today's date, and the same input is to give the same bytes on any day.
        file.seek(_DATE_AT)
        file.write(bytes(_DATE_BYTES))
