"""`.ksplat`, the format of the GaussianSplats3D viewer. It is read, not written."""

from convertkit.plugin import Capabilities, Format, Source, hookimpl


def _is_ksplat(source: Source) -> bool:
    """There is no magic number, but version 0.1 and a header that is nearly all zeros will do."""
    head = source.head
    return (
        len(head) >= 4096 and head[:4] == b"\0\1\0\0" and head[20] <= 2 and not any(head[44:4096])
    )


KSPLAT = Format(
    name="ksplat",
    summary="GaussianSplats3D's .ksplat, at every compression level",
    patterns=("*.ksplat",),
    sniff=_is_ksplat,
    holds=Capabilities(sh_degree=2),
    reader=f"{__name__}.reader:read",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [KSPLAT]
