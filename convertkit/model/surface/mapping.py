"""Gives points the coordinates that surveying and GIS programs expect."""

from contextlib import suppress

import numpy as np

from convertkit.errors import UnsupportedError
from convertkit.maths import Similarity, earth
from convertkit.maths.warps import Points, median_of
from convertkit.model.coordinates import change_between
from convertkit.model.space import Place, Space
from convertkit.report import Report

_UTM_NORTH, _UTM_SOUTH = 32600, 32700


def on_a_map(points: Points, space: Space, report: Report) -> tuple[Points, str | None]:
    """`points` (N, 3) of a scene with z up, and their coordinate system as WKT.

    A scene at a longitude and latitude goes into its UTM zone. One with no place has no system,
    and is in metres if its unit is known.
    """
    if not space.place:
        to_metres = Similarity(scale=space.meters_per_unit or 1)
        return earth.to_z_up(space.up or "-y").then(to_metres).apply(points), None
    if not space.place.site:
        return space.place.to_frame.apply(points), _wkt(str(space.place.crs))
    longitude, latitude, _ = space.place.site
    zone = int((longitude + 180) // 6) % 60 + 1
    crs = f"EPSG:{(_UTM_NORTH if latitude >= 0 else _UTM_SOUTH) + zone}"
    target = Space(place=Place.projected(crs))
    warp = change_between(space, target, lambda: np.asarray(median_of(points)), report)
    assert callable(warp)
    return warp(points), _wkt(crs)


def _wkt(name: str) -> str:
    """In the first version of WKT, which the most programs read, if that can describe it."""
    from convertkit.model.projection import projected_system  # pyproj is in an extra.

    try:
        crs = projected_system(name)
    except ValueError as error:
        raise UnsupportedError(f"the scene is said to be in {name:.80}: {error}") from None
    with suppress(RuntimeError):
        return crs.to_wkt("WKT1_GDAL")
    return crs.to_wkt()
