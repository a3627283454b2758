"""Reads the JSON header."""

from dataclasses import dataclass
from typing import Any

import msgspec

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import parse_json
from convertkit.model import Space
from convertkit.plugin import Source
from convertkit_plugins.splat4d import MAGIC, SPACE_KEY
from convertkit_plugins.splat4d.layout import PREAMBLE, VERSION
from convertkit_plugins.splat4d.schema import Needed, typed


@dataclass(frozen=True)
class Span:
    offset: int
    length: int

    @property
    def end(self) -> int:
        return self.offset + self.length


@dataclass(frozen=True)
class Gop(Span):
    """Where a chunk lies, and the frames that it holds."""

    frames: range

    def __str__(self) -> str:
        first, last = self.frames[0], self.frames[-1]
        return "the chunk of " + (f"frames {first} to {last}" if last > first else f"frame {first}")


@dataclass(frozen=True)
class Header:
    """What decoding needs, checked; the rest is in `document`, as it was found."""

    count: int
    frame_count: int
    fps: float
    steps: dict[str, float]
    static: Span
    gops: list[Gop]
    size: int
    space: Space
    document: dict[str, Any]


def read_span(source: Source, offset: int, length: int, what: str) -> bytes:
    """Some bytes of the file, in one request, or in none if the cached head has them."""
    known = source.head[offset : offset + length]
    if len(known) == length:
        return known
    return known + source.read_exactly(offset + len(known), length - len(known), what)


def read_header(source: Source, limits: Limits) -> Header:
    if not MAGIC.startswith(source.head[: len(MAGIC)]):
        raise InputError(
            "does not start with SP4D, so it is not the .splat4d that convertkit reads; an "
            "unrelated format of headerless records shares the suffix, and is not supported"
        )
    _, version, _, length = PREAMBLE.unpack(read_span(source, 0, PREAMBLE.size, "the header"))
    if version != VERSION:
        raise InputError(f"is .splat4d version {version}, and only version {VERSION} is known")
    limits.check("header_bytes", length)
    document = parse_json(read_span(source, PREAMBLE.size, length, "the header"), limits)
    needed = typed(document, Needed)
    limits.check("splats", needed.n)
    limits.check("frames", needed.t)
    return Header(
        count=needed.n,
        frame_count=needed.t,
        fps=needed.fps,
        steps=msgspec.structs.asdict(needed.steps),
        static=Span(needed.static_section.offset, needed.static_section.len),
        gops=_gops(needed),
        size=PREAMBLE.size + length,
        space=Space.from_json(document.get(SPACE_KEY, {})),
        document=document,
    )


def _gops(needed: Needed) -> list[Gop]:
    gops, following = [], 0
    for index, chunk in enumerate(needed.gops):
        if not following == chunk.f0 <= chunk.f1 < needed.t:
            raise InputError(
                f"the header's gops[{index}] holds frames {chunk.f0} to {chunk.f1}, but must start "
                f"at {following} and end by {needed.t - 1}"
            )
        following = chunk.f1 + 1
        gops.append(Gop(chunk.offset, chunk.len, range(chunk.f0, following)))
    if following != needed.t:
        raise InputError(f"the header's gops hold {following:,} of the {needed.t:,} frames")
    return gops
