"""Edits that put a scan where it belongs: on another scan, on control points, or to scale."""

from convertkit.plugin import Kind, Operation, hookimpl
from convertkit.plugin.placement import PIVOT, UP

_EVERYTHING: tuple[Kind, ...] = ("cloud", "sequence", "temporal", "tiles", "cameras")


@hookimpl
def convertkit_operations() -> list[Operation]:
    return [
        Operation(
            name="align-to",
            metavar="OTHER",
            summary="turn, move and scale the scene onto another scan that overlaps it",
            parse=str,
            apply=f"{__name__}.scans:align_to",
            kinds=("cloud", "sequence", "temporal", "tiles"),
        ),
        Operation(
            name="align-points",
            metavar="FILE.csv",
            summary="turn, move and scale the scene onto surveyed control points",
            parse=str,
            apply=f"{__name__}.control_points:align_points",
            options=(UP,),
            kinds=_EVERYTHING,
        ),
        Operation(
            name="scale-to",
            metavar="X,Y,Z:X,Y,Z=METRES",
            summary="scale the scene so that two of its points are this many metres apart",
            parse=f"{__name__}.scaling:parse",
            apply=f"{__name__}.scaling:scale_to",
            options=(PIVOT,),
            kinds=_EVERYTHING,
        ),
    ]
