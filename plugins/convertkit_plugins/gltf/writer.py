"""Writes the form that most readers take: floats, with the half turn baked into the data."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from convertkit import GaussianCloud, Limits, UnsupportedError
from convertkit.maths import bounds
from convertkit.model import Space
from convertkit.model.cloud import transform_cloud
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import map_blocks
from convertkit_plugins.gltf import glb, names
from convertkit_plugins.gltf.description import Description, row_bytes
from convertkit_plugins.gltf.document import Document
from convertkit_plugins.gltf.encoding import Encoder
from convertkit_plugins.gltf.tileset import (
    content_uris,
    most_for_cesium,
    one_tile_index,
    why_not_one_tile,
)

_ROOM_FOR_JSON = 1 << 16


def write(scene: GaussianCloud, sink: Sink, context: Context) -> None:
    path = PurePosixPath(sink.basename)
    is_glb = path.suffix.lower() != ".gltf"
    data = sink if is_glb else sink.sibling(f"{path.stem}.bin")
    index = sink.sibling(f"{path.stem}.tileset.json") if context.target == "cesium" else None
    if index or not is_glb:
        data_name = None if is_glb else data.basename
        sink.replaces(lambda old: _old_files(old, data_name, index, context.limits))
    in_spz = context.options["compression"] == "spz"
    why_tiled = why_not_one_tile(scene, in_spz) if index else None
    turn = names.HALF_TURNS[context.options["turn"]]
    extras = {names.TURN_KEY: context.options["turn"], **_recorded(scene.space, context)}
    if why_tiled:
        extras[names.TILES_KEY] = True
    cloud = scene.replace(space=Space())
    if scene.space.up not in (None, "-y"):
        cloud = transform_cloud(cloud, names.to_y_down(scene.space.up))
    spz = None
    if in_spz:
        turned = transform_cloud(cloud, turn)
        spz = context.encode(turned, "spz", spz_version=3, spz_axes="unchanged")
    if is_glb:
        _refuse_if_over_4_gib(cloud, spz)
    description = Description(
        count=len(cloud),
        sh_degree=cloud.sh_degree,
        corners=np.sort(turn.apply(bounds(cloud.positions)), 0),
        extras=extras,
        credit=scene.space.credit,
        spz_size=None if spz is None else len(spz),
    )
    if index:
        _write_tileset(scene, description, why_tiled, sink.basename, index, context)
    else:
        _report_what_needs_tiles(scene.space, description, context)
    front = glb.front(description.json(None), description.data_size) if is_glb else b""
    if not is_glb:
        sink.write(description.json(data.basename))
    size = len(front) + description.data_size + glb.padding(description.data_size)
    with data.open_sized(size) as put:
        put(0, front)
        if spz is None:
            encoder = Encoder(turn, cloud.sh_degree, context.report)
            _write_attributes(cloud, put, len(front), description, encoder)
        else:
            put(len(front), spz)


def _recorded(space: Space, context: Context) -> dict[str, Any]:
    """Our keys in `asset.extras`, through which reading gives the scene's coordinates back."""
    extras: dict[str, Any] = {}
    if any(space.origin):
        # A node's translation would say the same, but several readers refuse or round it.
        extras[names.ORIGIN_KEY] = list(space.origin)
        context.report.add("info", "origin", "the origin is in asset.extras, which viewers ignore")
    if rest := space.replace(origin=(0, 0, 0), credit="").as_json():
        extras[names.SPACE_KEY] = rest
    return extras


def _old_files(
    old: Source, data_name: str | None, index: Sink | None, limits: Limits
) -> Iterator[str]:
    """Of the files that are about to be written beside the glTF, those that its old self owns."""
    document = Document(old, limits)
    if data_name and any(unquote(each.uri or "") == data_name for each in document.root.buffers):
        yield data_name
    if index and index.exists():
        extras = document.our_extras
        uris = content_uris(index.old().json(limits))
        if uris == [old.basename] or (extras and extras.has_tiles):
            yield index.basename
            folder = f"{PurePosixPath(old.basename).stem}.tiles/"
            yield from (uri for uri in uris if uri.startswith(folder))


def _write_tileset(
    scene: GaussianCloud,
    description: Description,
    why: str | None,
    name: str,
    index: Sink,
    context: Context,
) -> None:
    """An index of the file itself, unless there is a reason `why` CesiumJS cannot draw that."""
    if not why:
        index.write(one_tile_index(scene, description.corners, name, context))
        return
    context.write(scene, index, "3d-tiles")
    message = f"{why}, so {index.basename} has tiles of its own and does not use {name}"
    context.report.add("info", "tileset", message)


def _report_what_needs_tiles(space: Space, description: Description, context: Context) -> None:
    if space.place:
        message = "the place is in asset.extras, which viewers ignore; --for cesium adds a tileset"
        context.report.add("info", "placement", message)
    most = most_for_cesium(description.sh_degree)
    if description.spz_size and description.count > most:
        message = f"CesiumJS loads at most {most:,} such splats from one file; cut them into tiles"
        context.report.add("warning", "count", message)


def _write_attributes(
    cloud: GaussianCloud,
    put: Callable[[int, memoryview], None],
    start: int,
    description: Description,
    encode: Encoder,
) -> None:
    """Makes one pass over the cloud, writing each block's rows into every attribute's array."""
    offsets, sizes = description.offsets, row_bytes(cloud.sh_degree)

    def write_rows(rows: slice) -> None:
        for name, values in encode(cloud[rows]).items():
            put(start + offsets[name] + rows.start * sizes[name], values.data)

    map_blocks(write_rows, len(cloud), "writing glTF")


def _refuse_if_over_4_gib(cloud: GaussianCloud, spz: memoryview | None) -> None:
    room = glb.MAX_BYTES - _ROOM_FOR_JSON
    rows = [sum(row_bytes(degree).values()) for degree in range(cloud.sh_degree + 1)]
    size = len(cloud) * rows[-1] if spz is None else len(spz)
    if size <= room:
        return
    remedies = [f"--max-splats {room * len(cloud) // size}"]
    if spz is None:
        fitting = [degree for degree, row in enumerate(rows) if len(cloud) * row <= room]
        remedies += ["--gltf-compression spz", *(f"--sh-degree {each}" for each in fitting[-1:])]
    raise UnsupportedError(
        f"a GLB ends at 4 GiB, and these {len(cloud):,} splats need {size:,} bytes; name the "
        f"output .gltf, which has no such limit, or add {' or '.join(reversed(remedies))}"
    )
