import base64
import json
import struct

from tests.support.clouds import example_cloud, random_cloud, vectors
from tests.support.specimens import Specimen, written


def example_files(**changes):
    """The tileset of the spec's vectors; `changes` replace keys of its root."""
    spec = vectors("3d-tiles")
    tile = written(example_cloud(), "a.glb", gltf_turn="x").data
    tileset = spec["tileset"] | {"root": spec["tileset"]["root"] | changes}
    documents = {"tileset.json": tileset, "sub/tileset.json": spec["external"]}
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return files | {"a.glb": tile, "sub/a.glb": tile}


def _bitstream(indices, size):
    return sum(1 << index for index in indices).to_bytes(size, "little")


def _subtree(form, name, bitstreams):
    """`bitstreams` are those of the tiles, the contents and the further subtrees."""
    data = b"".join(_bitstream(indices, 8) for indices in bitstreams)
    document = {
        "buffers": [{"byteLength": 24}],
        "bufferViews": [{"buffer": 0, "byteOffset": at, "byteLength": 8} for at in (0, 8, 16)],
        "tileAvailability": {"bitstream": 0},
        "contentAvailability": [{"bitstream": 1}],
        "childSubtreeAvailability": {"bitstream": 2} if bitstreams[2] else {"constant": 0},
    }
    if form == "binary":
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 8)
        return {f"sub/{name}": struct.pack("<4sIQQ", b"subt", 1, len(text), 24) + text + data}
    inline = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    document["buffers"][0]["uri"] = inline if form == "inline" else f"{name}.bin"
    files = {f"sub/{name}": json.dumps(document).encode()}
    return files if form == "inline" else files | {f"sub/{name}.bin": data}


def implicit_files(case, form, **changes):
    """A tileset of the spec's vectors; `changes` replace keys of its root."""
    tileset = vectors("3d-tiles")["tileset"] | {"root": case["root"] | changes}
    files = {"tileset.json": json.dumps(tileset).encode()}
    for name, bitstreams in case["subtrees"].items():
        files |= _subtree(form, name, bitstreams)
    tile = written(example_cloud(), "a.glb", gltf_turn="x").data
    return files | dict.fromkeys(case["boxes"], tile)


def tiles():
    tree = written(random_cloud(40, 0), "tileset.json", levels=2, tile_splats=20, place="8,47,400")
    quadtree, octree = vectors("3d-tiles")["implicit"]
    implicit = [implicit_files(quadtree, "binary"), implicit_files(octree, "json")]
    return [*(Specimen("tileset.json", files) for files in [example_files(), *implicit]), tree]


tiles.__name__ = "3d_tiles"
MAKERS = [tiles]
