"""Finds the change of coordinates that takes a scene from one space to another."""

from collections.abc import Callable, Sequence

import numpy as np

from convertkit.maths import Similarity, earth
from convertkit.maths.warps import Points, Warp
from convertkit.model.space import Place, Space
from convertkit.report import Report


def shared_space(spaces: Sequence[Space]) -> Space:
    """The space to merge scenes in: that of the first with a place, else the first facts known."""
    if placed := next((space for space in spaces if space.place), None):
        return placed
    return Space(
        up=next((space.up for space in spaces if space.up), None),
        meters_per_unit=next(filter(None, (space.meters_per_unit for space in spaces)), None),
    )


def change_between(
    source: Space, target: Space, middle: Callable[[], Points], report: Report
) -> Similarity | Warp | None:
    """None if the coordinates stay. What either space does not know is taken to agree."""
    if source.place and target.place:
        if source.place.crs != target.place.crs:
            to_earth = warp_to_earth(source.place, point := middle(), report)
            from_earth = _from_earth(target.place, to_earth(point[None])[0], report)
            return lambda points: from_earth(to_earth(points))
        if source.place.site == target.place.site:
            change = source.place.to_frame.then(target.place.to_frame.inverse())
        else:
            change = source.place.to_earth.then(target.place.to_earth.inverse())
    else:
        change = Similarity()
        if source.up and target.up:
            change = earth.to_z_up(source.up).then(earth.to_z_up(target.up).inverse())
        if source.meters_per_unit and target.meters_per_unit:
            change = change.then(Similarity(scale=source.meters_per_unit / target.meters_per_unit))
    is_same = np.allclose(change.matrix[:3, :3], np.eye(3), rtol=0, atol=1e-13)
    return None if is_same and np.abs(change.translation).max() < 1e-7 else change


def warp_to_earth(place: Place, middle: Points, report: Report) -> Warp:
    """From a scene's coordinates to ECEF. `middle` (3,) is a point in the scene."""
    if place.site:
        return place.to_earth.apply
    from convertkit.model.projection import Projection  # pyproj is in an extra.

    projection = Projection(place, report)
    projection.locate_scene_point(middle)
    report.add("info", "placement", projection.describe())
    return projection.to_earth


def _from_earth(place: Place, middle_on_earth: Points, report: Report) -> Warp:
    if place.site:
        return place.to_earth.inverse().apply
    from convertkit.model.projection import Projection

    projection = Projection(place, report)
    projection.locate(*earth.geodetic(middle_on_earth)[:2])
    report.add("info", "placement", projection.describe())
    return projection.from_earth
