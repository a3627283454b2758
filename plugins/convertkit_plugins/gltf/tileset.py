"""The 3D Tiles index through which CesiumJS loads a glTF, and the most that it loads at once."""

import html
import json
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.maths import Similarity, earth
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model import on_the_globe
from convertkit.plugin import Context
from convertkit_plugins.gltf import names

_CESIUM_DECODER_BYTES = 1.6 * 2**30


def most_for_cesium(sh_degree: int) -> int:
    """CesiumJS refuses a file whose floats, counted twice, would not fit its decoder's memory."""
    floats = 14 + 3 * REST_COUNTS[sh_degree]
    return int(_CESIUM_DECODER_BYTES / (2 * 4 * floats))


def why_not_one_tile(cloud: GaussianCloud, in_spz: bool) -> str | None:
    """None if CesiumJS can draw the glTF itself, through a rigid transform."""
    place, most = cloud.space.place, most_for_cesium(cloud.sh_degree)
    if place and place.crs:
        return "a map projection moves every splat"
    frame = place.to_frame if place else Similarity(scale=cloud.space.meters_per_unit or 1)
    if frame.scale != 1 or frame.mirrors:
        return "the scene is not in right-handed metres"
    if not in_spz:
        return "CesiumJS draws only glTF with SPZ inside"
    return (
        f"CesiumJS loads at most {most:,} such splats from one file" if len(cloud) > most else None
    )


def content_uris(value: Any) -> list[str]:
    """The files that a tileset's JSON, or any part of it, names."""
    if isinstance(value, dict) and isinstance(uri := value.get("uri"), str):
        return [unquote(uri)]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [uri for part in parts for uri in content_uris(part)]


def one_tile_index(
    cloud: GaussianCloud, corners: NDArray[np.float64], content: str, context: Context
) -> bytes:
    """A tileset whose only tile is the file `content`, whose positions span `corners`."""
    z_up = earth.to_z_up("y")
    place = on_the_globe(cloud, context.report).space.place
    assert place
    to_tile = names.to_gltf(context.options["turn"], cloud.space.up).then(z_up)
    to_scene = to_tile.inverse().then(Similarity(translation=np.array(cloud.origin)))
    transform = to_scene.then(place.to_earth).matrix
    corners = z_up.apply(corners)
    # The margin keeps a flat scene from being culled, and covers SPZ's rounding of positions.
    halves = np.ptp(corners, axis=0) / 2 + 0.01 + np.abs(corners).max() * 2.0**-22
    extensions = [names.EXTENSION, names.SPZ_EXTENSION]
    extras: dict[str, object] = {
        "convertkit": {"placed": bool(cloud.space.place), "origin": cloud.origin}
    }
    if credit := cloud.space.credit:
        extras["cesium"] = {"credits": [{"html": html.escape(credit)}]}
    index = {
        "asset": {"version": "1.1", "extras": extras},
        "extensionsUsed": ["3DTILES_content_gltf"],
        "extensions": {
            "3DTILES_content_gltf": {"extensionsUsed": extensions, "extensionsRequired": extensions}
        },
        # The error of drawing nothing: large, so that the tile shows from far away.
        "geometricError": 100 * halves.max(),
        "root": {
            "boundingVolume": {"box": np.append(corners.mean(0), np.diag(halves)).tolist()},
            "geometricError": 0,
            "refine": "REPLACE",
            "transform": (transform.T + 0.0).ravel().tolist(),
            "content": {"uri": quote(content)},
        },
    }
    return json.dumps(index, indent=2).encode()
