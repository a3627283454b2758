"""The project file of the SuperSplat editor."""

from convertkit.plugin import Format, Source, hookimpl

DOCUMENT_NAME = "document.json"


def _is_project(source: Source) -> bool:
    if source.is_folder:
        document = source.child(DOCUMENT_NAME)
        return document.exists() and source.child("splat_0.ply").exists()
    if source.head.startswith(b"PK\x03\x04"):
        first_name = source.head[30 : 30 + int.from_bytes(source.head[26:28], "little")]
        return first_name == DOCUMENT_NAME.encode()
    return False


SSPROJ = Format(
    name="ssproj",
    summary="A SuperSplat project: its visible layers, moved and coloured as in the editor",
    patterns=("*.ssproj",),
    sniff=_is_project,
    work_in_progress=True,
    reader=f"{__name__}.reader:read",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.reader:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [SSPROJ]
