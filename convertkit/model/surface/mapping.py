"""Gives points the coordinates that surveying and GIS programs expect."""

import numpy as np

from convertkit.maths import Similarity, earth
from convertkit.maths.warps import Points, median_of
from convertkit.model.coordinates import change_between
from convertkit.model.space import Place, Space
from convertkit.report import Report

_UTM_NORTH, _UTM_SOUTH = 32600, 32700


def on_a_map(points: Points, space: Space, report: Report) -> tuple[Points, str | None]:
    """`points` (N, 3) of a scene with z up, and the name of their coordinate system.

    A scene at a longitude and latitude goes into its UTM zone. One with no place has no system,
    and is in metres if its unit is known.
    """
    if not space.place:
        to_metres = Similarity(scale=space.meters_per_unit or 1)
        return earth.to_z_up(space.up or "-y").then(to_metres).apply(points), None
    if not space.place.site:
        return space.place.to_frame.apply(points), space.place.crs
    longitude, latitude, _ = space.place.site
    zone = int((longitude + 180) // 6) % 60 + 1
    crs = f"EPSG:{(_UTM_NORTH if latitude >= 0 else _UTM_SOUTH) + zone}"
    target = Space(place=Place.projected(crs))
    warp = change_between(space, target, lambda: np.asarray(median_of(points)), report)
    assert callable(warp)
    return warp(points), crs
