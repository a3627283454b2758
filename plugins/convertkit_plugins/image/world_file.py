"""Puts a plan on the map: a world file, and its coordinate system as GDAL reads it."""

from html import escape
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from convertkit import Report
from convertkit.maths import earth
from convertkit.model import Place
from convertkit.plugin import Sink
from convertkit.rendering import View

_SUFFIXES = {".png": ".pgw", ".jpg": ".jgw", ".jpeg": ".jgw", ".tif": ".tfw", ".tiff": ".tfw"}
_OURS = '<Metadata><MDI key="SOFTWARE">convertkit</MDI></Metadata>'
_VERTICAL = 1e-4
"""The slope up to which a view counts as straight down: a centimetre over 100 m of height."""


def write_world_file(view: View, place: Place | None, picture: Sink, report: Report) -> None:
    """Only for an ortho view from straight above. Any other picture loses those of an old plan."""
    name = PurePosixPath(picture.basename)
    world = picture.sibling(name.stem + _SUFFIXES.get(name.suffix.lower(), ".wld"))
    system = picture.sibling(f"{name}.aux.xml")
    if picture.exists() and system.exists() and _OURS in system.old().head_text:
        world.remove()
        system.remove()
    if not place or view.lens != "ortho":
        return
    east, north, up = place.to_frame.orthogonal @ view.rotation[2]
    if np.hypot(east, north) > -_VERTICAL * up:
        report.add("info", "world_file", "only a view from straight above gets a world file")
        return
    across, down, first = _pixel_steps(view, place)
    world.write("".join(f"{value + 0.0:.15g}\n" for value in (*across, *down, *first)).encode())
    crs = escape(place.crs or "EPSG:4326")
    system.write(f"<PAMDataset><SRS>{crs}</SRS>{_OURS}</PAMDataset>\n".encode())


def _pixel_steps(view: View, place: Place) -> NDArray[np.float64]:
    """(3, 2): the steps on the map to the next column and row, and the first pixel's centre."""
    steps = view.rotation[:2] / np.array(view.focal)[:, None]
    if place.site is None:
        middle = place.to_frame.apply(view.eye)[:2]
        steps = (steps @ np.array(place.axes).T)[:, :2]
    else:
        # Degrees are linear only nearby, so they are fitted across the picture, on the ground.
        level = place.to_frame.apply(view.eye) * [1, 1, 0]
        halves = (steps @ np.array(place.axes).T) * np.array(view.principal)[:, None]
        to_earth = earth.east_north_up(*place.site)
        points = level + np.vstack([np.zeros(3), halves, -halves])
        degrees = np.array([earth.geodetic(to_earth[:3] @ [*each, 1])[:2] for each in points])
        spans = (degrees[1:3] - degrees[3:] + 180) % 360 - 180
        middle, steps = degrees[0], spans / 2 / np.array(view.principal)[:, None]
    return np.vstack([steps, middle + (0.5 - np.array(view.principal)) @ steps])
