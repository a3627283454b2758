"""Chooses a format: for an input by content first and name second, for an output by name."""

from fnmatch import fnmatchcase

from convertkit.errors import InputError, UsageError
from convertkit.pipeline.frames import FRAMES
from convertkit.plugin import Format, Source
from convertkit.plugin.registry import Registry
from convertkit.storage.source import GlobSource


def _name_match(format: Format, basename: str) -> int:
    """The length of the longest pattern that matches, or 0."""
    name = basename.lower()
    return max((len(each) for each in format.patterns if fnmatchcase(name, each)), default=0)


def _content_match(format: Format, source: Source) -> int:
    try:
        return int(format.sniff(source)) if format.sniff else 0
    except (Exception, SystemExit):
        return 0  # One broken sniffer must not stop every other format from being read.


def find_input_format(source: Source, registry: Registry) -> Format | None:
    """The format of a file or folder, if any claims it."""
    source.refuse_if_interrupted()
    readers = [FRAMES, *(format for format in registry.formats.values() if format.reader)]
    named = not source.is_folder
    scores = {
        format.name: (_content_match(format, source), named * _name_match(format, source.basename))
        for format in readers
    }
    best = max(readers, key=lambda format: scores[format.name])
    return best if any(scores[best.name]) else None


def input_format(source: Source, registry: Registry, name: str | None = None) -> Format:
    if name is not None and name != FRAMES.name:
        format = registry.format(name)
        if not format.reader:
            raise UsageError(f"{format.name} can be written, but not read")
        source.refuse_if_interrupted()
        return format
    if name or isinstance(source, GlobSource):
        return FRAMES
    if found := find_input_format(source, registry):
        return found
    if source.is_folder:
        return FRAMES
    if source.size == 0:
        raise InputError("the file is empty", source.name)
    raise InputError(
        "not a splat, sequence or camera file in any known format; "
        "`convertkit formats` lists them, and --from names one",
        source.name,
    )


def has_known_name(basename: str, registry: Registry) -> bool:
    """Whether a file is named like one that holds a cloud."""
    clouds = (each for each in registry.formats.values() if each.reader and each.kind == "cloud")
    return any(_name_match(format, basename) for format in clouds)


def output_format(basename: str, registry: Registry, name: str | None = None) -> Format:
    if name is not None:
        format = registry.format(name)
    else:
        formats = registry.formats.values()
        format = max(formats, key=lambda each: (_name_match(each, basename), bool(each.writer)))
        if not _name_match(format, basename):
            writable = ", ".join(each.name for each in formats if each.writer)
            raise UsageError(
                f"the output's name does not tell its format; add --to with one of {writable}"
            )
    if not format.writer:
        raise UsageError(f"{format.name} can be read, but not written")
    return format
