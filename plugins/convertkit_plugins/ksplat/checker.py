"""Finds where the headers of a `.ksplat` file disagree, and splats that cannot be drawn."""

from collections.abc import Iterator

from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.ksplat.header import read_header
from convertkit_plugins.ksplat.reader import read

_CONVERT = "convert it to another format with convertkit, which reads what the sections hold"


def check(source: Source, context: Context) -> Iterator[Fault]:
    header = read_header(source, context.limits)
    if header.version != "0.1":
        yield Fault(f"version {header.version} is read as if it were 0.1", _CONVERT, "warning")
    if header.declared_count != header.count:
        message = f"the header counts {header.declared_count:,} splats"
        yield Fault(f"{message}, but the sections hold {header.count:,}", _CONVERT)
    if header.declared_sections > len(header.sections):
        message = f"the header counts {header.declared_sections:,} sections"
        yield Fault(f"{message}, but has room for {len(header.sections):,}", _CONVERT)
    if wrong := sum(each.declared_bytes != each.end - each.start for each in header.sections):
        yield Fault(f"{wrong:,} sections state a size that is not theirs", _CONVERT, "warning")
    if trailing := source.size - header.end:
        yield Fault(f"{trailing:,} bytes follow the last section", _CONVERT, "warning")
    cloud = read(source, context)
    if invalid := len(cloud) - int(cloud.valid().sum()):
        yield Fault(
            f"{invalid:,} splats have a NaN, an infinite value or a zero quaternion",
            "convert it with --remove-invalid",
        )
