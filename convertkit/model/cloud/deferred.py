"""A cloud that is decoded block by block as a writer asks for it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.runtime import NARROW_ROWS, allocate, copy_rows, map_blocks


class Block(NamedTuple):
    """The arrays of some consecutive splats, as in `GaussianCloud`, for a decoder to fill.

    They are writable, and C-ordered unless the decoder takes `strided` ones. `sh_rest` may ask for
    fewer bands than the file has.
    """

    positions: Floats
    log_scales: Floats
    rotations: Floats
    opacity_logits: Floats
    sh_dc: Floats
    sh_rest: Floats


Decoder = Callable[[slice, Block], None]
_METADATA = {"extras", "render_mode", "origin", "space", "comments"}


def decoded_on_demand(
    count: int,
    sh_degree: int,
    decode: Decoder,
    *,
    all_valid: bool = False,
    strided: bool = False,
    **metadata: Any,
) -> GaussianCloud:
    """A cloud whose splats `decode(rows, block)` supplies when they are needed.

    A slice of the cloud decodes only its own rows, so a writer that works on `cloud[rows]` never
    holds the whole scene. Any other use of the arrays decodes them all, once. `decode` may be
    called from any thread and for any rows, so a reader raises its errors and adds its notes
    before it returns the cloud. `all_valid` promises that `valid()` would find nothing. `strided`
    says that `decode` can fill any view, such as a writer's own columns, which saves a copy.
    `metadata` may hold `extras`, `render_mode`, `origin`, `space` and `comments`.
    """
    cloud = object.__new__(_DeferredCloud)
    # One splat repeated stands in for the arrays, so that the metadata is checked as usual.
    shapes = _shapes(count, sh_degree)
    blanks = {name: np.broadcast_to(np.float32(0), shape) for name, shape in shapes.items()}
    outline = GaussianCloud(**blanks, **metadata)  # type: ignore[arg-type]
    vars(cloud).update({name: getattr(outline, name) for name in _METADATA})
    vars(cloud).update(_outline=outline, _decode=decode, _lock=Lock())
    vars(cloud).update(_all_valid=all_valid, _strided=strided)
    return cloud if count > NARROW_ROWS // 8 else cloud.whole()


def fill_block(cloud: GaussianCloud, rows: slice, block: Block) -> None:
    """Put some consecutive splats into `block`, which may be views of a writer's own table."""
    span = range(len(cloud))[rows]
    shapes = [array.shape for array in block]
    if span.step != 1 or shapes != list(_shapes(len(span), cloud.sh_degree).values()):
        raise ValueError(f"a block of the shapes {shapes} does not fit the rows {rows}")
    if isinstance(cloud, _DeferredCloud):
        if cloud._strided and span and (decode := cloud._decode) is not None:
            decode(slice(span.start, span.stop), block)
            return
        cloud, rows = cloud[rows], slice(None)
    for name, array in zip(Block._fields, block, strict=True):
        copy_rows(array, getattr(cloud, name)[rows])


def _shapes(count: int, sh_degree: int) -> dict[str, tuple[int, ...]]:
    row_shapes = [(3,), (3,), (4,), (), (3,), (3, REST_COUNTS[sh_degree])]
    return {name: (count, *shape) for name, shape in zip(Block._fields, row_shapes, strict=True)}


def _from_whole(name: str) -> Any:
    return property(lambda cloud: getattr(cloud.whole(), name))


class _DeferredCloud(GaussianCloud):
    _outline: GaussianCloud
    _decode: Decoder
    _strided: bool
    _lock: Lock
    _whole: GaussianCloud | None = None

    positions, log_scales, rotations, opacity_logits, sh_dc, sh_rest = map(
        _from_whole, Block._fields
    )

    def __new__(cls, **fields: Any) -> Any:
        """`dataclasses.replace` calls the class with every array, which makes a plain cloud."""
        return GaussianCloud(**fields)

    def whole(self) -> GaussianCloud:
        with self._lock:
            if self._whole is None:
                shapes = _shapes(len(self), self.sh_degree)
                arrays = {name: allocate(shape) for name, shape in shapes.items()}

                def decode(rows: slice) -> None:
                    self._decode(rows, Block(*(array[rows] for array in arrays.values())))

                map_blocks(decode, len(self), "decoding")
                # Dropping the decoder frees the encoded data that it holds.
                whole = self._outline.replace(**arrays)._as_valid_as(self)
                vars(self).update(_whole=whole, _decode=None)
        assert self._whole is not None
        return self._whole

    def __len__(self) -> int:
        return len(self._outline)

    @property
    def sh_degree(self) -> int:
        return self._outline.sh_degree

    def __getitem__(self, rows: slice | ArrayLike) -> GaussianCloud:
        decode = self._decode
        span = range(len(self))[rows] if isinstance(rows, slice) else range(0)
        if decode is None or span.step != 1 or not 0 < len(span) <= NARROW_ROWS:
            return self.whole()[rows]
        shapes = _shapes(len(span), self.sh_degree)
        arrays: dict[str, Any] = {name: np.empty(shape, "f4") for name, shape in shapes.items()}
        decode(slice(span.start, span.stop), Block(**arrays))
        extras = {name: column[span.start : span.stop] for name, column in self.extras.items()}
        fields: dict[str, Any] = {**arrays, **self._metadata(), "extras": extras}
        return GaussianCloud(**fields)._as_valid_as(self)

    def valid(self) -> NDArray[np.bool_]:
        return super().valid() if self._all_valid else self.whole().valid()

    def replace(self, **changes: Any) -> GaussianCloud:
        if "space" in changes:
            changes.setdefault("origin", None)
        if changes.keys() <= _METADATA:
            return self._deferred_copy(self.sh_degree, changes)
        return self.whole().replace(**changes)

    def limited_to_sh_degree(self, degree: int) -> GaussianCloud:
        return self._deferred_copy(degree, {}) if degree < self.sh_degree else self

    def to_torch(self, device: Any = None) -> dict[str, Any]:
        return self.whole().to_torch(device)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.whole().__reduce__()

    def _metadata(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _METADATA}

    def _deferred_copy(self, sh_degree: int, changes: Mapping[str, Any]) -> GaussianCloud:
        if (decode := self._decode) is None:
            return self.whole().limited_to_sh_degree(sh_degree).replace(**changes)
        metadata = {**self._metadata(), **changes}
        return decoded_on_demand(
            len(self),
            sh_degree,
            decode,
            all_valid=self._all_valid,
            strided=self._strided,
            **metadata,
        )
