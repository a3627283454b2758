"""The cameras.xml that Agisoft Metashape and PhotoScan export."""

from convertkit.codecs.xml_text import first_names
from convertkit.plugin import Format, Option, Source, hookimpl
from convertkit.plugin.photos import PHOTO_DIR, PHOTO_EXTENSION, WITH_SCENE


def _is_metashape(source: Source) -> bool:
    return "chunk" in first_names(source)


METASHAPE = Format(
    name="metashape",
    summary="Agisoft Metashape's exported cameras.xml",
    kind="cameras",
    patterns=("*.xml",),
    sniff=_is_metashape,
    options=(
        Option(
            "local",
            "keep the chunk's own coordinates, without its georeferencing",
            type=bool,
            default=False,
        ),
        Option("component", "read only the component with this id", type=int, metavar="ID"),
        PHOTO_EXTENSION,
        PHOTO_DIR,
        WITH_SCENE,
    ),
    reader=f"{__name__}.reader:read",
    inspector=f"{__name__}.reader:inspect",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [METASHAPE]
