"""Decodes the static section and the chunks from their bytes."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.runtime import allocate, blocks, thread_map
from convertkit_plugins.splat4d.layout import ATTRIBUTES, BASE_ORDER, KEY, Attribute
from convertkit_plugins.splat4d.streams import DESCRIPTOR, Descriptor, Planes, Stream, signed


class StaticSection(NamedTuple):
    dynamic: dict[Attribute, NDArray[np.intp]]
    """The rows of the dynamic splats, for each attribute that has any."""
    bases: dict[Attribute, NDArray[Any]]
    """(N, C): float32 values, or int16 levels."""


def static_streams(data: bytes) -> list[Stream]:
    streams: list[Stream] = []
    offset = 0
    while len(streams) < 10 and offset + DESCRIPTOR.size <= len(data):
        descriptor = Descriptor(*DESCRIPTOR.unpack_from(data, offset))
        offset += DESCRIPTOR.size
        streams.append(Stream(descriptor, memoryview(data)[offset : offset + descriptor.length]))
        offset += descriptor.length
    if len(streams) < 10 or offset != len(data):
        raise InputError(f"ten streams do not fill its {len(data):,} bytes")
    return streams


def decode_static(
    data: bytes, count: int, steps: dict[str, float], limits: Limits
) -> StaticSection:
    streams = static_streams(data)
    dynamic = {}
    for attribute, stream in zip(ATTRIBUTES, streams, strict=False):
        mask = stream.expand((-(-count // 8),), limits, f"the {attribute.name} mask")[0]
        if len(rows := np.flatnonzero(np.unpackbits(~mask, count=count))):
            dynamic[attribute] = rows

    def decode_base(attribute: Attribute) -> NDArray[Any]:
        stream = streams[len(ATTRIBUTES) + BASE_ORDER.index(attribute)]
        planes = stream.expand((count, attribute.channels), limits, f"the {attribute.name} base")
        base = allocate(planes.shape[1:], np.int16 if attribute.levels else np.float32)
        if attribute.levels:
            np.add(planes[0], attribute.levels[0], out=base, dtype=np.int16)
            return base
        before = np.zeros(attribute.channels, np.int32)
        for rows in blocks(count):
            bins = signed(planes[:, rows]).astype(np.int32)
            bins[0] += before
            before = np.cumsum(bins, 0, out=bins)[-1]
            base[rows] = attribute.decode(bins, steps[f"base_{attribute.step_key}"])
        return base

    bases = dict(zip(BASE_ORDER, thread_map(decode_base, BASE_ORDER), strict=True))
    return StaticSection(dynamic, bases)


class Contents(NamedTuple):
    """The table at the start of a chunk."""

    descriptors: list[Descriptor]
    offsets: list[int]
    """Where each payload starts in the chunk, and last where the chunk ends."""

    @staticmethod
    def size(data: bytes) -> int:
        """The bytes of the table, from its first two."""
        return 2 + DESCRIPTOR.size * int.from_bytes(data[:2], "little")

    @classmethod
    def of(cls, data: bytes, chunk_length: int) -> "Contents":
        if (size := cls.size(data)) > chunk_length:
            raise InputError(f"its table of streams overruns its {chunk_length:,} bytes")
        descriptors = [Descriptor(*fields) for fields in DESCRIPTOR.iter_unpack(data[2:size])]
        offsets = list(accumulate((each.length for each in descriptors), initial=size))
        if offsets[-1] != chunk_length:
            raise InputError(f"its streams take {offsets[-1]:,} bytes, not {chunk_length:,}")
        return cls(descriptors, offsets)

    @property
    def keys_end(self) -> int:
        """The length of the prefix that holds the keys."""
        ends = zip(self.descriptors, self.offsets[1:], strict=True)
        return max((end for each, end in ends if each.kind == KEY), default=self.offsets[0])

    def stream(self, data: bytes, index: int) -> Stream:
        start, end = self.offsets[index : index + 2]
        return Stream(self.descriptors[index], memoryview(data)[start:end])

    def expand(
        self, data: bytes, kind: int, frames: int, counts: dict[Attribute, int], limits: Limits
    ) -> dict[Attribute, Planes]:
        """The planes (width, frames, D·C) of the keys or the deltas, for D splats in `counts`."""
        labels = [each[:2] for each in self.descriptors]

        def expand_one(attribute: Attribute) -> Planes:
            what = f"the {attribute.name} {'key' if kind == KEY else 'delta'} stream"
            if (attribute.id, kind) not in labels:
                raise InputError(f"{what} is missing")
            stream = self.stream(data, labels.index((attribute.id, kind)))
            return stream.expand((frames, counts[attribute] * attribute.channels), limits, what)

        return dict(zip(counts, thread_map(expand_one, list(counts)), strict=True))
