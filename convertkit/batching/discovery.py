"""Finds the scenes in files, folders and globs, and lists every file that is passed over."""

import os
import posixpath
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from convertkit.batching.parts import paths_named_by
from convertkit.batching.tasks import BatchResult
from convertkit.errors import ConvertkitError
from convertkit.limits import Limits
from convertkit.pipeline.detect import find_input_format
from convertkit.pipeline.frames.index import INDEX_NAME
from convertkit.pipeline.recognition import name_match
from convertkit.plugin import Format, Source
from convertkit.plugin.guard import sniffed
from convertkit.plugin.registry import Registry
from convertkit.storage.names import canonical, is_url, shown
from convertkit.storage.opening import open_source
from convertkit.storage.source import GlobSource
from convertkit.storage.wrappers import is_named_as_wrapper, without_compression_suffix

REQUESTS_AT_ONCE = 16
_OUR_OWN = re.compile(r"\.convertkit-.*|\..*\.partial(-.*)?")
_INSIDE_A_CAPTURE = re.compile(r"sparse|dense|distorted|colmap|keyframes|images|\d+")
"""The folders in which a capture keeps its own cameras, so that they look like captures too."""


@dataclass(frozen=True)
class Found:
    source: Source
    relative: str
    """Its path from the folder that was named, or from a glob's fixed part."""
    format: Format | None = None
    """Set for a folder that is one scene."""


def passed_over(source: Source, reason: str) -> BatchResult:
    return BatchResult("passed_over", source.name, reason=reason)


@dataclass(frozen=True)
class Search:
    registry: Registry
    source_format: Format | None
    target_format: Format
    out: str
    limits: Limits

    def of(self, location: str) -> list[Found | BatchResult]:
        """The scenes at a location. A file given by name is taken whatever its suffix is."""
        try:
            source = open_source(location, self.limits)
            if isinstance(source, GlobSource):
                matches = (Found(source.child(name), name) for name in source.names())
                return [each for match in matches for each in self._expanded(match)]
            if not source.is_folder:
                return [Found(source, source.basename)]
            found = list(_Walk(self).through(source, ""))
        except ConvertkitError as error:
            return [BatchResult("failed", shown(location), error=str(error))]
        if all(isinstance(each, BatchResult) and each.status == "passed_over" for each in found):
            message = f"holds nothing that converts to {self.target_format.name}"
            found.append(BatchResult("failed", source.name, error=f"{source.name}: {message}"))
        return found

    def _expanded(self, match: Found) -> list[Found | BatchResult]:
        if not match.source.is_folder:
            return [match]
        return list(_Walk(self).through(match.source, match.relative))

    @property
    def takes_clips(self) -> bool:
        """Whether a folder of scenes is the frames of one input."""
        target = self.target_format
        return target.kind == "sequence" and "cloud" not in target.also_writes

    def wants(self, format: Format) -> bool:
        if self.source_format:
            return self.source_format.name in (format.name, format.holds_as)
        if format.work_in_progress:
            return False
        return (format.kind == "cameras") == (self.target_format.kind == "cameras")

    def formats_of(self, file: Source) -> list[Format]:
        """By the file's name, or if that has no suffix, by its content."""
        name = without_compression_suffix(file.basename)
        readers = [format for format in self.registry.formats.values() if format.reader]
        if named := [format for format in readers if name_match(format, name)]:
            return named
        found = None if "." in name else find_input_format(file, self.registry)
        return [found] if found else []


