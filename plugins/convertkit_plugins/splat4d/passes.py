"""Goes through the clip twice: all of each frame, and then what is dynamic in it, a GOP at a time.

The second pass plays the journal that the first one kept. Only if that found no room are the
frames read again.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud, InputError, Report
from convertkit.codecs.splat_records import records_of
from convertkit.model.cloud import without_invalid
from convertkit.runtime import allocate, blocks, thread_map
from convertkit.runtime.kernels import INT, inline, kernel, reads, writes
from convertkit_plugins.splat4d.journal import BLOCK_SPLATS, Journal
from convertkit_plugins.splat4d.layout import ROTATION, Attribute, Bytes, Rows
from convertkit_plugins.splat4d.neighbors import denoised, without_gaps
from convertkit_plugins.splat4d.records import Unpacker
from convertkit_plugins.splat4d.samples import Frame, Samples, align_signs, sample
from convertkit_plugins.splat4d.survey import Survey

GopSamples: TypeAlias = Callable[[Attribute], NDArray[Any]]
"""Gives an attribute's samples (F, D·C) in one GOP. Call it once for each, from any thread.

The samples last until those of the GOP after the next are asked for.
"""


class Passes:
    def __init__(
        self, sequence: CloudSequence, journal: Journal, *, denoise: bool, align: bool
    ) -> None:
        """With `align`, each quaternion takes the sign that is nearer to the first frame's."""
        self._sequence, self._journal, self._denoise = sequence, journal, denoise
        self._survey = Survey()
        cloud = sequence[0]
        records = records_of(cloud)
        self._unpacker = None if records is None else Unpacker(records)
        self._anchors: Bytes | None = None
        if align:
            first = self._sample(cloud, Report())
            self._anchors = first.samples[ROTATION]
            if first.present is not None:
                self._anchors[~first.present] = 128

    def _sample(self, cloud: GaussianCloud, report: Report) -> Frame:
        if self._unpacker and (records := records_of(cloud)) is not None:
            return Frame(self._unpacker.samples(records, report), len(cloud), None)
        return sample(cloud, report)

    def _frames(self, report: Report, before: Samples, label: str | None) -> Iterator[Frame]:
        def load(index: int) -> Frame:
            frame = self._sample(self._sequence[index], report)
            if self._anchors is not None:
                align_signs(frame.samples[ROTATION], self._anchors)
            return frame

        frames = thread_map(load, range(len(self._sequence)), label)
        return without_gaps(denoised(frames) if self._denoise else frames, before)

    def first(self, report: Report) -> Survey:
        """Survey the clip, and report what the format cannot hold."""
        survey = self._survey
        for frame in self._frames(report, {}, "reading frames"):
            survey.add(frame, changed=self._journal.add(frame.samples))
        if survey.count and not survey.seen.any():
            without_invalid(next(filter(len, self._sequence)), Report())  # This refuses it.
        return survey

    def second(self, dynamic: dict[Attribute, Rows], gops: list[range]) -> Iterator[GopSamples]:
        """The samples of these input rows."""
        if not self._journal.is_complete:
            return self._read_again(dynamic, gops)

        @cache
        def player(attribute: Attribute) -> _Player:
            return _Player(
                self._journal, attribute, self._survey.first[attribute], dynamic[attribute]
            )

        def play(frames: range, attribute: Attribute) -> NDArray[Any]:
            return player(attribute).play(frames)

        return (partial(play, frames) for frames in gops)

    def _read_again(
        self, dynamic: dict[Attribute, Rows], gops: list[range]
    ) -> Iterator[GopSamples]:
        frames = self._frames(Report(), self._survey.first, None)
        for gop in gops:
            values = {each: _room(each, len(gop), len(rows)) for each, rows in dynamic.items()}
            for index, frame in zip(gop, frames, strict=False):
                if frame.splats != self._survey.counts[index]:
                    raise InputError(f"frame {index} changed while the clip was being encoded")
                for each, rows in dynamic.items():
                    out = values[each][index - gop.start].reshape(len(rows), -1)
                    frame.samples[each].take(rows, 0, out, "clip")
            yield values.pop


class _Player:
    """One attribute of the journal, played from the start."""

    def __init__(
        self, journal: Journal, attribute: Attribute, first: NDArray[Any], rows: Rows
    ) -> None:
        self._journal, self._attribute, self._count = journal, attribute, len(rows)
        # A splat that has not yet appeared waits where it will be.
        self._latest = allocate(first.shape, first.dtype)
        self._latest[...] = first
        place_of_row = np.full(len(first), -1, np.int32)
        place_of_row[rows] = np.arange(len(rows), dtype=np.int32)
        self._rooms: list[NDArray[Any]] = []
        self._moves = []
        """For each block: its dynamic rows, and their places among the file's dynamic splats."""
        for block in blocks(len(first), BLOCK_SPLATS):
            places = np.sort(place_of_row[block][place_of_row[block] >= 0])
            self._moves.append(((rows[places] - block.start).astype(np.int32), places))

    def play(self, frames: range) -> NDArray[Any]:
        # Allocating anew for each GOP would leave the heap ever more fragmented.
        if len(self._rooms) < 2:
            self._rooms.append(_room(self._attribute, len(frames), self._count))
        else:
            self._rooms.reverse()
        values = self._rooms[-1][: len(frames)]

        def play_block(block: int) -> None:
            latest = self._latest[block * BLOCK_SPLATS :][:BLOCK_SPLATS]
            for frame, out in zip(frames, values.view(np.uint8), strict=True):
                self._journal.advance(latest, self._attribute, block, frame)
                _move_rows(
                    latest.view(np.uint8).ravel(), latest[0].nbytes, *self._moves[block], out
                )

        used = [block for block, (rows, _) in enumerate(self._moves) if len(rows)]
        list(thread_map(play_block, used))
        return values


def _room(attribute: Attribute, frames: int, splats: int) -> NDArray[Any]:
    return allocate((frames, splats * attribute.channels), attribute.dtype)


@inline
def _move(source: NDArray[Any], rows: Any, places: Any, out: NDArray[Any], width: int) -> None:
    for index in range(len(rows)):
        row, place = np.uint64(rows[index] * width), np.uint64(places[index] * width)
        for part in range(width):
            out[place + np.uint64(part)] = source[row + np.uint64(part)]


@kernel(reads("u1", 1), INT, reads("i4", 1), reads("i4", 1), writes("u1", 1))
def _move_rows(
    source: Bytes, width: int, rows: NDArray[np.int32], places: NDArray[np.int32], out: Bytes
) -> None:
    """`out[places] = source[rows]`, for rows of 1, 3, 4 or 12 bytes."""
    if width == 12:
        _move(source.view(np.uint32), rows, places, out.view(np.uint32), 3)
    elif width == 4:
        _move(source.view(np.uint32), rows, places, out.view(np.uint32), 1)
    elif width == 3:
        _move(source, rows, places, out, 3)
    else:
        _move(source, rows, places, out, 1)
