"""Gives each input of a batch its output's path."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from convertkit.batching.discovery import Found
from convertkit.errors import UsageError
from convertkit.pipeline.frames.writing import is_frame_pattern
from convertkit.plugin import Format
from convertkit.plugin.registry import Registry
from convertkit.storage.names import as_disks_compare, place_of
from convertkit.storage.wrappers import without_compression_suffix

_CLASHES_SHOWN = 10


@dataclass(frozen=True)
class Naming:
    registry: Registry
    format: Format
    ending: str
    """What follows an input's stem: a suffix, "/" for a folder, or "/" and a fixed name."""

    @classmethod
    def for_target(cls, to: str, registry: Registry) -> "Naming":
        """`to` is a format's name, or one of a format's suffixes, such as "png" or ".gltf"."""
        format = registry.format(to)
        if not format.writer:
            raise UsageError(f"{format.name} can be read, but not written")
        if to.lower() != format.name:
            return cls(registry, format, "." + to.lower().removeprefix("."))
        pattern = format.patterns[0] if format.patterns else ""
        ending = pattern[1:] if pattern.startswith("*.") else "/" + pattern.replace("*", "")
        return cls(registry, format, ending)

    def output_of(self, found: Found) -> str:
        folder, name = posixpath.split(self._stem(found) + self.ending)
        # In an output's name, %d would ask for a file for each frame.
        if "%" in name and (name.count("%") > 1 or is_frame_pattern(name)):
            name = name.replace("%", "_")
        return posixpath.join(folder, name)

    def _stem(self, found: Found) -> str:
        is_file = not found.source.is_folder
        relative = without_compression_suffix(found.relative) if is_file else found.relative
        path, name = PurePosixPath(relative), found.source.basename.lower()
        name = without_compression_suffix(name) if is_file else name
        patterns = [each for format in self.registry.formats.values() for each in format.patterns]
        suffixes = [each[1:] for each in patterns if each[:2] == "*." and name.endswith(each[1:])]
        if suffixes:
            return relative[: -max(map(len, suffixes))]
        if not is_file:
            return relative
        if name in patterns:  # An index, such as meta.json, goes by the name of its folder.
            return str(path.parent) if path.parent.name else found.source.parent.basename
        return str(path.with_suffix(""))


def refuse_clashes(pairs: list[tuple[Found, str]]) -> None:
    """Each pair is an input and its target."""
    inputs = defaultdict(list)
    for found, target in pairs:
        inputs[as_disks_compare(target)].append(found.source.name)
    lines = [
        f"\n  {' and '.join(names)} -> {target}" for target, names in inputs.items() if names[1:]
    ]
    if lines:
        rest = len(lines) - _CLASHES_SHOWN
        raise UsageError(
            "nothing was converted, because several inputs would have one output:"
            + "".join(lines[:_CLASHES_SHOWN])
            + (f"\n  and {rest:,} more" if rest > 0 else "")
            + "\nto mirror their folders, name the folder above them or quote the glob; "
            "to take one kind of file, add --from"
        )


def without_outputs(pairs: list[tuple[Found, str]]) -> list[tuple[Found, str]]:
    """Drop what an earlier run wrote beside its inputs."""
    places = [(place_of(found.source.location), place_of(target)) for found, target in pairs]
    outputs = {target for source, target in places if source != target}
    return [pair for pair, (source, _) in zip(pairs, places, strict=True) if source not in outputs]
