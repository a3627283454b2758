"""Tells which program's camera path a file is."""

from collections.abc import Callable
from typing import Any

from convertkit.codecs.typed_json import parse_json
from convertkit.codecs.zip_members import ZipMembers
from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.plugin import Source
from convertkit.rendering.films import nerfstudio, playcanvas
from convertkit.rendering.films.path import CameraPath

_PROJECT = "document.json"


def read_path(source: Source, limits: Limits) -> CameraPath | None:
    """The path in a file of nerfstudio, SuperSplat or splat-transform. None for any other input."""
    try:
        document = _document(source, limits)
        if not isinstance(document, dict) or not (reader := _reader(document)):
            return None
        path = reader(document, source.name)
    except InputError as error:
        raise type(error)(error.message, source.name) from error
    limits.check("frames", path.frames, source.name)
    return path


def _document(source: Source, limits: Limits) -> Any:
    if source.is_folder:
        return file.json(limits) if (file := source.child(_PROJECT)).exists() else None
    if source.head.startswith(b"PK\x03\x04"):
        if _PROJECT not in (members := ZipMembers(source, limits)).sizes:
            return None
        limits.check("header_bytes", members.sizes[_PROJECT])
        return parse_json(bytes(members.read(_PROJECT)), limits)
    is_json = source.head_text.lstrip().startswith("{") or source.basename.lower().endswith(".json")
    return source.json(limits) if is_json else None


def _reader(document: dict[str, Any]) -> Callable[[Any, str], CameraPath] | None:
    if "camera_path" in document:
        return nerfstudio.of_camera_path
    if "poseSets" in document:
        return playcanvas.of_project
    if "animTracks" in document:
        return playcanvas.of_settings
    match document.get("frames"):
        # A capture's transforms.json has `frames` too.
        case [{"position": _} | {"target": _}, *_]:
            return playcanvas.of_frames
    return None
