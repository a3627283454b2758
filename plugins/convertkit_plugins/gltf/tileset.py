"""The 3D Tiles index through which CesiumJS loads a glTF, and the most that it loads at once."""

import html
import json
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud
from convertkit.maths import Similarity, earth
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model import Space, on_the_globe
from convertkit.plugin import Context
from convertkit_plugins.gltf import names

_CESIUM_DECODER_BYTES = 1.6 * 2**30


def most_for_cesium(sh_degree: int) -> int:
    """CesiumJS refuses a file whose floats, counted twice, would not fit its decoder's memory."""
    floats = 14 + 3 * REST_COUNTS[sh_degree]
    return int(_CESIUM_DECODER_BYTES / (2 * 4 * floats))


def is_in_right_handed_metres(space: Space) -> bool:
    """Whether a rigid transform is enough to put the scene on the globe."""
    if not space.place:
        return space.meters_per_unit in (None, 1)
    return space.place.to_frame.scale == 1 and not space.place.to_frame.mirrors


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
