"""Finds what is wrong with a splat PLY, and what other readers will refuse."""

from collections.abc import Iterator

from convertkit.codecs.activated import NOT_ACTIVATED, looks_activated
from convertkit.codecs.ply import TYPE_NAMES, read_header, trailing_bytes
from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.ply.columns import find_columns, standard_name
from convertkit_plugins.ply.reader import as_stored

_REWRITE = "convert it to PLY with convertkit, which writes the original layout"


def check(source: Source, context: Context) -> Iterator[Fault]:
    header = read_header(source, context.limits)
    columns = find_columns(header)
    vertex = header.elements["vertex"]
    text = source.read(0, header.size)
    lines = [line.split() for line in text.decode("ascii", "replace").splitlines()]
    standard = {name: code for name, code in vertex.columns.items() if name not in columns.extras}
    quirks = {
        f"the body is {header.encoding}": header.encoding != "binary_little_endian",
        "the header has CR line ends": b"\r" in text,
        "the header is not ASCII": not text.isascii(),
        "the header has obj_info lines": any(line[:1] == ["obj_info"] for line in lines),
        "the header has sized type names such as float32": any(
            line[:1] == ["property"] and line[1] not in [*TYPE_NAMES.values(), "list"]
            for line in lines
        ),
        "'vertex' is not the first element": next(iter(header.elements)) != "vertex",
        "there are list properties": any(each.lists for each in header.elements.values()),
        "not all splat columns are float": set(standard.values()) != {"f4"},
        "splat columns have unusual names": any(standard_name(name) != name for name in standard),
        "colour is red, green, blue in place of f_dc": columns.color_is_rgb,
    }
    for quirk, present in quirks.items():
        if present:
            yield Fault(f"{quirk}, which some readers refuse", _REWRITE, "warning")
    if trailing := trailing_bytes(header, source):
        yield Fault(f"{trailing:,} bytes follow the last element", _REWRITE, "warning")
    cloud = as_stored(source, context)
    if invalid := len(cloud) - int(cloud.valid().sum()):
        yield Fault(
            f"{invalid:,} splats have a NaN, an infinite value or a zero quaternion",
            "convert it with --remove-invalid",
        )
    if NOT_ACTIVATED not in cloud.comments and looks_activated(cloud):
        yield Fault(
            "the scales or the opacities look activated, which other programs draw wrongly",
            "convert it to PLY with convertkit, and see what the report says",
            "warning",
        )
