"""Finds the scenes that a trainer has saved, by the names that it gives them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from convertkit.plugin import Source

_STEP = "([0-9]{1,18})"
_SCENE_FOLDERS = {
    "": [
        f"iteration_{_STEP}",
        rf"ckpt_{_STEP}(?:_rank0)?\.pt",
        rf"step-{_STEP}\.ckpt",
        rf"chkpnt{_STEP}\.pth",
    ],
    "point_cloud": [f"iteration_{_STEP}"],
    "ckpts": [rf"ckpt_{_STEP}(?:_rank0)?\.pt"],
    "nerfstudio_models": [rf"step-{_STEP}\.ckpt"],
    "ply": [rf"point_cloud_{_STEP}\.ply"],
}
_NERFSTUDIO_FOLDER = re.compile(r"splatfacto(-big|-mcmc)?|\d{4}-\d\d-\d\d_\d{6}")


class Save(NamedTuple):
    step: int
    file: Source
    run: Source
    """The folder that has the run's settings."""

    @property
    def is_ply(self) -> bool:
        return self.file.basename.endswith(".ply")


def latest_save(folder: Source, depth: int = 2) -> Save | None:
    """The scene of the highest step. Of nerfstudio's dated runs, the last that saved one counts."""
    names = folder.names()
    if saves := list(_saves(folder, names)):
        return max(saves, key=_preference)
    inner = [name for name in names if depth and _NERFSTUDIO_FOLDER.fullmatch(name)]
    for name in sorted(inner, reverse=True):
        if (run := folder.child(name)).is_folder and (save := latest_save(run, depth - 1)):
            return save
    return None


def _preference(save: Save) -> tuple[int, bool, bool]:
    """At one step: the original trainer's PLY, whose columns a fork may have added to; then a
    checkpoint; and last gsplat's PLY, which holds the splats of only one GPU."""
    return save.step, save.file.basename == "point_cloud.ply", not save.is_ply


def _saves(folder: Source, names: list[str]) -> Iterator[Save]:
    for place, patterns in _SCENE_FOLDERS.items():
        if place and not (place in names and folder.child(place).is_folder):
            continue
        inner = folder.child(place) if place else folder
        pattern = re.compile("|".join(patterns))
        for name in inner.names() if place else names:
            if match := pattern.fullmatch(name):
                is_nested = name.startswith("iteration_")
                file = inner.child(f"{name}/point_cloud.ply" if is_nested else name)
                if file.exists():
                    yield Save(int(match[match.lastindex or 0]), file, run_around(folder))


def run_around(folder: Source) -> Source:
    """The run's folder, from that folder or the one in it that has the scenes."""
    return folder.parent if folder.basename in _SCENE_FOLDERS.keys() - {""} else folder
