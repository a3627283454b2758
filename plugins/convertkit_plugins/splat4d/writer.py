"""Writes `.splat4d`: surveys the clip, then encodes, proves and writes a section at a time."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from convertkit import CloudSequence, UnsupportedError
from convertkit.plugin import Context, Sink
from convertkit.runtime import take_rows
from convertkit_plugins.splat4d import SPACE_KEY, bases, ordering
from convertkit_plugins.splat4d.compression import make_streams, padded
from convertkit_plugins.splat4d.header import header_bytes
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    DELTA,
    KEY,
    POSITION,
    VIEWER_PROBE_BYTES,
    Attribute,
    Floats,
)
from convertkit_plugins.splat4d.passes import Passes
from convertkit_plugins.splat4d.promise import Promise, rotation_steps
from convertkit_plugins.splat4d.proof import Proof
from convertkit_plugins.splat4d.streams import DESCRIPTOR, Stream
from convertkit_plugins.splat4d.summary import summarize
from convertkit_plugins.splat4d.survey import Survey
from convertkit_plugins.splat4d.tolerance import Tolerance
from convertkit_plugins.splat4d.tracks import Track

# Four incompressible planes of this many symbols still fit the 32-bit length of a stream.
_MOST_SYMBOLS = 2**30 - 2**23


def write(sequence: CloudSequence, sink: Sink, context: Context) -> None:
    encoder = Encoder(sequence, context)
    with sink.open() as file:
        # The header lists the chunks, so it is written last, in room kept for its longest form.
        header_size = encoder.header_room()
        file.seek(header_size)
        lengths = [file.write(section) for section in encoder.sections()]
        file.seek(0)
        file.write(header_bytes(encoder.document(header_size, lengths), header_size))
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
    def __init__(self, sequence: CloudSequence, context: Context) -> None:
        self._options = options = context.options
        self._fps = options["fps"] or sequence.fps
        self._space = sequence.space.as_json()
        frames, gop = range(len(sequence)), options["gop"]
        self._gops = [frames[start : start + gop] for start in frames[::gop]]
        self.survey = survey = Survey()
        self.sizes: Counter[str] = Counter()
        """Bytes by stream."""
        # −q is the same rotation as q and may make smaller deltas. With a bound of 0, though, the
        # input's own bytes are kept, and so their signs are too.
        denoise, align = options["denoise-colors"], rotation_steps(options) > 0
        self._passes = Passes(sequence, survey, context.report, denoise=denoise, align=align)
        self._passes.first()
        self.promise = Promise.of(options, survey)
        bounds = self.promise.bounds
        self.proof = Proof(bounds, context.limits)
        self._tolerances = {
            each: Tolerance.of(each, bound, survey.low[each], survey.high[each])
            for each, bound in bounds.items()
        }
        splits = {
            each: bases.split(each, survey, tolerance, gop)
            for each, tolerance in self._tolerances.items()
        }
        self._steps = {each.step_key: self._tolerances[each].steps[1] for each in ATTRIBUTES} | {
            f"base_{each.step_key}": splits[each].step for each in ATTRIBUTES if not each.levels
        }
        masks = ordering.group_masks({each: split.static for each, split in splits.items()})
        if options["order"] == "input":
            self.order = np.arange(survey.count)
        else:
            self.order = ordering.compact_order(masks, survey.first[POSITION])
        self._groups = ordering.groups(masks[self.order])
        self._static = self._static_section(splits)

    def _static_section(self, splits: dict[Attribute, bases.Split]) -> bytes:
        streams = bases.static_section(splits, self.order, self._options["effort"])
        for index, stream in enumerate(streams):
            self._count(stream, "mask" if index < len(ATTRIBUTES) else "base")
        data = b"".join(DESCRIPTOR.pack(*each.descriptor) + each.payload for each in streams)
        self.proof.static_section(data, self._steps, self.survey, self.order)
        widest = max((len(rows) * a.channels for a, rows in self.proof.dynamic.items()), default=0)
        if widest * (len(self._gops[0]) - 1) > _MOST_SYMBOLS:
            raise UnsupportedError(
                f"so many splats move that {len(self._gops[0])} frames do not fit one chunk; "
                f"lower --splat4d-gop to {_MOST_SYMBOLS // widest + 1}"
            )
        return data

    def sections(self) -> Iterator[bytes]:
        """The static section, and then each chunk."""
        yield self._static
        if self.proof.dynamic:
            yield from self._chunks()
        else:
            yield from (bytes(2) for _ in self._gops)

    def _chunks(self) -> Iterator[bytes]:
        dynamic = {each: take_rows(self.order, rows) for each, rows in self.proof.dynamic.items()}
        gop, effort = len(self._gops[0]), self._options["effort"]
        tracks = {
            each: Track(each, self._tolerances[each], take_rows(self.survey.first[each], rows), gop)
            for each, rows in dynamic.items()
        }
        for index, frame in enumerate(self._passes.second(dynamic)):
            for attribute, track in tracks.items():
                track.add(frame[attribute], gaps=self._passes.has_gaps(index))
            if index < (frames := self._gops[index // gop])[-1]:
                continue
            values: dict[Attribute, Floats] = {}
            keys, deltas = [], []
            for attribute, track in tracks.items():
                values[attribute], symbols = track.quantize()
                self._steps[attribute.step_key] = track.step
                keys.append((attribute, KEY, symbols[0]))
                # Empty in a GOP of one frame, but the reference viewer needs bytes after the keys.
                deltas.append((attribute, DELTA, symbols[1:]))
            chunk = self._chunk(make_streams([*keys, *deltas], effort))
            self.proof.chunk(chunk, self._steps, values, frames)
            yield chunk

    def _chunk(self, streams: list[Stream]) -> bytes:
        size = 2 + sum(DESCRIPTOR.size + len(each.payload) for each in streams)
        for stream in streams:
            self._count(stream, "key" if stream.descriptor.kind == KEY else "delta")
        if size <= VIEWER_PROBE_BYTES:
            streams[-1] = padded(streams[-1], VIEWER_PROBE_BYTES + 1 - size)
        table = [DESCRIPTOR.pack(*each.descriptor) for each in streams]
        payloads = [each.payload for each in streams]
        return b"".join([len(streams).to_bytes(2, "little"), *table, *payloads])

    def _count(self, stream: Stream, role: str) -> None:
        self.sizes[f"{ATTRIBUTES[stream.descriptor.attribute].key}_{role}"] += len(stream.payload)

    def header_room(self) -> int:
        values = sum(len(rows) * each.channels for each, rows in self.proof.dynamic.items())
        longest = 2 * VIEWER_PROBE_BYTES + 5 * values * len(self._gops[0]) if values else 2
        lengths = [len(self._static), *[longest] * len(self._gops)]
        furthest_start = 200 * (10 + len(lengths)) + len(json.dumps(self._space))
        unsettled_steps = 32
        return len(header_bytes(self.document(furthest_start, lengths))) + unsettled_steps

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


def _short(value: float) -> float:
    """The shortest decimal for the same float32."""
    return float(str(np.float32(value)))
