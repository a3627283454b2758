"""Gives a scene that was just read the cameras of `--seen-from`, or those that lie beside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from convertkit.errors import ConvertkitError, UnsupportedError
from convertkit.maths.earth import axis_vector
from convertkit.model import Model, up_axis
from convertkit.model.kinds import behaviour_of
from convertkit.model.stations import Lead, Poses, Stations, Training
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
    training = _training_of(model)
    if options.given(SEEN_FROM.name):
        given = cache(lambda: [_given(options[SEEN_FROM.name], model, scope, training)])
        lead = Lead(_Loader(given), given=True)
    elif training:
        lead = Lead(_Loader(partial(_around, training, scope)))
    elif isinstance(source, LocalSource) and source.name.lower().endswith(".ply"):
        lead = Lead(_Loader(partial(_beside, source.local_path().absolute(), scope)))
    else:
        return model
    return model.with_space(seen_from=Stations((lead,)))


def _training_of(model: Model) -> Training | None:
    # Other kinds would have to load a frame or a tile to answer.
    stations = model.space.seen_from if model.kind == "cloud" else None
    return None if stations is None else stations.training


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


def _around(training: Training, scope: Scope) -> Iterator[Poses]:
    for folder in training.folders():
        for name in _CAPTURES:
            with suppress(ConvertkitError):  # As in `_beside`, its faults stop nothing.
                capture = folder.child(name)
                if capture.exists() and not (name == "sparse" and capture.child("0").is_folder):
                    yield _poses(capture, scope, training)


def _given(location: Location, model: Model, scope: Scope, training: Training | None) -> Poses:
    # A plain conversion does not load the renderer's modules.
    from convertkit.rendering.films import read_path

    if path := read_path(scope.open(location), scope.limits):
        return path.poses(axis_vector(up_axis(model)))
    return _poses(location, scope, training)


def _poses(location: Location, scope: Scope, training: Training | None = None) -> Poses:
    from convertkit.model.cameras import CameraSet
    from convertkit.model.cameras.poses import poses_of

    # The user's options are for the scene's own file.
    scope = scope.unreported().with_settings(Settings())
    source = scope.open(location)
    capture, _ = read_model(source, None, ("cameras",), scope)
    if not isinstance(capture, CameraSet) or not len(
        (poses := poses_of(capture, source.name)).eyes
    ):
        raise UnsupportedError("holds no posed cameras, which --seen-from needs", source.name)
    return poses.transformed(training.into_scene(capture)) if training else poses
