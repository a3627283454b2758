"""Spark's `.rad`: a tree whose leaves are the scene's splats, in chunks that Spark streams."""

from convertkit.plugin import Capabilities, Format, Source, hookimpl

FILE_MAGIC, CHUNK_MAGIC = b"RAD0", b"RADC"


def _is_rad(source: Source) -> bool:
    # A lone chunk is claimed too, so that the reader can say which file to open instead.
    return source.head.startswith((FILE_MAGIC, CHUNK_MAGIC))


RAD = Format(
    name="rad",
    summary="Spark's levels of detail, which it streams into three.js",
    patterns=("*.rad",),
    sniff=_is_rad,
    holds=Capabilities(sh_degree=3, origin=True, axes=True, place=True, credit=True, empty=False),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [RAD]
