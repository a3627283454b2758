"""Sees to it that nothing of an old model is read in place of the new one."""

import re
from collections.abc import Sequence
from contextlib import suppress

from convertkit import CameraSet, InputError, OutputError
from convertkit.photos import is_folder_of
from convertkit.plugin import Context, Sink
from convertkit_plugins.colmap import binary_tables, text_tables
from convertkit_plugins.colmap.files import STEMS, SUFFIXES


def replace_old_model(
    cameras: CameraSet, workspace: Sink, folder: Sink, suffix: str, context: Context
) -> Sequence[str]:
    """Removes the model in `folder` as the new one goes into place. Gives its photos' names."""
    is_input = is_folder_of(cameras, re.sub(r"sparse[\\/]0$", "", folder.name) or ".")
    if folder is not workspace and any(workspace.child(f"images{s}").exists() for s in SUFFIXES):
        message = f"another model lies in {workspace.name} itself, and is read first; move it away"
        if not is_input:
            raise OutputError(message)
        context.report.add("warning", "images", message)
    # The input's own text files stay beside new binary ones, which every reader prefers.
    stays = ".txt" if is_input and suffix == ".bin" else None
    for each in SUFFIXES:
        index = folder.child(f"cameras{each}", index=True)
        index.replaces(lambda _old: [])
        for stem in STEMS if each != stays else ():
            folder.child(stem + each, index=stem == "cameras").remove()
    if (cache := folder.child("points3D.ply")).exists():
        raise OutputError(
            "is in the way: the 3DGS trainer would start from it, and not from the new points. "
            "It is that trainer's copy of the old points, unless you made it; move it away",
            cache.name,
        )
    return _old_names(folder, context)


def _old_names(folder: Sink, context: Context) -> Sequence[str]:
    for suffix, tables in zip(SUFFIXES, (binary_tables, text_tables), strict=True):
        if (images := folder.child(f"images{suffix}")).exists():
            with suppress(InputError):
                names: Sequence[str] = tables.read_images(images.old(), context).images.names
                return names
    return ()
