"""`frames.json`, which lists the files of a sequence with their times."""

import json
import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.model import CloudSequence, GaussianCloud
from convertkit.model.sequence.data import DEFAULT_FPS, FASTEST_FPS, SLOWEST_FPS
from convertkit.plugin import Source
from convertkit.report import Report

INDEX_NAME = "frames.json"


class FrameIndex(NamedTuple):
    names: list[str]
    fps: float | None = None
    timestamps: tuple[float, ...] = ()
    """Those that the file gives, which may be fewer than the names."""

    def sequence(self, load: Callable[[int], GaussianCloud], report: Report) -> CloudSequence:
        """The frames at their timestamps, or at the stated rate if those cannot be used."""
        even = CloudSequence(frame_count=len(self.names), load=load, fps=self.fps or DEFAULT_FPS)
        if not self.timestamps:
            return even
        if fault := self._fault_in_timestamps():
            message = f"the timestamps of {INDEX_NAME}, because {fault}"
            report.add("dropped", "times", f"{message}; frames play at {even.fps:g} a second")
            return even
        stated = even.timed(self.timestamps, even.fps)
        if stated.is_even:
            return stated
        found = even.timed(self.timestamps)
        if found.is_even and self.fps:
            message = f"{INDEX_NAME} states {self.fps:g} frames a second, but its timestamps give"
            report.add("warning", "times", f"{message} {found.fps:g}; the timestamps are used")
        return stated if self.fps and not found.is_even else found

    def _fault_in_timestamps(self) -> str | None:
        if len(self.timestamps) < len(self.names):
            return "only some frames have one"
        for number, (earlier, later) in enumerate(pairwise(self.timestamps), 1):
            if not 2 / FASTEST_FPS < later - earlier < 0.5 / SLOWEST_FPS:
                return f"frames[{number}] is at {later:g} s and the frame before at {earlier:g} s"
        return None


def read_index(index: Source, limits: Limits) -> FrameIndex:
    document = index.json(limits)
    entries = document.get("frames") if isinstance(document, dict) else None
    if not entries or not isinstance(entries, list):
        raise InputError("needs a list 'frames' with at least one entry", index.name)
    names, timestamps = [], []
    for number, entry in enumerate(entries):
        fields = entry if isinstance(entry, dict) else {"file": entry}
        if not isinstance(name := fields.get("file"), str):
            raise InputError(f"frames[{number}] has no 'file' name", index.name)
        names.append(name)
        if (time := fields.get("timestamp")) is not None:
            if not math.isfinite(seconds := _number(time)):
                message = f"frames[{number}].timestamp must be a number of seconds"
                raise InputError(f"{message}, not {time!r:.40}", index.name)
            timestamps.append(seconds)
    fps = document.get("fps")
    if fps is not None and not SLOWEST_FPS <= _number(fps) <= FASTEST_FPS:
        raise InputError(f"'fps' must be a positive number, not {fps!r:.40}", index.name)
    return FrameIndex(names, fps and _number(fps), tuple(timestamps))


def _number(value: Any) -> float:
    """NaN for anything but a number, which may be in quotes."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def index_bytes(names: list[str], sequence: CloudSequence) -> bytes:
    entries = [
        {"file": name, "timestamp": time} for name, time in zip(names, sequence.times, strict=True)
    ]
    return json.dumps({"fps": sequence.fps, "frames": entries}, indent=1).encode() + b"\n"
