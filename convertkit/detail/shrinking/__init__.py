"""Makes a scene smaller, while it keeps looking the same from where it is seen."""

from convertkit.detail.shrinking.cones import Cones, folded, round_together
from convertkit.detail.shrinking.rounds import Ladder, merged, shrink
from convertkit.detail.shrinking.sight import Sight, Stiffness
from convertkit.detail.shrinking.studio import Studio

__all__ = [
    "Cones",
    "Ladder",
    "Sight",
    "Stiffness",
    "Studio",
    "folded",
    "merged",
    "round_together",
    "shrink",
]
