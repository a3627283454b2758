"""What a training run's files add to its scene: how it was drawn, and where its cameras are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import msgspec

from convertkit import CameraSet, GaussianCloud, InputError, Limits
from convertkit.codecs import camera_values
from convertkit.codecs.typed_json import checked
from convertkit.maths import Similarity
from convertkit.model.cloud import Stations, Training
from convertkit.plugin import RenderMode, Source
from convertkit_plugins.checkpoint.normalisation import gsplat_normalisation

_SETTINGS = ("config.yml", "cfg.yml", "cfg.json")
_DATAPARSER = "dataparser_transforms.json"
_OUTPUT_FOLDER = re.compile(r"(output|result)s?")
_DEEPEST_RUN = 4  # outputs/EXPERIMENT/METHOD/DATE
_DATA_FOLDERS = ("", "data/", "data/nerfstudio/", "data/360_v2/")


class _Dataparser(msgspec.Struct):
    transform: list[list[float]]
    scale: camera_values.Positive


@dataclass(frozen=True)
class Run:
    folder: Source | None
    """None for a file that came as bytes."""
    limits: Limits
    settings: str = ""
    """The text of the trainer's configuration."""

    @classmethod
    def in_folder(cls, folder: Source, limits: Limits) -> Run:
        if folder.exists() and not folder.is_folder:
            return cls(None, limits)
        file = next((each for each in map(folder.child, _SETTINGS) if each.exists()), None)
        if file is None:
            return cls(folder, limits)
        limits.check("header_bytes", file.size, file.name)
        return cls(folder, limits, file.text())

    def _setting(self, name: str) -> str | None:
        """One word of the configuration. That YAML names Python classes, so it is not loaded."""
        pattern = rf"""(?:^[ \t]*|[{{,] ?)["']?{name}["']?[ \t]*:[ \t]*["']?(\w+)"""
        match = re.search(pattern, self.settings.replace("\r", "\n"), re.MULTILINE)
        return match[1].lower() if match else None

    @property
    def render_mode(self) -> RenderMode | None:
        if self._setting("model_type") == "2dgs":
            return "2dgs"
        settings = self._setting("rasterize_mode"), self._setting("antialiased")
        return "antialiased" if settings[0] == "antialiased" or settings[1] == "true" else None

    def applied_to(self, cloud: GaussianCloud, trainer: str = "") -> GaussianCloud:
        """The run's scene, with its render mode and the way to its cameras."""
        if self.folder is None:
            return cloud
        training = Training(self._capture_folders, partial(self._into_scene, cloud, trainer))
        space = cloud.space.replace(seen_from=Stations(training=training))
        return cloud.replace(render_mode=self.render_mode or cloud.render_mode, space=space)

    def _into_scene(self, cloud: GaussianCloud, trainer: str, capture: CameraSet) -> Similarity:
        """From the capture that `cloud` was trained on to the cloud's coordinates."""
        assert self.folder is not None
        if (file := self.folder.child(_DATAPARSER)).exists():
            return _dataparser_transform(file, self.limits)
        said = self._setting("normalize_world_space")
        is_normalised = said == "true" if said else trainer == "gsplat"
        return gsplat_normalisation(capture, cloud) if is_normalised else Similarity()

    def _capture_folders(self) -> Iterator[Source]:
        """Where people keep a capture. The path in the settings could lead anywhere, so it is
        not followed; the names here are those of the folders on the way to the run."""
        assert self.folder is not None
        yield (folder := self.folder)
        for _ in range(_DEEPEST_RUN):
            name, folder = folder.basename, folder.parent
            if _OUTPUT_FOLDER.fullmatch(folder.basename):
                yield (project := folder.parent)
                yield from (project.child(place + name) for place in _DATA_FOLDERS)
                return


def _dataparser_transform(file: Source, limits: Limits) -> Similarity:
    """nerfstudio turns and shifts a capture, and then scales it.

    The matrix starts from the capture as it was before its own `applied_transform`, which is how
    every transforms.json is read.
    """
    try:
        saved = checked(file.json(limits), _Dataparser)
        matrix = camera_values.matrix(saved.transform, "transform", 4)
        return Similarity.from_matrix(matrix * saved.scale)
    except ValueError as error:
        raise InputError(
            f"its transform is not a rotation and a shift: {error}", file.name
        ) from None
    except InputError as error:
        error.file = file.name
        raise
