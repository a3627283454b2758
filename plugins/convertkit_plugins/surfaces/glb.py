"""A GLB with one textured mesh."""

from typing import Any

import numpy as np
import pygltflib as gltf
from numpy.typing import NDArray

from convertkit.meshing import bake_texture
from convertkit.model.surface import Surface
from convertkit.plugin import Context, Sink
from convertkit_plugins.surfaces.frames import placed, y_up_metres

_UNLIT = "KHR_materials_unlit"
"""The texture already has the scene's light in it."""
_TYPES = {1: gltf.SCALAR, 2: gltf.VEC2, 3: gltf.VEC3}


def write(surface: Surface, sink: Sink, context: Context) -> None:
    texture, space = bake_texture(surface), surface.space
    vertices, normals = (each[texture.sources] for each in placed(surface, y_up_metres(surface)))
    arrays = [vertices, normals, texture.uvs, texture.triangles.astype("<u4").reshape(-1, 1)]
    parts = [*(each.tobytes() for each in arrays), texture.jpeg]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    targets = [*[gltf.ARRAY_BUFFER] * 3, gltf.ELEMENT_ARRAY_BUFFER, None]
    if any(space.origin) or space.place:
        message = "the origin and the place are in asset.extras, which viewers ignore"
        context.report.add("info", "placement", message)
    recorded = space.replace(credit="").as_json()
    attributes = gltf.Attributes(POSITION=0, NORMAL=1, TEXCOORD_0=2)
    document = gltf.GLTF2(
        asset=gltf.Asset(
            generator="convertkit",
            copyright=space.credit or None,
            extras={"space": recorded} if recorded else {},
        ),
        extensionsUsed=[_UNLIT],
        scene=0,
        scenes=[gltf.Scene(nodes=[0])],
        nodes=[gltf.Node(mesh=0)],
        meshes=[
            gltf.Mesh(primitives=[gltf.Primitive(attributes=attributes, indices=3, material=0)])
        ],
        materials=[_material()],
        textures=[gltf.Texture(source=0, sampler=0)],
        # Mipmaps would blend each chart with its neighbours in the texture, and so show the seams.
        samplers=[gltf.Sampler(magFilter=gltf.LINEAR, minFilter=gltf.LINEAR)],
        images=[gltf.Image(bufferView=len(arrays), mimeType="image/jpeg")],
        accessors=[_accessor(index, array) for index, array in enumerate(arrays)],
        bufferViews=[
            gltf.BufferView(buffer=0, byteOffset=start, byteLength=len(part), target=target)
            for start, part, target in zip(starts, parts, targets, strict=False)
        ],
        buffers=[gltf.Buffer(byteLength=starts[-1])],
    )
    document.set_binary_blob(b"".join(parts))
    sink.write(b"".join(document.save_to_bytes()))


def _material() -> gltf.Material:
    shading = gltf.PbrMetallicRoughness(
        baseColorTexture=gltf.TextureInfo(index=0), metallicFactor=0
    )
    # A captured surface is open where no camera saw it, so its back can be seen.
    return gltf.Material(pbrMetallicRoughness=shading, doubleSided=True, extensions={_UNLIT: {}})


def _accessor(index: int, array: NDArray[Any]) -> gltf.Accessor:
    return gltf.Accessor(
        bufferView=index,
        componentType=gltf.FLOAT if array.dtype.kind == "f" else gltf.UNSIGNED_INT,
        count=len(array),
        type=_TYPES[array.shape[1]],
        min=array.min(0).tolist(),
        max=array.max(0).tolist(),
    )
