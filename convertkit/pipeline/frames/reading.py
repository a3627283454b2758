"""Reads a sequence from one file a frame, in any cloud format. `frames.json` may list them."""

import re
from collections.abc import Callable
from functools import cache

from convertkit.errors import InputError
from convertkit.model import CloudSequence, GaussianCloud
from convertkit.pipeline.frames.index import INDEX_NAME, FrameIndex, read_index
from convertkit.pipeline.recognition import best_reader, name_match
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Format, Source
from convertkit.storage.source import GlobSource
from convertkit.storage.wrappers import without_compression_suffix


def read_frames(source: Source, scope: Scope, frame_format: str | None = None) -> CloudSequence:
    """The frames in a folder, glob or index: in the index's order, or else in numeric order."""
    folder = source if source.is_folder else source.parent
    if not source.is_folder:
        index = read_index(source, scope.limits)
    elif not isinstance(source, GlobSource) and INDEX_NAME in source.names():
        index = read_index(source.child(INDEX_NAME), scope.limits)
        unlisted = {*filter(_numbered_like(index.names[0]), source.names())} - {*index.names}
        message = f"frames that {INDEX_NAME} does not list were left out; a glob takes them all"
        scope.report.add("warning", "frames", message, len(unlisted))
    else:
        index = FrameIndex(_listed_frames(source, frame_format, scope))
    files = {name: folder.child(name) for name in index.names}
    report_of = scope.report.once_per_part()

    by_size: dict[int | None, Format] = {}

    @cache
    def format_of(name: str) -> str | None:
        """Found once, since a frame may load many times. None leaves it to be detected."""
        file = files[name]
        # Asking every format takes as long as reading a frame can. A file with the same suffix as
        # another frame, and the same size to the byte, is of that frame's format.
        size = None if file.is_folder else file.size
        found = by_size.get(size)
        if not (found and name_match(found, file.basename)):
            found = best_reader(file, scope.registry.formats.values())
        if not (found and name_match(found, file.basename)):
            return None
        if size is not None:
            by_size[size] = found
        return found.name

    def load(number: int) -> GaussianCloud:
        name = index.names[number]
        context = scope.reporting_to(report_of(number)).context()
        cloud = context.read(files[name], frame_format or format_of(name))
        if not isinstance(cloud, GaussianCloud):
            raise InputError("is among the frames, but is not one scene", files[name].name)
        return cloud

    # The first frame also speaks for the clip, so many steps ask for it.
    first = cache(lambda: load(0))
    return index.sequence(lambda number: load(number) if number else first(), scope.report)


def _numbered_like(name: str) -> Callable[[str], object]:
    return re.compile("[0-9]+".join(map(re.escape, re.split("[0-9]+", name)))).fullmatch


def _listed_frames(folder: Source, frame_format: str | None, scope: Scope) -> list[str]:
    stills = [
        each
        for each in scope.registry.formats.values()
        if each.reader and each.kind == "cloud" and not each.work_in_progress
    ]
    names = [name for name in folder.names() if not name.startswith(".")]
    if not isinstance(folder, GlobSource):
        plain = {name: without_compression_suffix(name) for name in names}
        known = [name for name in names if any(name_match(each, plain[name]) for each in stills)]
        names = known or (names if frame_format else _scene_folders(folder, names, scope))
        suffixes = sorted({name.rpartition(".")[2].lower() for name in known})
        if len(suffixes) > 1:
            raise InputError(
                f"holds files of several kinds ({', '.join(suffixes)}); "
                f"name the frames with a quoted glob, such as '{folder.name}/*.{suffixes[0]}'"
            )
    if not names:
        raise InputError("the folder holds no frames, and is no SOG or COLMAP model")
    return sorted(names, key=numeric_order)


def _scene_folders(folder: Source, names: list[str], scope: Scope) -> list[str]:
    """The subfolders that each hold one scene, as unbundled SOG frames do."""
    folders = [name for name in names if folder.child(name).is_folder]
    known = scope.registry.formats.values()
    formats = {name: best_reader(folder.child(name), known) for name in folders}
    return [name for name, format in formats.items() if format and format.kind == "cloud"]


def numeric_order(name: str) -> tuple[list[int | str], str]:
    """A sort key under which f2 comes before f10."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


FRAMES = Format(
    name="frames",
    summary="A folder, glob or frames.json of scenes, one a frame",
    kind="sequence",
    patterns=(INDEX_NAME,),
    reader=read_frames,
)
