"""A project's document and the PLY of each layer, in the ZIP or unpacked."""

from typing import Annotated, Any

import msgspec

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import checked, parse_json
from convertkit.codecs.zip_members import ZipMembers
from convertkit.plugin import Source
from convertkit_plugins.ssproj import DOCUMENT_NAME

Number = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class Layer(msgspec.Struct, rename="camel"):
    position: tuple[Number, Number, Number]
    rotation: tuple[Number, Number, Number, Number]
    """x, y, z, w"""
    scale: tuple[Number, Number, Number]
    name: str = ""
    visible: bool = True
    tint_clr: Annotated[tuple[Number, ...], msgspec.Meta(min_length=3, max_length=4)] = (1, 1, 1)
    temperature: Number = 0
    saturation: Number = 1
    brightness: Number = 0
    black_point: Number = 0
    white_point: Number = 1
    transparency: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 1
    """Despite its name, the factor by which α is multiplied."""


class PoseSet(msgspec.Struct):
    poses: list[Any] = []


class Document(msgspec.Struct, rename="camel"):
    splats: list[Layer]
    version: int = 0
    pose_sets: list[PoseSet] | None = None


def _document_of(values: Any) -> Document:
    # A later version may have other keys, so it is recognised before they are checked.
    if isinstance(values, dict) and (version := values.get("version", 0)) not in (0, "0"):
        raise InputError(f"version {str(version)[:20]} is not known; export a PLY from SuperSplat")
    return checked(values, Document)


class Project:
    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        self.members = None if source.is_folder else ZipMembers(source, limits)
        if (size := self.size_of(DOCUMENT_NAME)) is None:
            raise InputError(f"has no {DOCUMENT_NAME}, so it is not a SuperSplat project")
        limits.check("header_bytes", size)
        try:
            self.document = _document_of(parse_json(bytes(self.read(DOCUMENT_NAME)), limits))
        except InputError as error:
            raise type(error)(f"in {DOCUMENT_NAME}, {error.message}") from error

    def size_of(self, name: str) -> int | None:
        """None for a file that is not there."""
        if self.members:
            return self.members.sizes.get(name)
        return file.size if (file := self._source.child(name)).exists() else None

    def read(self, name: str) -> memoryview:
        return self.members.read(name) if self.members else self._source.child(name).buffer()

    @property
    def layers(self) -> dict[str, Layer]:
        """By the name of the layer's PLY."""
        return {f"splat_{number}.ply": each for number, each in enumerate(self.document.splats)}
