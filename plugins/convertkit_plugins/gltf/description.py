"""The JSON that we write: one node without a transform, and one primitive."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from urllib.parse import quote

import numpy as np
import pygltflib as gltf
from numpy.typing import NDArray

from convertkit_plugins.gltf import names
from convertkit_plugins.gltf.names import COLOR, DC, EXTENSION, OPACITY, POSITION, ROTATION, SCALE


def row_bytes(sh_degree: int) -> dict[str, int]:
    """The bytes per splat of each uncompressed attribute, in the order of the buffer."""
    fixed = {POSITION: 12, COLOR: 4, ROTATION: 16, SCALE: 12, OPACITY: 4, DC: 12}
    return fixed | dict.fromkeys(names.sh_names(sh_degree), 12)


@dataclass(frozen=True, kw_only=True)
class Description:
    count: int
    sh_degree: int
    corners: NDArray[np.float64]
    """(2, 3): the least and greatest position, in glTF's frame."""
    extras: dict[str, Any]
    credit: str
    spz_size: int | None

    @property
    def data_size(self) -> int:
        return self.spz_size or self.count * sum(row_bytes(self.sh_degree).values())

    @property
    def offsets(self) -> dict[str, int]:
        """Where each uncompressed attribute starts in the buffer."""
        rows = row_bytes(self.sh_degree)
        starts = accumulate((self.count * size for size in rows.values()), initial=0)
        return dict(zip(rows, starts, strict=False))

    def json(self, data_file: str | None) -> bytes:
        """The JSON of a .gltf whose buffer is `data_file`, or of a GLB if that is None."""
        sizes = row_bytes(self.sh_degree)
        settings: dict[str, Any] = {"kernel": names.KERNEL, "colorSpace": names.SRGB}
        if self.spz_size:
            # The form of Cesium's own files. CesiumJS finds the degree by counting attributes,
            # and shows no view-dependent colour if degree 0 is among them.
            attributes = [name for name in sizes if name not in (OPACITY, DC)]
            used = [EXTENSION, names.SPZ_EXTENSION]
            settings["extensions"] = {names.SPZ_EXTENSION: {"bufferView": 0}}
            views = [gltf.BufferView(buffer=0, byteLength=self.spz_size)]
        else:
            attributes, used = list(sizes), [EXTENSION]
            views = [
                gltf.BufferView(
                    buffer=0,
                    byteOffset=offset,
                    byteLength=self.count * sizes[name],
                    target=gltf.ARRAY_BUFFER,
                )
                for name, offset in self.offsets.items()
            ]
        indices = {name: index for index, name in enumerate(attributes)}
        primitive = gltf.Primitive(
            attributes=gltf.Attributes(**indices),
            mode=gltf.POINTS,
            extensions={EXTENSION: settings},
        )
        document = gltf.GLTF2(
            asset=gltf.Asset(
                generator="convertkit", copyright=self.credit or None, extras=self.extras
            ),
            extensionsUsed=used,
            extensionsRequired=used if self.spz_size else [],
            scene=0,
            scenes=[gltf.Scene(nodes=[0])],
            nodes=[gltf.Node(mesh=0)],
            meshes=[gltf.Mesh(primitives=[primitive])],
            accessors=[self._accessor(name, index) for name, index in indices.items()],
            bufferViews=views,
            buffers=[gltf.Buffer(uri=data_file and quote(data_file), byteLength=self.data_size)],
        )
        style = {"indent": 2} if data_file else {"separators": (",", ":")}
        return str(document.to_json(allow_nan=False, **style)).encode()

    def _accessor(self, name: str, index: int) -> gltf.Accessor:
        least, greatest = self.corners.tolist() if name == POSITION else (None, None)
        return gltf.Accessor(
            bufferView=None if self.spz_size else index,
            byteOffset=None,
            componentType=gltf.UNSIGNED_BYTE if name == COLOR else gltf.FLOAT,
            normalized=name == COLOR or None,
            count=self.count,
            type=names.accessor_type(name),
            min=least,
            max=greatest,
        )
