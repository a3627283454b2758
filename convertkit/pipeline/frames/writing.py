"""Writes a sequence as one file a frame, named by a pattern, with `frames.json` as their index."""

import re
from contextlib import suppress
from itertools import count, takewhile

from convertkit.errors import InputError, OutputError, UsageError
from convertkit.limits import Limits
from convertkit.model import CloudSequence
from convertkit.pipeline.frames.index import INDEX_NAME, index_bytes, read_index
from convertkit.plugin import NUMBER_FIELD, Sink
from convertkit.report import Report

_NAMES_SHOWN = 5


def is_frame_pattern(basename: str) -> bool:
    fields = NUMBER_FIELD.findall(basename)
    if len(fields) > 1:
        raise UsageError(f"{basename} has {len(fields)} number fields; a pattern takes one")
    return bool(fields)


def name_of_frame(pattern: str, number: int) -> str:
    """A name or path with the number field of its last part filled in."""
    *_, field = NUMBER_FIELD.finditer(pattern)
    return pattern[: field.start()] + field[0] % number + pattern[field.end() :]


def frame_sinks(pattern: Sink, sequence: CloudSequence, report: Report) -> list[Sink]:
    """Write the index, clear away the frames of a longer old clip, and give each frame's sink."""

    def frame(number: int) -> Sink:
        return pattern.sibling(name_of_frame(pattern.basename, number))

    sinks = [frame(number) for number in range(len(sequence))]
    index = pattern.sibling(INDEX_NAME, index=True)
    old_frames = _old_frames(pattern, index)
    surplus = takewhile(Sink.exists, map(frame, count(len(sinks))))
    if unlisted := [sink.basename for sink in surplus if sink.basename not in old_frames]:
        raise OutputError(
            f"not written: {_listing(unlisted)} would seem to continue the new clip, and no "
            f"{INDEX_NAME} lists them as old frames, so they are not deleted; "
            "move them, or choose another name",
            pattern.name,
        )
    names = [sink.basename for sink in sinks]
    index.write(index_bytes(names, sequence))
    index.replaces(lambda _old: old_frames)
    removed = [name for name in old_frames - set(names) if pattern.sibling(name).exists()]
    report.add("warning", "frames", "frames of a longer old clip were removed", len(removed))
    return sinks


def _old_frames(pattern: Sink, index: Sink) -> set[str]:
    """Only the old index can show that a file is a frame of the clip that is being replaced."""
    listed: list[str] = []
    if index.exists():
        with suppress(InputError):
            listed = read_index(index.old(), Limits()).names
    [field] = NUMBER_FIELD.finditer(name := pattern.basename)
    ours = re.compile(f"{re.escape(name[: field.start()])} *[0-9]+{re.escape(name[field.end() :])}")
    if other := next((each for each in listed if not ours.fullmatch(each)), None):
        raise OutputError(
            f"not written: the {INDEX_NAME} there is that of another clip, with frames such as "
            f"{other!r:.80}; choose another folder, or delete that clip",
            pattern.name,
        )
    return set(listed)


def _listing(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more:,} more, up to {names[-1]}" * (more > 0)
