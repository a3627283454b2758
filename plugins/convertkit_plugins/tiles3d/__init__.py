"""3D Tiles 1.1: a tree of glTF tiles with levels of detail, at a place on the Earth."""

import re

from convertkit.plugin import Capabilities, Format, Source, hookimpl
from convertkit.plugin.tile_options import TILE_OPTIONS

INDEX_NAME = "tileset.json"
_START = re.compile(r'\s*\{.*"(geometricError|boundingVolume)"\s*:', re.DOTALL)


def _is_tileset(source: Source) -> bool:
    if source.is_folder:
        return source.child(INDEX_NAME).exists()
    return _START.match(source.head_text) is not None


TILES_3D = Format(
    name="3d-tiles",
    summary="3D Tiles for Cesium: glTF tiles with levels of detail; the --spz options apply",
    kind="tiles",
    also_reads=("cloud",),
    patterns=(INDEX_NAME, f"*.{INDEX_NAME}"),
    sniff=_is_tileset,
    holds=Capabilities(
        sh_degree=3,
        render_modes=("plain", "antialiased"),
        origin=True,
        axes=True,
        place=True,
        credit=True,
        empty=False,
    ),
    options=TILE_OPTIONS,
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [TILES_3D]
