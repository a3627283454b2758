"""Version 3's blind data: extra columns, packed into the four bytes of further images."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.runtime import allocate
from convertkit_plugins.sog.documents import SceneV3
from convertkit_plugins.sog.meta import Meta
from convertkit_plugins.sog.texels import Texels

# The bytes that each type takes, and the numpy type that holds them.
_TYPES = {
    "u8": (1, "u1"),
    "u16": (2, "<u2"),
    "u24": (3, "<u4"),
    "u32": (4, "<u4"),
    "f16": (2, "<f2"),
    "f32": (4, "<f4"),
    "unorm8": (1, "u1"),
    "unorm16": (2, "<u2"),
}


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    file: str
    offset: int
    range: tuple[float, float] = (0, 1)

    @property
    def end(self) -> int:
        return self.offset + _TYPES[self.type][0]

    def decode(self, texels: Texels) -> NDArray[Any]:
        size, code = _TYPES[self.type]
        padded = allocate((len(texels), np.dtype(code).itemsize), np.uint8)
        padded[:, :size] = texels[:, self.offset : self.end]
        values = padded.view(code)[:, 0]
        if self.type.startswith("unorm"):
            return np.linspace(*self.range, 256**size, dtype=np.float32).take(values)
        return values.astype(np.float32) if self.type == "f16" else values


def declared_fields(meta: Meta) -> list[Field]:
    fields = []
    images = meta.scene.blind if isinstance(meta.scene, SceneV3) else None
    for number, image in enumerate(images or []):
        file, offset = image.files[0], 0
        for entry in image.fields:
            low, high, *_ = entry.range or (0, 1)
            fields.append(Field(entry.name, entry.type, file, offset, (low, high)))
            if (offset := fields[-1].end) > 4:
                where = f"in {meta.file}, blind[{number}].fields"
                raise InputError(f"{where}: they take more than a texel's 4 bytes")
    return fields
