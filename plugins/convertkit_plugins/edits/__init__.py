"""The built-in edits: transforms, selections, cleaning, decimation and sorting."""

from dataclasses import replace

from convertkit.plugin import Kind, Operation, hookimpl
from convertkit.plugin.placement import PIVOT, SPACE_OPTIONS, UP

# An edit that does not list "tiles" is given the finest level as one cloud, and any tree is then
# built anew. That suits tests of size or opacity, which the merged splats of coarse levels fail.
_CLOUDS: tuple[Kind, ...] = ("cloud", "sequence", "temporal")
_SPLATS: tuple[Kind, ...] = (*_CLOUDS, "tiles")
_EVERYTHING: tuple[Kind, ...] = (*_SPLATS, "cameras")

_TRANSFORMS = [
    ("translate", "X,Y,Z", "move by this much"),
    ("rotate", "X,Y,Z", "turn by degrees about the fixed x, then y, then z axis; SH follow"),
    ("scale", "S", "scale uniformly"),
    ("mirror", "x|y|z", "negate one axis; SH follow"),
    ("transform", "M00,M01,...", "apply a similarity: 16 numbers, or the first 12, row by row"),
    (
        "axes",
        "FROM:TO",
        "change the axis convention, as in rdf:rub; the letters say whether x, y and z point "
        "right or left, up or down, and forward or back",
    ),
]
_CROPS = [
    ("crop-box", "X0,Y0,Z0,X1,Y1,Z1", "keep the splats whose centres are in a box"),
    ("crop-sphere", "X,Y,Z,R", "keep the splats whose centres are in a sphere"),
]
_THRESHOLDS = [
    ("min-opacity", "A", "keep the splats at least this opaque, 0 to 1"),
    ("min-size", "S", "keep the splats whose longest axis has a σ of at least this"),
    ("max-size", "S", "keep the splats whose longest axis has a σ of at most this"),
]


def _transform(name: str, metavar: str, summary: str) -> Operation:
    return Operation(
        name=name,
        metavar=metavar,
        summary=summary,
        parse=f"{__name__}.transforms:parse_{name}",
        apply=f"{__name__}.transforms:{name}",
        options={"translate": (), "axes": SPACE_OPTIONS}.get(name, (PIVOT, UP)),
        kinds=_EVERYTHING,
    )


def _selection(name: str, metavar: str, summary: str, kinds: tuple[Kind, ...]) -> Operation:
    return Operation(
        name=name,
        metavar=metavar,
        summary=summary,
        parse=f"{__name__}.conditions:parse_{name.replace('-', '_')}",
        apply=f"{__name__}.selection:select",
        kinds=kinds,
    )


@hookimpl
def convertkit_operations() -> list[Operation]:
    test = "keep the splats that pass a test on a column, such as 'label==3' or 'y<0'"
    return [
        *(_transform(*each) for each in _TRANSFORMS),
        Operation(
            name="recenter",
            summary="move the median position to zero, and say by how much",
            apply=f"{__name__}.transforms:recenter",
            kinds=_EVERYTHING,
        ),
        Operation(
            name="level-ground",
            summary="find the ground and turn the scene until it is level",
            apply=f"{__name__}.transforms:level_ground",
            options=(PIVOT,),
            kinds=_EVERYTHING,
        ),
        *(_selection(*each, _SPLATS) for each in _CROPS),
        *(_selection(*each, _CLOUDS) for each in _THRESHOLDS),
        replace(
            _selection("filter", "TEST", test, _CLOUDS),
            precheck=f"{__name__}.conditions:check_column",
        ),
        Operation(
            name="remove-invalid",
            summary="remove the splats with a NaN, an infinite value or a zero quaternion",
            apply=f"{__name__}.selection:remove_invalid",
            kinds=_SPLATS,
        ),
        Operation(
            name="remove-floaters",
            metavar="STRENGTH",
            default=1,
            summary="remove floaters, haze, streaks and detached clusters; "
            "a strength above the default of 1 removes more",
            parse=f"{__name__}.conditions:parse_strength",
            apply=f"{__name__}.clearing:remove_floaters",
            kinds=_CLOUDS,
        ),
        Operation(
            name="max-splats",
            metavar="N",
            summary="keep the N splats that matter most to the picture; also as 500k, 2m or 50%",
            parse=f"{__name__}.budget:parse",
            apply=f"{__name__}.budget:keep_most_important",
            kinds=_CLOUDS,
        ),
        Operation(
            name="show-removed",
            summary="keep the splats that the edits before it would remove, and paint them magenta",
            apply=f"{__name__}.marks:show_removed",
        ),
        Operation(
            name="decimate",
            metavar="N[:EFFORT]",
            summary="merge neighbouring splats until N are left; also as 500k, 2m or 50%. "
            "The effort is merge (the fastest), weigh or refit (the default)",
            parse=f"{__name__}.decimation:parse",
            apply=f"{__name__}.decimation:merge_down",
        ),
        Operation(
            name="sort",
            summary="put the splats in spatial (Morton) order",
            apply=f"{__name__}.selection:sort",
            kinds=_CLOUDS,
        ),
    ]
