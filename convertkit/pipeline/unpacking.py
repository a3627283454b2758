"""Finds the scene inside the compressed file or archive that it was downloaded in."""

import re
from collections.abc import Iterator

from convertkit.errors import InputError, LimitError
from convertkit.pipeline.detect import find_input_format
from convertkit.pipeline.frames.reading import FRAMES
from convertkit.pipeline.recognition import name_match
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Format, Kind, Source
from convertkit.plugin.guard import sniffed
from convertkit.storage.wrappers import (
    is_named_as_wrapper,
    is_wrapper,
    unwrap,
    without_compression_suffix,
)

_MOST_WRAPPERS = 3  # as in a.tar.gz/scene.ply.gz
_CHOICES_SHOWN = 10
_NUMBER = re.compile(r"\d+")
_FRAME_NAME = re.compile(r"(^|[\W_])(f|t|time|frames?)[\W_]?\d+\.", re.IGNORECASE)
_FRAMES_OF_A_SECOND = 24


def unpacked(
    source: Source, format_name: str | None, wanted: tuple[Kind, ...], scope: Scope
) -> Source:
    """The scene that `source` wraps, or else `source` itself. `format_name` is that of --from."""
    given = FRAMES if format_name == FRAMES.name else scope.registry.find_format(format_name or "")
    return _unpacked(source, given, wanted, scope, _MOST_WRAPPERS)


def _unpacked(
    source: Source, given: Format | None, wanted: tuple[Kind, ...], scope: Scope, wrappers_left: int
) -> Source:
    if source.is_folder or not is_wrapper(source):
        return source
    claimant = None if given is FRAMES else given or find_input_format(source, scope.registry)
    # Many formats are themselves gzip streams or ZIP archives.
    if claimant and sniffed(claimant, source):
        return source
    if not wrappers_left:
        raise InputError("is packed too many times over; unpack it first", source.name)

    def scene() -> Source:
        inner = unwrap(source, scope.limits)
        inner = _scene_in(inner, given, wanted, scope) if inner.is_folder else inner
        return _unpacked(inner, given, wanted, scope, wrappers_left - 1)

    if claimant is None or claimant.headerless:
        return scene()
    if not claimant.sniff:  # Nothing says that this is not how the format's files begin.
        return source
    if is_named_as_wrapper(source.basename) or not name_match(claimant, source.basename):
        return scene()
    # scene.ply may be a gzipped PLY. But a damaged scene.spz is best explained by its own reader.
    try:
        inner = scene()
        return inner if inner.is_folder or sniffed(claimant, inner) else source
    except LimitError:
        raise
    except InputError:
        return source


def _scene_in(
    archive: Source, given: Format | None, wanted: tuple[Kind, ...], scope: Scope
) -> Source:
    """The one scene in an archive: a file, a folder that a format claims, or a folder of frames."""
    found = list(_scenes_under(archive, scope))
    # An index stands for the frames that it lists, and --from chooses among several formats.
    for preferred in (FRAMES, given):
        found = [(scene, format) for scene, format in found if format is preferred] or found
    # A checkpoint or a project counts only if there is no export of it.
    finished = [each for each in found if each[0].is_folder or not each[1].work_in_progress]
    if any(format.kind != "cameras" for _, format in finished):
        found = finished
    # A trainer's output holds its cameras as well as its splats.
    wants_cameras = wanted == ("cameras",)
    fitting = [scene for scene, format in found if (format.kind == "cameras") == wants_cameras]
    scenes = fitting or [scene for scene, _ in found]
    if not scenes:
        message = "the archive holds no splat, sequence or camera file in any known format"
        raise InputError(message, archive.name)
    if len(scenes) == 1:
        if len(found) > 1:
            message = f"of the scenes and camera files in the archive, {scenes[0].name} was read"
            scope.report.add("warning", "archive", message)
        return scenes[0]
    is_numbered = len({(each.parent.name, _NUMBER.sub("0", each.basename)) for each in scenes}) == 1
    must_move = given is FRAMES or ("sequence" in wanted and "cloud" not in wanted)
    if is_numbered and (must_move or _are_named_as_frames(scenes)):
        return scenes[0].parent
    if_frames = "; if they are the frames of a clip, add --from frames" * is_numbered
    listing = "".join(f"\n  {each.name}" for each in scenes[:_CHOICES_SHOWN])
    raise InputError(
        f"the archive holds {len(scenes):,} scenes; give the path of one of them as the input "
        f"(download the archive first, if it is at a URL){if_frames}:{listing}",
        archive.name,
    )


def _are_named_as_frames(scenes: list[Source]) -> bool:
    """A number alone does not make a frame: room1.ply and room2.ply are two scenes."""
    name = scenes[0].basename
    if _FRAME_NAME.search(name) or _FRAME_NAME.search(f"{scenes[0].parent.basename}0."):
        return True
    return len(scenes) >= _FRAMES_OF_A_SECOND or re.search(r"(?<!\d)00\d\d", name) is not None


def _scenes_under(folder: Source, scope: Scope) -> Iterator[tuple[Source, Format]]:
    """Every folder that a format claims, and every file outside those that is named as a scene."""
    if format := find_input_format(folder, scope.registry):
        yield folder, format
        return
    readers = [format for format in scope.registry.formats.values() if format.reader]
    for name in folder.names():
        if name.startswith("."):
            continue
        child = folder.child(name)
        if child.is_folder:
            yield from _scenes_under(child, scope)
        elif name_match(FRAMES, name):
            yield folder, FRAMES
        elif any(name_match(each, without_compression_suffix(name)) for each in readers):
            yield child, _format_of(child, readers, scope)


def _format_of(file: Source, readers: list[Format], scope: Scope) -> Format:
    name = without_compression_suffix(file.basename)
    by_name = max(readers, key=lambda format: name_match(format, name))
    return find_input_format(file, scope.registry) or by_name
