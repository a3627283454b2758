"""A sequence as one file a frame, in any cloud format, with `frames.json` as its index."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from convertkit.errors import InputError, UsageError
from convertkit.model import CloudSequence, GaussianCloud
from convertkit.model.sequence import DEFAULT_FPS, FASTEST_FPS, SLOWEST_FPS
from convertkit.plugin import Format, Sink, Source
from convertkit.report import Report
from convertkit.storage.names import NUMBER_FIELD
from convertkit.storage.source import GlobSource

if TYPE_CHECKING:
    from convertkit.pipeline.job import Job

INDEX_NAME = "frames.json"


def read_frames(source: Source, job: Job) -> CloudSequence:
    """The frames in a folder, glob or index: in the index's order, or else in numeric order."""
    frame_format = job.options.get("frame-format")
    folder = source if source.is_folder else source.parent
    if not source.is_folder:
        names, fps = _indexed_frames(source, job)
    elif not isinstance(source, GlobSource) and INDEX_NAME in source.names():
        names, fps = _indexed_frames(source.child(INDEX_NAME), job)
        unlisted = {*filter(_numbered_like(names[0]), source.names())} - {*names}
        message = f"frames that {INDEX_NAME} does not list were left out; a glob takes them all"
        job.report.add("warning", "frames", message, len(unlisted))
    else:
        names, fps = _listed_frames(source, frame_format, job), DEFAULT_FPS
    frames = [folder.child(name) for name in names]
    for_frame = job.once_per_frame()

    def load(index: int) -> GaussianCloud:
        cloud = for_frame(index).read(frames[index], frame_format)
        if not isinstance(cloud, GaussianCloud):
            raise InputError("is among the frames, but is not one scene", frames[index].name)
        return cloud

    return CloudSequence(frame_count=len(frames), load=load, fps=fps)


def _numbered_like(name: str) -> Callable[[str], object]:
    return re.compile("[0-9]+".join(map(re.escape, re.split("[0-9]+", name)))).fullmatch


def _listed_frames(folder: Source, frame_format: str | None, job: Job) -> list[str]:
    from convertkit.pipeline.detect import has_known_name

    names = [name for name in folder.names() if not name.startswith(".")]
    if not isinstance(folder, GlobSource):
        known = [name for name in names if has_known_name(name, job.registry)]
        names = known or (names if frame_format else _scene_folders(folder, names, job))
        suffixes = sorted({name.rpartition(".")[2].lower() for name in known})
        if len(suffixes) > 1:
            raise InputError(
                f"holds files of several kinds ({', '.join(suffixes)}); "
                f"name the frames with a quoted glob, such as '{folder.name}/*.{suffixes[0]}'"
            )
    if not names:
        raise InputError("the folder holds no frames, and is no SOG or COLMAP model")
    return sorted(names, key=numeric_order)


def _scene_folders(folder: Source, names: list[str], job: Job) -> list[str]:
    """The subfolders that each hold one scene, as unbundled SOG frames do."""
    from convertkit.pipeline.detect import find_input_format

    folders = [name for name in names if folder.child(name).is_folder]
    formats = {name: find_input_format(folder.child(name), job.registry) for name in folders}
    return [name for name, format in formats.items() if format and format.kind == "cloud"]


def numeric_order(name: str) -> tuple[list[int | str], str]:
    """A sort key under which f2 comes before f10."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _indexed_frames(index: Source, job: Job) -> tuple[list[str], float]:
    document = index.json(job.limits)
    entries = document.get("frames") if isinstance(document, dict) else None
    if not entries or not isinstance(entries, list):
        raise InputError("needs a list 'frames' with at least one entry", index.name)
    names: list[Any] = [
        entry.get("file") if isinstance(entry, dict) else entry for entry in entries
    ]
    for number, name in enumerate(names):
        if not isinstance(name, str):
            raise InputError(f"frames[{number}] has no 'file' name", index.name)
    fps = document.get("fps", DEFAULT_FPS)
    if type(fps) not in (int, float) or not SLOWEST_FPS <= fps <= FASTEST_FPS:
        raise InputError(f"'fps' must be a positive number, not {fps!r:.40}", index.name)
    return names, float(fps)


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
    entries = [
        {"file": sink.basename, "timestamp": number / sequence.fps}
        for number, sink in enumerate(sinks)
    ]
    document = json.dumps({"fps": sequence.fps, "frames": entries}, indent=1) + "\n"
    pattern.sibling(INDEX_NAME, index=True).write(document.encode())
    number = len(sinks)
    while (stale := frame(number)).exists():
        stale.remove()
        number += 1
    report.add("warning", "frames", "frames of a longer old clip were removed", number - len(sinks))
    return sinks


FRAMES = Format(
    name="frames",
    summary="A folder, glob or frames.json of scenes, one a frame",
    kind="sequence",
    patterns=(INDEX_NAME,),
    reader=read_frames,
)
