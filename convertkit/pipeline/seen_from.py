"""Gives a scene that was just read the cameras of `--seen-from`, or those that lie beside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from convertkit.errors import ConvertkitError, UnsupportedError
from convertkit.model import CameraSet, Model
from convertkit.model.cameras.poses import poses_of
from convertkit.model.kinds import behaviour_of
from convertkit.model.stations import Lead, Poses, Stations
from convertkit.pipeline.reading import read_model
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.settings import Settings
from convertkit.plugin import Source
from convertkit.plugin.seen_from import SEEN_FROM
from convertkit.storage.local import LocalSource
from convertkit.storage.opening import Location

_CAPTURES = (
    "cameras.json",
    "sparse/0",
    "colmap/sparse/0",
    "sparse",
    "transforms.json",
    "transforms_train.json",
)
_TRAINERS_FOLDER = re.compile(r"iteration_\d+|point_cloud|ply|(output|export|result)s?", re.I)
"""A trainer makes such folders inside the one that has the cameras."""


def with_cameras(model: Model, source: Source | None, scope: Scope) -> Model:
    """`source` is the file that `model` came from, if any. Nothing is read until it is needed."""
    if not behaviour_of(model.kind).has_splats:
        return model
    options = scope.settings.of_shared([SEEN_FROM])
    if options.given(SEEN_FROM.name):
        given = cache(lambda: [_poses(options[SEEN_FROM.name], scope)])
        lead = Lead(_Loader(given), given=True)
    elif isinstance(source, LocalSource) and source.name.lower().endswith(".ply"):
        lead = Lead(_Loader(partial(_beside, source.local_path().absolute(), scope)))
    else:
        return model
    return model.with_space(seen_from=Stations((lead,)))


class _Loader:
    def __init__(self, load: Callable[[], Iterable[Poses]]) -> None:
        self._load = load

    def __call__(self) -> Iterable[Poses]:
        return self._load()

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process may not have the files, so it is sent the cameras themselves.
        return partial, (list, list(self._load()))


def _beside(file: Path, scope: Scope) -> Iterator[Poses]:
    for folder in file.parents[:3]:
        for path in (folder / name for name in _CAPTURES):
            try:
                if path.exists() and not (path / "0").is_dir():
                    yield _poses(path, scope)
            except (ConvertkitError, OSError):
                continue  # The user did not ask for this file, so its faults stop nothing.
        if not _TRAINERS_FOLDER.fullmatch(folder.name):
            break


def _poses(location: Location, scope: Scope) -> Poses:
    # The user's options are for the scene's own file.
    scope = scope.unreported().with_settings(Settings())
    source = scope.open(location)
    capture, _ = read_model(source, None, ("cameras",), scope)
    if not isinstance(capture, CameraSet) or not len(
        (poses := poses_of(capture, source.name)).eyes
    ):
        raise UnsupportedError("holds no posed cameras, which --seen-from needs", source.name)
    return poses
