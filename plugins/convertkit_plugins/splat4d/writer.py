"""Writes `.splat4d`: surveys the clip, then encodes, proves and writes a section at a time."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from convertkit import CloudSequence, UnsupportedError
from convertkit.plugin import Context, Sink
from convertkit.runtime import take_rows, task, thread_map
from convertkit_plugins.splat4d import MAGIC, SPACE_KEY, bases, ordering
from convertkit_plugins.splat4d.compression import Compressor, padded
from convertkit_plugins.splat4d.journal import Journal
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    KEY,
    POSITION,
    PREAMBLE,
    VERSION,
    VIEWER_PROBE_BYTES,
)
from convertkit_plugins.splat4d.passes import Passes
from convertkit_plugins.splat4d.promise import Promise, rotation_steps
from convertkit_plugins.splat4d.proof import Proof
from convertkit_plugins.splat4d.streams import DESCRIPTOR, Stream
from convertkit_plugins.splat4d.summary import summarize
from convertkit_plugins.splat4d.tolerance import Tolerance
from convertkit_plugins.splat4d.tracks import Part, Track

# Four incompressible planes of this many symbols still fit the 32-bit length of a stream.
_MOST_SYMBOLS = 2**30 - 2**23


def write(sequence: CloudSequence, sink: Sink, context: Context) -> None:
    with closing(Journal()) as journal, sink.open() as file:
        encoder = Encoder(sequence, journal, context)
        sections = encoder.sections()
        static = next(sections)
        # The header lists the chunks, so it is written last, in room kept for its longest form.
        header_size = encoder.header_room(len(static))
        file.seek(header_size)
        lengths = [file.write(section) for section in chain([static], sections)]
        file.seek(0)
        file.write(_header_bytes(encoder.document(header_size, lengths), header_size))
    context.reordered(encoder.order, "static splats first, then by place")
    summarize(
        context,
        encoder.promise,
        encoder.survey,
        encoder.proof,
        encoder.sizes,
        header_size,
        sum(lengths),
    )


class Encoder:
    def __init__(self, sequence: CloudSequence, journal: Journal, context: Context) -> None:
        self._options = options = context.options
        self._fps = options["fps"] or sequence.fps
        self._space = sequence.space.as_json()
        self._compressor = Compressor(options["effort"])
        frames, gop = range(len(sequence)), options["gop"]
        self._gops = [frames[start : start + gop] for start in frames[::gop]]
        self.sizes: Counter[str] = Counter()
        """Bytes by stream."""
        # −q is the same rotation as q and may make smaller deltas. With a bound of 0, though, the
        # input's own bytes are kept, and so their signs are too.
        denoise, align = options["denoise-colors"], rotation_steps(options) > 0
        self._passes = Passes(sequence, journal, denoise=denoise, align=align)
        self.survey = survey = self._passes.first(context.report)
        self.promise = Promise.of(options, survey)
        self._tolerances = tolerances = {
            each: Tolerance.of(each, bound, survey.low[each], survey.high[each])
            for each, bound in self.promise.bounds.items()
        }
        is_sorted = options["order"] == "compact"
        keys, *found = _together(
            lambda: ordering.curve_keys(survey.first[POSITION]) if is_sorted else None,
            *(partial(bases.split, each, survey, tolerances[each], gop) for each in ATTRIBUTES),
        )
        self._splits = splits = dict(zip(ATTRIBUTES, found, strict=True))
        self._steps = {each.step_key: tolerances[each].steps[1] for each in ATTRIBUTES} | {
            f"base_{each.step_key}": splits[each].step for each in ATTRIBUTES if not each.levels
        }
        masks = ordering.group_masks({each: split.static for each, split in splits.items()})
        self.order = ordering.compact_order(masks, keys) if is_sorted else np.arange(survey.count)
        masks = masks[self.order]
        self._groups = ordering.groups(masks)
        dynamic = ordering.dynamic_rows(masks)
        self.proof = Proof(self.promise.bounds, dynamic, context.limits)
        self._widths = {each: len(rows) * each.channels for each, rows in dynamic.items()}
        """The symbols of one frame."""
        widest = max(self._widths.values(), default=0)
        if widest * (len(self._gops[0]) - 1) > _MOST_SYMBOLS:
            raise UnsupportedError(
                f"so many splats move that {len(self._gops[0])} frames do not fit one chunk; "
                f"lower --splat4d-gop to {_MOST_SYMBOLS // widest + 1}"
            )

    def sections(self) -> Iterator[bytes]:
        """The static section, and then each chunk. Each is proved before it is given.

        A stream must be expanded on one thread. So that the others do not wait for it, each
        section is finished and proved while the next is being encoded.
        """
        if not self._widths:
            yield self._static_section()
            yield from (bytes(2) for _ in self._gops)
            return
        rows = {each: take_rows(self.order, rows) for each, rows in self.proof.dynamic.items()}
        # The longest job is the first to start.
        tracks = [
            Track(each, self._tolerances[each], self._compressor)
            for each in sorted(rows, key=self._widths.__getitem__, reverse=True)
        ]
        finish: Callable[[], bytes] = self._static_section
        with task("encoding frames", len(self.survey.counts)) as advance:
            for frames, samples in zip(
                self._gops, self._passes.second(rows, self._gops), strict=True
            ):
                encodings = (partial(track.encode, samples) for track in tracks)
                section, *parts = _together(finish, *encodings)
                yield section
                self._steps |= {track.attribute.step_key: track.step for track in tracks}
                finish = partial(self._chunk, parts, frames)
                advance(len(frames))
            yield finish()

    def _static_section(self) -> bytes:
        streams = bases.static_section(self._splits, self.order, self._compressor)
        self._splits = {}
        for index, stream in enumerate(streams):
            self._count(stream, "mask" if index < len(ATTRIBUTES) else "base")
        data = b"".join(DESCRIPTOR.pack(*each.descriptor) + each.payload for each in streams)
        self.proof.static_section(data, self._steps, self.survey, self.order)
        return data

    def _chunk(self, parts: list[Part], frames: range) -> bytes:
        samples = {part.attribute: part.samples for part in parts}
        parts = sorted(parts, key=lambda part: part.attribute.id)
        # The deltas are empty in a GOP of one frame, but the reference viewer needs bytes there.
        streams = [*(part.keys for part in parts), *(part.deltas for part in parts)]
        size = 2 + sum(DESCRIPTOR.size + len(each.payload) for each in streams)
        for stream in streams:
            self._count(stream, "key" if stream.descriptor.kind == KEY else "delta")
        if size <= VIEWER_PROBE_BYTES:
            streams[-1] = padded(streams[-1], VIEWER_PROBE_BYTES + 1 - size)
        table = [DESCRIPTOR.pack(*each.descriptor) for each in streams]
        payloads = [each.payload for each in streams]
        chunk = b"".join([len(streams).to_bytes(2, "little"), *table, *payloads])
        self.proof.chunk(chunk, self._steps, samples, frames)
        return chunk

    def _count(self, stream: Stream, role: str) -> None:
        self.sizes[f"{ATTRIBUTES[stream.descriptor.attribute].key}_{role}"] += len(stream.payload)

    def header_room(self, static_length: int) -> int:
        values = sum(self._widths.values())
        longest = 2 * VIEWER_PROBE_BYTES + 5 * values * len(self._gops[0]) if values else 2
        lengths = [static_length, *[longest] * len(self._gops)]
        furthest_start = 200 * (10 + len(lengths)) + len(json.dumps(self._space))
        unsettled_steps = 32
        return len(_header_bytes(self.document(furthest_start, lengths))) + unsettled_steps

    def document(self, header_size: int, lengths: list[int]) -> dict[str, Any]:
        """The header, for sections of these lengths."""
        options, promise, fps = self._options, self.promise, self._fps
        static, *chunks = (
            {"offset": start, "len": end - start}
            for start, end in pairwise(accumulate(lengths, initial=header_size))
        )
        return {
            "n": self.survey.count,
            "t": len(self.survey.counts),
            "fps": fps,
            "gop": options["gop"],
            "bounds": {
                "pos_m": promise.pos_mm / 1000,
                "scale_rel": promise.scale_pct / 100,
                "rgb": promise.color_levels,
                "alpha": promise.color_levels,
                "rot": promise.rot_steps,
            },
            "steps": self._steps,
            "dyn": {each.key: len(self.proof.dynamic.get(each, ())) for each in ATTRIBUTES},
            "groups": self._groups,
            "aabb": [_short(value) for value in self.survey.box],
            "denoised": options["denoise-colors"],
            **({SPACE_KEY: self._space} if self._space else {}),
            "static_section": static,
            "gops": [
                span
                | {"f0": f[0], "f1": f[-1], "t0": _short(f[0] / fps), "t1": _short(f[-1] / fps)}
                for span, f in zip(chunks, self._gops, strict=True)
            ],
        }


def _together(*jobs: Callable[[], Any]) -> list[Any]:
    return list(thread_map(lambda job: job(), jobs))


def _header_bytes(document: dict[str, Any], size: int = 0) -> bytes:
    """The preamble and the JSON, padded with spaces to `size`."""
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    text = text.ljust(size - PREAMBLE.size)
    return PREAMBLE.pack(MAGIC, VERSION, document["denoised"], len(text)) + text


def _short(value: float) -> float:
    """The shortest decimal for the same float32."""
    return float(str(np.float32(value)))
