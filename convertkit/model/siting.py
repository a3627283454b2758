"""Gives a scene the one rigid frame in which a globe can show it."""

import numpy as np

from convertkit.maths import Similarity, earth
from convertkit.model.behaviour import M
from convertkit.model.coordinates import warp_to_earth
from convertkit.model.kinds import change_coordinates, in_space, middle_of
from convertkit.model.space import Place, Space
from convertkit.model.upright import up_axis
from convertkit.report import Report

_COARSEST_STEP = 0.01
"""Metres. Positions that float32 has rounded more coarsely than this are worth a warning."""


def on_the_globe(model: M, report: Report) -> M:
    """The scene in right-handed metres, with a place that has a `site`.

    A scene in a projected system gets a level frame at its middle, which faces true north and has
    −y up. One with no place is put at longitude and latitude 0, with a warning, because a globe
    would hide a scene that was left at the Earth's centre.
    """
    space = model.space
    if space.place and space.place.crs:
        return _unprojected(model, space.place, report)
    if not (place := space.place):
        up, unit = up_axis(model), space.meters_per_unit or 1.0
        report.add(
            "warning",
            "placement",
            "no place was given, so the scene will be at longitude 0, latitude 0, in the Atlantic; "
            "add --place LON,LAT,HEIGHT, or --crs if its coordinates are projected; "
            f"its {up} axis is taken as up (--up changes that)",
        )
        place = Place.at(0, 0, up=up, anchor=space.origin, meters_per_unit=unit)
        model = model.with_space(up=up, place=place)
    frame = place.to_frame
    if frame.scale == 1 and not frame.mirrors:
        return model
    # Of the axes, one that is not up is mirrored.
    signs = [-1 if frame.mirrors and axis == min({*"xy"} - {place.up[-1]}) else 1 for axis in "xyz"]
    change = Similarity(np.diag(signs).astype(np.float64), frame.scale)
    return change_coordinates(model, change.about(place.anchor), report)


def _unprojected(model: M, place: Place, report: Report) -> M:
    middle = middle_of(model)
    site = earth.geodetic(warp_to_earth(place, middle, report)(middle[None])[0])
    where = "longitude {:.6f}, latitude {:.6f}, height {:.1f} m".format(*site)
    report.add("info", "placement", f"the scene's middle is at {where}")
    step = np.spacing(np.float32(np.abs(middle - model.space.origin).max()))
    if step > _COARSEST_STEP:
        report.add(
            "warning",
            "precision",
            f"the input's coordinates are float32, which rounds them to steps of {step:g}; export "
            "them as doubles, or with an offset subtracted and give that as --crs-offset",
        )
    return in_space(model, Space(place=Place.at(*site), meters_per_unit=1.0), report)
