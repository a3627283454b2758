"""The parts of glTF's JSON that splats depend on, as typed records."""

import sys
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from convertkit.codecs.typed_json import checked
from convertkit_plugins.gltf import names

Whole = Annotated[int, Meta(ge=0, lt=2**53)]
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Vector = tuple[Finite, Finite, Finite]


class Part(Struct, rename="camel", kw_only=True):
    """A JSON object that messages need to point to."""

    path: str = field(default="", name="convertkit:path")
    """Such as `meshes[0].primitives[1]`. It is not in the file; `parse` fills it in."""


class Asset(Struct):
    version: str
    copyright: Any = None
    extras: Any = None


class Buffer(Part):
    byte_length: Whole
    uri: str | None = None


class BufferView(Part):
    buffer: Whole
    byte_length: Whole
    byte_offset: Whole = 0
    byte_stride: Whole | None = None


class Table(Part):
    """Where the rows of an accessor lie, or the indices or values of a sparse one."""

    buffer_view: Whole | None = None
    byte_offset: Whole = 0
    component_type: int | None = None


class Sparse(Struct):
    count: Annotated[int, Meta(ge=1, lt=2**53)]
    indices: Table
    values: Table


class Accessor(Table, kw_only=True):
    type: str
    count: Whole
    normalized: bool = False
    min: list[float] | None = None
    max: list[float] | None = None
    sparse: Sparse | None = None


class SpzData(Struct, rename="camel"):
    buffer_view: Whole


class SplatSettings(Struct, rename="camel"):
    """The object of the KHR_gaussian_splatting extension. Drafts had fewer keys."""

    kernel: str | None = None
    color_space: str | None = None
    projection: str | None = None
    sorting_method: str | None = None
    extensions: dict[str, Any] = {}


class Primitive(Part):
    attributes: dict[str, Whole] = {}
    indices: Whole | None = None
    mode: Whole = 4
    targets: list[Any] = []
    extensions: dict[str, Any] = {}


class Mesh(Part):
    primitives: list[Primitive] = []


class Node(Part):
    children: list[Whole] = []
    mesh: Whole | None = None
    matrix: Annotated[list[Finite], Meta(min_length=16, max_length=16)] | None = None
    translation: Vector = (0, 0, 0)
    rotation: tuple[Finite, Finite, Finite, Finite] = (0, 0, 0, 1)
    scale: Vector = (1, 1, 1)
    extensions: dict[str, Any] = {}


class Scene(Part):
    nodes: list[Whole] = []


class Root(Struct, rename="camel"):
    asset: Asset
    scene: Whole | None = None
    scenes: list[Scene] = []
    nodes: list[Node] = []
    meshes: list[Mesh] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []
    cameras: list[Any] = []
    animations: list[Any] = []
    extensions_used: list[str] = []
    extensions_required: list[str] = []


class OurExtras(Struct):
    """What convertkit writes into `asset.extras`."""

    half_turn: str = field(name=names.TURN_KEY)
    origin: Vector = field(default=(0, 0, 0), name=names.ORIGIN_KEY)
    space: dict[str, Any] = field(default_factory=dict, name=names.SPACE_KEY)
    has_tiles: bool = field(default=False, name=names.TILES_KEY)
    """Whether NAME.tileset.json was written with the file, though with tiles of its own."""


def parse(value: Any) -> Root:
    root = checked(_without_nulls(value), Root)
    lists: dict[str, list[Any]] = {
        "scenes": root.scenes,
        "nodes": root.nodes,
        "meshes": root.meshes,
        "accessors": root.accessors,
        "bufferViews": root.buffer_views,
        "buffers": root.buffers,
        **{f"meshes[{at}].primitives": mesh.primitives for at, mesh in enumerate(root.meshes)},
    }
    for name, parts in lists.items():
        for index, part in enumerate(parts):
            part.path = f"{name}[{index}]"
    for accessor in root.accessors:
        if accessor.sparse:
            accessor.sparse.indices.path = f"{accessor.path}.sparse.indices"
            accessor.sparse.values.path = f"{accessor.path}.sparse.values"
    return root


def _without_nulls(value: Any) -> Any:
    """Some libraries write null for every key that they have no value for."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
