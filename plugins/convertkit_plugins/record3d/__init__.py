"""The recordings of Record3D: its .r3d files, and its "EXR + JPG sequence" exports."""

import re

from convertkit.plugin import Format, Source, hookimpl
from convertkit.plugin.photos import PHOTO_DIR, WITH_SCENE

METADATA = ("metadata.json", "metadata")


def _is_record3d(source: Source) -> bool:
    if source.is_folder:
        return any(file.exists() and _is_record3d(file) for file in map(source.child, METADATA))
    # The keys come in any order, and the first may hold a list that fills the whole head.
    keys = r'"(poses|initPose|perFrameIntrinsicCoeffs|frameTimestamps)"\s*:\s*\['
    return re.match(r"\s*\{.*" + keys, source.head_text, re.DOTALL) is not None and (
        source.basename.lower() in METADATA
    )


RECORD3D = Format(
    name="record3d",
    summary="Record3D's .r3d file or its EXR + JPG export, with depth maps",
    kind="cameras",
    sniff=_is_record3d,
    options=(
        PHOTO_DIR,
        WITH_SCENE,
    ),
    reader=f"{__name__}.reader:read",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [RECORD3D]