@dataclass
class _Walk:
    """One pass through a folder and all below it. Paths are from the folder that was named."""

    search: Search
    tiles: set[str] = field(default_factory=set)
    """The files of the trees found so far. They look like scenes, but are converted as one."""
    parts: set[str] = field(default_factory=set)
    """The files that any scene found so far names."""

    def through(
        self,
        folder: Source,
        relative: str,
        above: frozenset[str] = frozenset(),
        capture: Format | None = None,
    ) -> Iterator[Found | BatchResult]:
        """`above` holds the folders on the way here, and `capture` is the format of one of them."""
        search, place = self.search, canonical(folder.location)
        if relative and place == canonical(search.out):
            return
        if place in above:
            yield passed_over(folder, "is a link to a folder above it")
            return
        try:
            names = [name for name in folder.names() if not _OUR_OWN.fullmatch(name)]
            children = {name: folder.child(name) for name in names}
            format = find_input_format(folder, search.registry)
            folders = _folders_among(children, at_once=is_url(folder.location))
        except ConvertkitError as error:
            yield BatchResult("failed", folder.name, error=str(error))
            return
        for name in (name for name in names if name.startswith(".")):
            yield passed_over(children.pop(name), "is hidden")
        paths = {name: posixpath.join(relative, name) for name in children}
        files = {paths[name]: child for name, child in children.items() if name not in folders}

        itself = Found(folder, relative or posixpath.basename(place.replace(os.sep, "/")))
        if format and search.wants(format):
            indexes = [path for path, file in files.items() if _is_index(file, format)]
            is_part = not self.tiles.isdisjoint(indexes) or bool(
                capture and _INSIDE_A_CAPTURE.fullmatch(folder.basename) and format is capture
            )
            if not is_part:
                yield replace(itself, format=format)
            for path in indexes:
                self._note_parts(files.pop(path), path, format)
            capture = format if format.kind == "cameras" else capture
        yield from self._among(
            files, itself, capture, is_scene=bool(format and search.wants(format))
        )
        for name in sorted(folders & children.keys()):
            yield from self.through(children[name], paths[name], above | {place}, capture)

    def _among(
        self, files: dict[str, Source], folder: Found, capture: Format | None, *, is_scene: bool
    ) -> Iterator[Found | BatchResult]:
        """The scenes among the files of one folder, which `is_scene` if it was taken as one."""
        search, scenes, others = self.search, {}, {}
        for path, file in files.items():
            try:
                formats = [] if path in self.tiles else search.formats_of(file)
                if wanted := list(filter(search.wants, formats)):
                    file.refuse_if_outside()
                    scenes[path] = wanted
                    self._note_parts(file, path, wanted[0])
                else:
                    others[path] = formats
            except ConvertkitError as error:
                yield BatchResult("failed", file.name, error=str(error))
        has_frames = False
        for path, formats in scenes.items():
            if path in self.tiles or (capture in formats and not path.endswith(".json")):
                continue
            if capture and is_scene:
                reason = f"lies in a {capture.name} capture, which is converted as one input"
                yield passed_over(files[path], reason)
            elif search.takes_clips and all(format.kind != "sequence" for format in formats):
                has_frames = True
            else:
                yield Found(files[path], path)
        if has_frames:
            yield folder
            others = {
                path: each for path, each in others.items() if files[path].basename != INDEX_NAME
            }
        for path, formats in others.items():
            # A capture's photos and tables are read with it, though no index may list them.
            if path not in self.parts and (formats or not capture):
                yield passed_over(files[path], _why_not(files[path], formats))

    def _note_parts(self, index: Source, path: str, format: Format) -> None:
        names = paths_named_by(index, self.search.limits)
        paths = {posixpath.join(posixpath.dirname(path), name) for name in names}
        self.parts |= paths
        if format.kind == "tiles":
            self.tiles |= paths


def _is_index(file: Source, format: Format) -> bool:
    """Whether this is the file by which a folder is a scene of this format."""
    name = file.basename.lower()
    if format.kind == "cloud" and name.endswith(".json") and not format.patterns:
        return bool(sniffed(format, file))  # Another format may own the name, as with meta.json.
    return name in format.patterns


def _why_not(file: Source, formats: list[Format]) -> str:
    if formats and formats[0].work_in_progress:
        return f"is named as {formats[0].name}, which a batch takes only with --from"
    if formats:
        return f"is named as {formats[0].name}, which this batch does not take"
    if is_named_as_wrapper(file.basename):
        return "is an archive, which is opened only if it is named as an input"
    return "is not named as a scene"


def _folders_among(children: dict[str, Source], *, at_once: bool) -> set[str]:
    """On a server each answer takes a request, so several are asked for `at_once`."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        answers = (pool.map if at_once else map)(_is_folder, children.values())
        return {name for name, is_folder in zip(children, answers, strict=True) if is_folder}


def _is_folder(source: Source) -> bool:
    try:
        return source.is_folder
    except ConvertkitError:
        return False  # If it is named as a scene, its own conversion will say what is wrong.
