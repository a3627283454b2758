"""Writes a sequence as one file a frame, named by a pattern, with `frames.json` as their index."""

from contextlib import suppress
from itertools import count, takewhile

from convertkit.errors import InputError, OutputError, UsageError
from convertkit.limits import Limits
from convertkit.model import CloudSequence
from convertkit.pipeline.frames.index import INDEX_NAME, index_bytes, read_index
from convertkit.plugin import INTERRUPTED, NUMBER_FIELD, Sink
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
    index.write(index_bytes([sink.basename for sink in sinks], sequence))
    if surplus := list(takewhile(Sink.exists, map(frame, count(len(sinks))))):
        _refuse_unlisted(surplus, pattern, index)
    for sink in surplus:
        sink.remove()
    report.add("warning", "frames", "frames of a longer old clip were removed", len(surplus))
    return sinks


def _refuse_unlisted(surplus: list[Sink], pattern: Sink, index: Sink) -> None:
    """Only the old index can show that a file is a frame of the clip that is being replaced."""
    listed: set[str] = set()
    if index.exists():
        if (old := index.old()).head == INTERRUPTED:
            return  # The job that was killed had passed this check before it began to publish.
        with suppress(InputError):
            listed = set(read_index(old, Limits()).names)
    if others := [sink.basename for sink in surplus if sink.basename not in listed]:
        names = ", ".join(others[:_NAMES_SHOWN])
        if len(others) > _NAMES_SHOWN:
            names += f" and {len(others) - _NAMES_SHOWN:,} more, up to {others[-1]}"
        raise OutputError(
            f"not written: {names} would seem to continue the new clip, and no {INDEX_NAME} lists "
            "them as old frames, so they are not deleted; move them, or choose another name",
            pattern.name,
        )
