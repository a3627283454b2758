"""Accessors: typed tables within buffers."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError
from convertkit.runtime import allocate, copy_rows, packed
from convertkit_plugins.gltf.document import Document, part
from convertkit_plugins.gltf.entry import Entry

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}

Rows = slice | NDArray[Any]


class Accessor:
    """Its description is checked at once; its data is found when first used."""

    def __init__(self, document: Document, entry: Entry, types: tuple[str, ...]) -> None:
        self._document = document
        self.entry = entry
        if entry.text("type") not in types:
            raise entry.error("type", " or ".join(types))
        self.width = _WIDTHS[entry.text("type")]
        self.dtype = _component(entry)
        self.count = entry.integer("count", least=1)
        self.normalized = entry.flag("normalized")

    @cached_property
    def dense(self) -> NDArray[Any]:
        """(count, width) in the file's own type: a view of the file, or zeros."""
        if "bufferView" in self.entry:
            return self._table(self.entry, self.count, self.width, self.dtype)
        return np.broadcast_to(self.dtype.type(0), (self.count, self.width))

    @cached_property
    def stored(self) -> NDArray[Any]:
        """`dense`, with the rows that a sparse accessor replaces."""
        if "sparse" not in self.entry:
            return self.dense
        sparse = self.entry.object("sparse")
        count, places = sparse.integer("count", least=1), sparse.object("indices")
        indices = as_indices(self._table(places, count, 1, _component(places)), places, self.count)
        values = self._table(sparse.object("values"), count, self.width, self.dtype)
        table = allocate(self.dense.shape, self.dtype)
        copy_rows(table, self.dense)
        table[indices] = values
        return table

    def floats(self, rows: Rows, *, fraction: bool = False) -> NDArray[np.float32]:
        """Some rows, decoded. With `fraction`, integers count as normalised even if not marked."""
        block = packed(self.stored[rows])
        if self.dtype.kind == "f" or not (self.normalized or fraction):
            return block.astype(np.float32, copy=False)
        return np.asarray(np.maximum(block / np.iinfo(self.dtype).max, -1), np.float32)

    def _table(self, owner: Entry, count: int, width: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        view = self._document.follow(owner, "bufferView", "bufferViews")
        row = width * dtype.itemsize
        stride = view.integer("byteStride", row, least=row)
        start, length = owner.integer("byteOffset", 0), (count - 1) * stride + row
        data = part(self._document.view_bytes(view), start, length, owner, view)
        return np.ndarray((count, width), dtype, data, strides=(stride, dtype.itemsize))


def as_indices(table: NDArray[Any], owner: Entry, count: int) -> NDArray[Any]:
    """The one column of `table`, checked to be row numbers below `count`."""
    if table.dtype.kind != "u":
        raise owner.error("componentType", "an unsigned type: 5121, 5123 or 5125")
    if (highest := int(table.max())) >= count:
        raise InputError(f"{owner.path} has the index {highest:,}, but there are {count:,} rows")
    return table[:, 0]


def _component(entry: Entry) -> np.dtype[Any]:
    if (code := entry.integer("componentType")) not in _COMPONENTS:
        raise entry.error("componentType", f"one of {', '.join(map(str, _COMPONENTS))}")
    return np.dtype(_COMPONENTS[code])
