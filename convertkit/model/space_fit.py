"""Cuts the record of space and credit down to what a format can hold, and reports each cut."""

import numpy as np

from convertkit.maths import Similarity
from convertkit.model.space import Space
from convertkit.model.terms import USUAL_UP, Capabilities, Holdings
from convertkit.report import Report


def fit_space(space: Space, name: str, holds: Holdings, report: Report) -> Space:
    """A place, an origin and a credit are losses, since nothing in the output can replace them.

    Up and the unit are only noted: the coordinates stay whole, and most files know neither.
    """
    if any(space.origin) and not (isinstance(holds, Capabilities) and holds.origin):
        message = "the origin {!r}, {!r}, {!r}; add it to the positions to get the source's"
        report.add("dropped", "origin", message.format(*space.origin))
        shift = Similarity(translation=-np.array(space.origin))
        space = space.following(shift).seen_after(shift).replace(origin=(0, 0, 0))
    if space.place and not holds.place:
        where = f", in {space.place.crs:.80}" if space.place.crs else ""
        report.add("dropped", "placement", f"the scene's place on the Earth{where}")
        space = space.replace(place=None)
    if not holds.axes:
        # The poses of a capture show which way is up.
        if space.up not in (None, USUAL_UP) and isinstance(holds, Capabilities):
            message = f"{name} cannot record that {space.up} is up; give --up {space.up} to show it"
            report.add("info", "up", message)
        if space.meters_per_unit not in (None, 1):
            message = f"{name} cannot record that the unit is {space.meters_per_unit:.10g} m"
            report.add("info", "units", message)
        space = space.replace(up=None, meters_per_unit=None)
    if space.credit and not holds.credit:
        report.add("dropped", "credit", f"the credit {space.credit!r:.200}")
        space = space.replace(credit="")
    return space
