"""Binary STL."""

import numpy as np

from convertkit.model.surface import Surface
from convertkit.plugin import Context, Sink
from convertkit_plugins.surfaces.frames import z_up_millimetres

_HEADER = b"convertkit".ljust(80)
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])


def write(surface: Surface, sink: Sink, context: Context) -> None:
    context.report.add("dropped", "colors", "the colours, which STL cannot hold")
    if not surface.space.meters_per_unit:
        message = "the scene's unit is unknown, and slicers take it as 1 mm; --scale sets the size"
        context.report.add("info", "units", message)
    frame, areas = z_up_millimetres(surface), surface.area_vectors()
    facets = np.zeros(len(surface), _FACET)
    facets["corners"] = frame.apply(surface.vertices)[surface.triangles]
    lengths = np.linalg.norm(areas, axis=1, keepdims=True)
    facets["normal"] = areas @ frame.orthogonal.T / np.maximum(lengths, 1e-300)
    with sink.open() as file:
        file.write(_HEADER + len(facets).to_bytes(4, "little"))
        file.write(facets.tobytes())
