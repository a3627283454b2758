"""Gives each splat one index in all frames, where every frame comes in an order of its own.

Formats such as SOG sort each frame's splats, and a format that stores the change from frame to
frame would then store differences between strangers.
"""

import tempfile
import weakref
from dataclasses import replace
from threading import Lock

import numpy as np

from convertkit.errors import InputError
from convertkit.model.cloud import GaussianCloud, likeness
from convertkit.model.cloud.data import Floats
from convertkit.model.sequence.data import CloudSequence
from convertkit.model.sequence.pairing import UNPAIRED, Rows, pair_up
from convertkit.report import Report
from convertkit.runtime import take_rows, thread_map

_PROBED_SPLATS, _FEWEST_SPLATS = 512, 16
_WORTH_MATCHING = 0.8  # of the estimated bits in the order that the frames came in


def with_tracked_splats(frames: CloudSequence, report: Report) -> CloudSequence:
    """The same frames, with their splats reordered if that makes them follow one another better."""
    probed = _probed_frames(frames)
    frames = _starting_with(probed, frames)
    if not _seem_untracked(probed):
        return frames
    orders = _Orders()
    origin = frames[0].origin
    latest = expected = likeness.features(frames[0][:0], origin)
    tables = thread_map(
        lambda index: likeness.features(frames[index], origin),
        range(len(frames)),
        "matching splats",
    )
    for table in tables:
        partners = pair_up(expected, table)
        orders.append(order := _order(partners))
        before, latest = latest, take_rows(table, order)
        # A splat is looked for where it would be if it kept its velocity.
        expected, sources = latest.copy(), partners[order]
        paired = np.flatnonzero(sources != UNPAIRED)
        moved = latest[paired, likeness.POSITION] - before[sources[paired], likeness.POSITION]
        expected[paired, likeness.POSITION] += moved

    def load(index: int) -> GaussianCloud:
        cloud, order = frames[index], orders[index]
        if len(cloud) != len(order):
            raise InputError(f"frame {index} changed while the clip was being converted")
        return cloud[order]

    report.add(
        "warning",
        "tracking",
        "each frame has its splats in an order of its own, so they were matched from frame to "
        "frame by place and looks; a wrong match costs only bytes",
    )
    return replace(frames, load=load)


def is_untracked(frames: CloudSequence) -> bool:
    """Whether the frames each have an order of their own, so that index i is not one splat."""
    return _seem_untracked(_probed_frames(frames))


def _probed_frames(frames: CloudSequence) -> dict[int, GaussianCloud]:
    """A pair of frames at the start and one in the middle, since a clip may begin with a pause."""
    ends = {1, len(frames) // 2 + 1} & {*range(len(frames))}
    indices = sorted(ends | {index - 1 for index in ends})
    return dict(zip(indices, thread_map(frames.load, indices), strict=True))


def _starting_with(loaded: dict[int, GaussianCloud], frames: CloudSequence) -> CloudSequence:
    """The same frames. Each of those in `loaded` is taken from there the first time."""

    def load(index: int) -> GaussianCloud:
        cloud = loaded.pop(index, None)
        return frames.load(index) if cloud is None else cloud

    return replace(frames, load=load).stored_as(frames.stored)


def _seem_untracked(probed: dict[int, GaussianCloud]) -> bool:
    for index in sorted({1, max(probed)}) if probed else ():
        pair = probed[index - 1], probed[index]
        if (count := min(map(len, pair))) < _FEWEST_SPLATS:
            continue
        rows = slice(0, count, count // _PROBED_SPLATS + 1)
        before, now = (likeness.features(each[rows], pair[0].origin) for each in pair)
        as_given = _bits(before, now)
        # Tracked frames are far more alike than strangers are, and that spares the search below.
        if as_given <= _bits(np.roll(before, len(before) // 2, 0), now) / 3:
            continue
        before, now = (likeness.features(each, pair[0].origin) for each in pair)
        partners = pair_up(before, now)
        paired = np.flatnonzero(partners != UNPAIRED)
        if _bits(before[partners[paired]], now[paired]) < _WORTH_MATCHING * as_given:
            return True
    return False


def _bits(before: Floats, now: Floats) -> float:
    """Roughly what a splat's change costs to store."""
    steps = likeness.usual_noise(likeness.spread_of(now) * 0.01)
    return float(np.log2(1 + np.abs(np.subtract(now, before, dtype=np.float64)) / steps).mean())


def _order(partners: Rows) -> Rows:
    """The row of the frame that each index takes: its partner's index, where the frame has it.

    New splats, and those whose index is past the end of a shorter frame, fill the places left.
    """
    order = np.full(len(partners), UNPAIRED)
    stays = (partners != UNPAIRED) & (partners < len(partners))
    order[partners[stays]] = np.flatnonzero(stays)
    order[order == UNPAIRED] = np.flatnonzero(~stays)
    return order


class _Orders:
    """Each frame's order, kept in a temporary file so that memory does not grow with the clip."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = [0]
        self._lock = Lock()

    def append(self, order: Rows) -> None:
        self._ends.append(self._ends[-1] + self._file.write(order.astype(np.uint32).data))

    def __getitem__(self, index: int) -> Rows:
        start, end = self._ends[index : index + 2]
        with self._lock:
            self._file.seek(start)
            return np.frombuffer(self._file.read(end - start), np.uint32).astype(np.intp)
