"""Reads any frame from the header, the static section and one chunk."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud, InputError, LimitError, Limits
from convertkit.codecs.byte_grids import DC_OF_BYTE, LOGIT_OF_BYTE, QUATERNION_OF_BYTE
from convertkit.plugin import Context, Source
from convertkit.runtime import allocate, blocks
from convertkit_plugins.splat4d.header import Gop, read_header, read_span
from convertkit_plugins.splat4d.layout import (
    COLOR,
    DELTA,
    KEY,
    OPACITY,
    POSITION,
    ROTATION,
    SCALE,
    VERSION,
    Attribute,
    Bins,
    Floats,
)
from convertkit_plugins.splat4d.schema import Summary, typed
from convertkit_plugins.splat4d.sections import Contents, StaticSection, decode_static
from convertkit_plugins.splat4d.streams import DESCRIPTOR, Planes, signed

_TABLES = {ROTATION: QUATERNION_OF_BYTE, COLOR: DC_OF_BYTE, OPACITY: LOGIT_OF_BYTE}
_CHUNKS_KEPT = 2  # Threads that play a clip may be on either side of the end of a chunk.
_BLOCK_SYMBOLS = 1 << 17


def inspect(source: Source, context: Context) -> dict[str, Any]:
    header = read_header(source, context.limits)
    document = header.document
    facts: dict[str, Any] = {
        "version": VERSION,
        "count": header.count,
        "sh_degree": 0,
        "render_mode": "plain",
        "frames": header.frame_count,
        "fps": header.fps,
        "chunks": len(header.gops),
        "gop": len(header.gops[0].frames),
        "static_bytes": header.static.length,
        "denoised": document.get("denoised") is True,
        **header.space.describe(),
    }
    with suppress(InputError):  # Decoding needs neither; `check` says what is wrong with them.
        summary = typed(document, Summary)
        facts |= {"error_bounds": asdict(summary.bounds), "dynamic": asdict(summary.dyn)}
    return facts


def read(source: Source, context: Context) -> CloudSequence:
    clip = Clip(source, context.limits)
    return CloudSequence(frame_count=clip.header.frame_count, load=clip.frame, fps=clip.header.fps)


@contextmanager
def _damage_in(part: object) -> Iterator[None]:
    try:
        yield
    except LimitError:
        raise
    except InputError as error:
        raise InputError(f"{part} is damaged: {error.message}") from error


class Chunk:
    """One GOP, fetched no further than is needed, with the bins of the frame last asked for."""

    def __init__(self, source: Source, gop: Gop, counts: dict[Attribute, int], limits: Limits):
        self._source, self._gop, self._counts, self._limits = source, gop, counts, limits
        self._lock = Lock()
        self.data = b""
        self._bins: dict[Attribute, Bins] = {}
        self._deltas: dict[Attribute, Planes] = {}
        self._position = 0

    def fetch(self, end: int) -> None:
        have, gop = len(self.data), self._gop
        if (end := min(end, gop.length)) > have:
            self.data += read_span(self._source, gop.offset + have, end - have, str(gop))

    def contents(self) -> Contents:
        self.fetch(2 + 2 * DESCRIPTOR.size * len(self._counts))
        self.fetch(Contents.size(self.data))
        with _damage_in(self._gop):
            return Contents.of(self.data, self._gop.length)

    def _expand(self, kind: int, frames: int) -> dict[Attribute, Planes]:
        contents = self.contents()
        self.fetch(contents.keys_end)
        with _damage_in(self._gop):
            return contents.expand(self.data, kind, frames, self._counts, self._limits)

    @contextmanager
    def bins_at(self, frame: int) -> Iterator[dict[Attribute, Bins]]:
        """The bins (D·C,) of a frame. Other threads wait until the `with` block ends."""
        position = frame - self._gop.frames.start
        with self._lock:
            if position and not self._deltas:
                self.fetch(self._gop.length)
                self._deltas = self._expand(DELTA, len(self._gop.frames) - 1)
            if not self._bins:
                keys = self._expand(KEY, 1)
                self._bins = {each: allocate(key.shape[2], np.int32) for each, key in keys.items()}
                self._add(keys, range(1), np.add)
            if position > self._position:
                self._add(self._deltas, range(self._position, position), np.add)
            elif position < self._position:
                self._add(self._deltas, range(position, self._position), np.subtract)
            self._position = position
            yield self._bins

    def _add(self, streams: dict[Attribute, Planes], frames: range, operation: np.ufunc) -> None:
        for attribute, planes in streams.items():
            for columns in blocks(planes.shape[2], _BLOCK_SYMBOLS):
                bins = self._bins[attribute][columns]
                for frame in frames:
                    operation(bins, signed(planes[:, frame, columns]), out=bins)


class Clip:
    """An open file. Frames may be asked for in any order, from any thread."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self.header = header = read_header(source, limits)
        span = header.static
        self.static_bytes = read_span(source, span.offset, span.length, "the static section")
        with _damage_in("the static section"):
            self.static: StaticSection = decode_static(
                self.static_bytes, header.count, header.steps, limits
            )
        self._lock = Lock()
        self._chunks: dict[Gop, Chunk] = {}

    @cached_property
    def _bases(self) -> dict[Attribute, Floats]:
        bases = {}
        for attribute, values in self.static.bases.items():
            base = bases[attribute] = allocate(values.shape) if attribute.levels else values
            for rows in blocks(len(values) if attribute.levels else 0):
                base[rows] = _in_model_terms(attribute, values[rows])
        return bases

    def chunk(self, gop: Gop) -> Chunk:
        counts = {attribute: len(rows) for attribute, rows in self.static.dynamic.items()}
        with self._lock:
            chunk = self._chunks.pop(gop, None) or Chunk(self._source, gop, counts, self._limits)
            if len(self._chunks) == _CHUNKS_KEPT:
                del self._chunks[next(iter(self._chunks))]
            self._chunks[gop] = chunk
        return chunk

    def frame(self, index: int) -> GaussianCloud:
        gops = self.header.gops
        gop = gops[bisect_right(gops, index, key=lambda each: each.frames.start) - 1]
        arrays = dict(self._bases)
        if self.static.dynamic:
            with self.chunk(gop).bins_at(index) as bins:
                arrays |= {each: self._over_base(each, bins[each]) for each in bins}
        else:
            self._source.require(gop.end, str(gop))
        return GaussianCloud(
            positions=arrays[POSITION],
            log_scales=arrays[SCALE],
            rotations=arrays[ROTATION],
            opacity_logits=arrays[OPACITY][:, 0],
            sh_dc=arrays[COLOR],
            space=self.header.space,
        )

    def _over_base(self, attribute: Attribute, bins: Bins) -> Floats:
        """float32 (N, C): the base, with the dynamic splats' values put in."""
        base, dynamic = self._bases[attribute], self.static.dynamic[attribute]
        array = allocate(base.shape)
        array[...] = base
        bins = bins.reshape(len(dynamic), -1)
        record = f"V{base[0].nbytes}"  # numpy scatters whole records faster than short rows
        for rows in blocks(len(dynamic)):
            values = attribute.decode(bins[rows], self.header.steps[attribute.step_key])
            array.view(record)[:, 0][dynamic[rows]] = (
                _in_model_terms(attribute, values).view(record).ravel()
            )
        return array


def _in_model_terms(attribute: Attribute, values: NDArray[Any]) -> Floats:
    if attribute.levels is None:
        return values
    return np.asarray(_TABLES[attribute].take(values - attribute.levels[0]))
