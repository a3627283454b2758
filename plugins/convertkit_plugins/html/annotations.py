"""The annotations of a SuperSplat viewer's settings file, as types.d.ts describes them."""

from typing import Annotated, Any

import msgspec

from convertkit import InputError
from convertkit.codecs.typed_json import checked
from convertkit.plugin import Context

MOST_ANNOTATIONS = 1000
"""Each is an element of the page that follows the camera."""

_Coordinate = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]
_Point = tuple[_Coordinate, _Coordinate, _Coordinate]


class _Pose(msgspec.Struct):
    position: _Point
    target: _Point
    fov: Annotated[float, msgspec.Meta(gt=0, lt=180)]


class _Camera(msgspec.Struct):
    initial: _Pose


class _Annotation(msgspec.Struct):
    position: _Point
    title: str = ""
    text: str = ""
    camera: _Camera | None = None


class _Settings(msgspec.Struct):
    annotations: Annotated[list[_Annotation], msgspec.Meta(max_length=MOST_ANNOTATIONS)]


def read_annotations(location: str, context: Context) -> list[dict[str, Any]]:
    """Nothing else of the file is taken: no `extras`, and no address of a sound or a sky."""
    source = context.open(location)
    document = source.json(context.limits)
    try:
        annotations = checked(document, _Settings).annotations
    except InputError as error:
        message = f"is not a SuperSplat settings file with annotations: {error}"
        raise InputError(message, source.name) from error
    if not annotations:
        context.report.add("warning", "page", f"{source.basename} has no annotations to show")
    return [
        {
            "position": _in_scene(each.position),
            "title": each.title,
            "text": each.text,
            "shot": _shot(each.camera.initial) if each.camera else None,
        }
        for each in annotations
    ]


def _shot(pose: _Pose) -> dict[str, Any]:
    return {"position": _in_scene(pose.position), "target": _in_scene(pose.target), "fov": pose.fov}


def _in_scene(point: _Point) -> _Point:
    """SuperSplat shows a scene turned half round z."""
    x, y, z = point
    return -x, -y, z
