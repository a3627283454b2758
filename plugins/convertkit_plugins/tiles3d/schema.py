"""The parts of a tileset's JSON that splats depend on, as typed records."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

GLTF_CONTENT = "3DTILES_content_gltf"
IMPLICIT_TILING = "3DTILES_implicit_tiling"
"""The extension that gave 3D Tiles 1.0 what 1.1 has as `implicitTiling`."""
SPLAT_EXTENSIONS = ["KHR_gaussian_splatting", "KHR_gaussian_splatting_compression_spz_2"]
"""CesiumJS draws a tileset as splats only if its `GLTF_CONTENT` requires both of these."""
OUR_KEY = "convertkit"
"""In the `extras` of the asset and of each content."""

ERROR_PER_DETAIL = 4.0
"""A tile's `geometricError`, as a multiple of the size of the detail that the tile lacks.

CesiumJS refines a tile when its `geometricError` covers 16 pixels, a default that suits textured
meshes. A coarse splat is a flat blob, and looks blurred once it covers about 4.
"""

MOST_TILES = 1_000_000
"""A few bytes of implicit tiling, or external tilesets that repeat, can describe billions."""

Number = Annotated[float, Meta(ge=-1e30, le=1e30)]
Error = Annotated[float, Meta(ge=0, le=1.7e308)]


class Record(Struct, rename="camel", omit_defaults=True, kw_only=True):
    pass


class Volume(Record, kw_only=True):
    box: Annotated[list[Number], Meta(min_length=12, max_length=12)] | None = None
    region: Annotated[list[Number], Meta(min_length=6, max_length=6)] | None = None
    sphere: Annotated[list[Number], Meta(min_length=4, max_length=4)] | None = None


class Content(Record, kw_only=True):
    uri: str
    extras: Any = None


class Tile(Record, kw_only=True):
    bounding_volume: Volume
    geometric_error: Error
    refine: str | None = None
    transform: Annotated[list[Number], Meta(min_length=16, max_length=16)] | None = None
    content: Content | None = None
    contents: list[Content] = []
    children: list[Tile] = []
    implicit_tiling: Any = None
    extensions: dict[str, Any] = {}


class Subtrees(Record, kw_only=True):
    uri: str


class ImplicitTiling(Record, kw_only=True):
    subdivision_scheme: Literal["QUADTREE", "OCTREE"]
    subtree_levels: Annotated[int, Meta(ge=1)]
    available_levels: Annotated[int, Meta(ge=1, le=62)] | None = None
    """At most so many that a tile's coordinates fit into 64 bits."""
    maximum_level: Annotated[int, Meta(ge=0, le=61)] | None = None
    """What early versions of the extension had instead."""
    subtrees: Subtrees

    @property
    def levels(self) -> int:
        """0 if the tileset does not say."""
        if self.maximum_level is not None:
            return self.maximum_level + 1
        return self.available_levels or 0

    @property
    def axes(self) -> int:
        """How many axes each level halves."""
        return 3 if self.subdivision_scheme == "OCTREE" else 2


class Asset(Record, kw_only=True):
    version: str
    gltf_up_axis: str = "Y"
    extras: Any = None


class Tileset(Record, kw_only=True):
    asset: Asset
    extensions_used: list[str] = []
    extensions_required: list[str] = []
    extensions: dict[str, Any] = {}
    geometric_error: Error
    root: Tile
    schema: Any = None
    schema_uri: str | None = None


class OurAsset(Record, kw_only=True):
    """What convertkit keeps in `asset.extras`."""

    placed: bool
    """False if the root's transform is only the default place."""
    origin: tuple[Number, Number, Number] = (0.0, 0.0, 0.0)


class OurContent(Record, kw_only=True):
    """What convertkit keeps in a content's `extras`, so that no tile has to be opened for it."""

    count: Annotated[int, Meta(ge=1, lt=2**53)]
    environment: bool = False
