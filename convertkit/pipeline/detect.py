"""Chooses a format: for an input by content first and name second, for an output by name."""

from convertkit.errors import InputError, UsageError
from convertkit.pipeline.frames.reading import FRAMES
from convertkit.pipeline.recognition import best_reader, name_match
from convertkit.plugin import Format, Source
from convertkit.plugin.registry import Registry
from convertkit.storage.source import GlobSource


def find_input_format(source: Source, registry: Registry) -> Format | None:
    """The format of a file or folder, if any claims it."""
    return best_reader(source, [FRAMES, *registry.formats.values()])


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
    if not source.head:
        raise InputError("the file is empty", source.name)
    raise InputError(
        "not a splat, sequence or camera file in any known format; "
        "`convertkit formats` lists them, and --from names one",
        source.name,
    )


def output_format(basename: str, registry: Registry, name: str | None = None) -> Format:
    if name is not None:
        format = registry.format(name)
        if name.lower() != format.name:
            _check_suffix("." + name.lower().removeprefix("."), basename, format)
    else:
        formats = registry.formats.values()
        format = max(formats, key=lambda each: (name_match(each, basename), bool(each.writer)))
        if not name_match(format, basename):
            writable = ", ".join(each.name for each in formats if each.writer)
            raise UsageError(
                f"the output's name does not tell its format; add --to with one of {writable}"
            )
    if not format.writer:
        raise UsageError(f"{format.name} can be read, but not written")
    return format


def _check_suffix(suffix: str, basename: str, format: Format) -> None:
    """A writer tells the variants of its format, such as PNG and JPEG, by the output's name."""
    is_usual = format.patterns[0] == f"*{suffix}"
    if not (basename.lower().endswith(suffix) or (is_usual and not name_match(format, basename))):
        raise UsageError(f"--to {suffix[1:]} needs an output whose name ends in {suffix}")
