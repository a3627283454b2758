"""Posed cameras and sparse points, in COLMAP's conventions and float64.

A camera's x points right, y down and z forward. All arrays are read-only.
"""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from convertkit.maths import quaternions
from convertkit.maths.lenses import Camera, Lens
from convertkit.maths.projection import project
from convertkit.model.base import Model
from convertkit.model.cameras.folders import PhotoFolder
from convertkit.model.cameras.pictures import Shot
from convertkit.model.cameras.rigs import Rig, RigFrame
from convertkit.model.space import Space
from convertkit.model.terms import Kind
from convertkit.model.upright import up_of_photos
from convertkit.storage.local import LocalSource

NO_POINT = 2**64 - 1
"""The point id of a keypoint that belongs to no point."""


def _store(record: object, name: str, dtype: DTypeLike, shape: tuple[int, ...]) -> None:
    if (values := getattr(record, name)) is None:
        return
    view = np.asarray(values, dtype).view()
    if view.size == 0 and 0 in shape:
        view = view.reshape(shape)
    if view.shape != shape:
        raise ValueError(f"{name} has shape {view.shape}, but should have {shape}")
    view.flags.writeable = False
    object.__setattr__(record, name, view)


def _none() -> NDArray[Any]:
    return np.empty(0)


@dataclass(frozen=True, kw_only=True, eq=False)
class Images:
    """N photos. A point X of the world lies at R·X + t in a photo's camera."""

    names: tuple[str, ...] = ()
    """Paths inside the folder of images, with forward slashes."""
    camera_ids: NDArray[np.uint32] = field(default_factory=_none)
    """uint32 (N,): keys of `CameraSet.cameras`."""
    rotations: NDArray[np.float64] = field(default_factory=_none)
    """float64 (N, 4): R as quaternions w, x, y, z, of whatever length they were read with."""
    translations: NDArray[np.float64] = field(default_factory=_none)
    """float64 (N, 3): t."""
    ids: NDArray[np.uint32] | None = None
    """uint32 (N,): COLMAP's ids, if the source has them."""
    masks: tuple[str, ...] | None = None
    """The path of each photo's mask, as the source gives it."""
    depths: tuple[str, ...] | None = None
    """The same for depth maps."""
    shots: tuple[Shot, ...] | None = None
    """The photos, masks and depth maps themselves, once `with_photos` has attached them."""

    def __post_init__(self) -> None:
        count = len(self.names)
        object.__setattr__(self, "names", tuple(self.names))
        _store(self, "camera_ids", np.uint32, (count,))
        _store(self, "rotations", np.float64, (count, 4))
        _store(self, "translations", np.float64, (count, 3))
        _store(self, "ids", np.uint32, (count,))
        if any(paths is not None and len(paths) != count for paths in (self.masks, self.depths)):
            raise ValueError("masks and depths need one path for each image")
        if self.shots is not None and len(self.shots) != count:
            raise ValueError("shots need one entry for each image")

    @classmethod
    def from_centers(cls, *, axes: ArrayLike, centers: ArrayLike, **others: Any) -> Images:
        """From camera-to-world rotations (N, 3, 3), made orthonormal, and centres (N, 3)."""
        rotations = quaternions.from_matrices(np.reshape(axes, (-1, 3, 3)).transpose(0, 2, 1))
        matrices = quaternions.to_matrices(rotations)
        translations = -np.einsum("nij,nj->ni", matrices, np.reshape(centers, (-1, 3)))
        return cls(rotations=rotations, translations=translations, **others)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def axes(self) -> NDArray[np.float64]:
        """float64 (N, 3, 3): Rᵀ, whose columns are a camera's axes in the world."""
        return quaternions.to_matrices(self.rotations).transpose(0, 2, 1)

    @property
    def centers(self) -> NDArray[np.float64]:
        """float64 (N, 3): where each camera stands."""
        return np.asarray(-np.einsum("nij,nj->ni", self.axes, self.translations))


@dataclass(frozen=True, kw_only=True, eq=False)
class Points:
    """P sparse points."""

    positions: NDArray[np.float64] = field(default_factory=_none)
    """float64 (P, 3)."""
    colors: NDArray[np.uint8] = field(default_factory=_none)
    """uint8 (P, 3): RGB."""
    ids: NDArray[np.uint64] | None = None
    """uint64 (P,): COLMAP's ids, if the source has them."""
    errors: NDArray[np.float64] | None = None
    """float64 (P,): mean reprojection error in pixels, or −1 where it is unknown."""

    def __post_init__(self) -> None:
        count = len(self.positions)
        _store(self, "positions", np.float64, (count, 3))
        _store(self, "colors", np.uint8, (count, 3))
        _store(self, "ids", np.uint64, (count,))
        _store(self, "errors", np.float64, (count,))

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, kw_only=True, eq=False)
class Tracks:
    """Where the photos show the points: M keypoints, image by image, and T sightings, by point."""

    keypoint_starts: NDArray[np.int64]
    """int64 (N + 1,): image i has the keypoints from `[i]` up to `[i + 1]`."""
    keypoints: NDArray[np.float64]
    """float64 (M, 2): pixels."""
    keypoint_point_ids: NDArray[np.uint64]
    """uint64 (M,): the id of the point that each shows, or `NO_POINT`."""
    sighting_starts: NDArray[np.int64]
    """int64 (P + 1,): point i has the sightings from `[i]` up to `[i + 1]`."""
    sightings: NDArray[np.uint32]
    """uint32 (T, 2): an image's id, and an index into that image's keypoints."""

    def __post_init__(self) -> None:
        _store(self, "keypoint_starts", np.int64, (len(self.keypoint_starts),))
        _store(self, "keypoints", np.float64, (int(self.keypoint_starts[-1]), 2))
        _store(self, "keypoint_point_ids", np.uint64, (len(self.keypoints),))
        _store(self, "sighting_starts", np.int64, (len(self.sighting_starts),))
        _store(self, "sightings", np.uint32, (int(self.sighting_starts[-1]), 2))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CameraSet(Model):
    """A solved capture. Any part may be empty: a plain point cloud has only `points`."""

    kind: ClassVar[Kind] = "cameras"

    cameras: Mapping[int, Camera] = field(default_factory=dict)
    """Intrinsics by id."""
    images: Images = field(default_factory=Images)
    points: Points = field(default_factory=Points)
    tracks: Tracks | None = None
    rigs: tuple[Rig, ...] = ()
    frames: tuple[RigFrame, ...] = ()
    """The poses of the rigs. `images` has each photo's full pose all the same."""
    folder: PhotoFolder | None = None
    """Where to look for the photos, until they are attached to `images`."""
    true_lenses: Mapping[Camera, Lens] = field(default_factory=dict)
    """For each camera that only approximates its source's lens, that lens. Undistortion uses it."""
    space: Space = field(default_factory=Space)
    """Up, unit, place and credit. Its origin is zero, since a capture's coordinates are float64."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "cameras", MappingProxyType(dict(self.cameras)))
        if any(self.space.origin):
            raise ValueError("a capture has no origin; add it to the poses and points")
        if missing := set(self.images.camera_ids.tolist()) - self.cameras.keys():
            raise ValueError(f"an image was taken by camera {min(missing)}, which is not defined")
        if self.frames and self.images.ids is None:
            raise ValueError("rig frames need the ids of the images")
        if tracks := self.tracks:
            if self.images.ids is None or self.points.ids is None:
                raise ValueError("tracks need the ids of the images and of the points")
            counts = len(tracks.keypoint_starts) - 1, len(tracks.sighting_starts) - 1
            if counts != (len(self.images), len(self.points)):
                raise ValueError("tracks need one start for each image and point, and an end")

    def replace(self, **changes: Any) -> CameraSet:
        """A set with some fields changed."""
        return dataclasses.replace(self, **changes)

    def map_space(self, change: Callable[[Space], Space]) -> CameraSet:
        return self.replace(space=change(self.space))

    def apparent_up(self) -> str | None:
        return up_of_photos(self.images.axes)

    def __repr__(self) -> str:
        return f"<CameraSet of {len(self.images):,} images, {len(self.points):,} points>"

    def __reduce__(self) -> tuple[Any, ...]:
        # An open connection or archive means nothing to another process, but a path does.
        local = self.folder and isinstance(self.folder.root, LocalSource)
        changes = {"cameras": dict(self.cameras), "folder": self.folder if local else None}
        return _unpickle, (vars(self) | changes,)

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives."""
        facts = {"kind": self.kind, "count": len(self.images), "images": len(self.images)}
        facts |= {"cameras": len(self.cameras), "points": len(self.points)}
        return facts | describe_cameras(self.cameras.values()) | self.space.describe()

    def camera_of(self, image: int) -> Camera:
        """The intrinsics of the image at this index."""
        return self.cameras[int(self.images.camera_ids[image])]

    def true_lens_of(self, image: int) -> Lens:
        """The lens of the image at this index, with any terms that its camera's model lacks."""
        camera = self.camera_of(image)
        return self.true_lenses.get(camera) or camera.lens

    def lenses_in_use(self) -> dict[int, Lens]:
        """By id, the lenses of those cameras that took an image."""
        return {key: self.cameras[key].lens for key in np.unique(self.images.camera_ids).tolist()}

    def project(self, image: int, positions: ArrayLike) -> NDArray[np.float64]:
        """float64 (..., 2): where the image at this index shows world points; NaN behind it."""
        rotation = quaternions.to_matrices(self.images.rotations[image])
        local = np.asarray(positions, np.float64) @ rotation.T + self.images.translations[image]
        return project(self.camera_of(image).lens, local)


def describe_cameras(cameras: Iterable[Camera]) -> dict[str, list[str]]:
    """The `lens_models` and `photo_sizes` that `info` gives, each with the most common first."""
    models: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for camera in cameras:
        models[camera.model] += 1
        sizes[f"{camera.width}x{camera.height}"] += 1
    counts = {"lens_models": models, "photo_sizes": sizes}
    return {key: [name for name, _ in each.most_common()] for key, each in counts.items() if each}


def _unpickle(fields: dict[str, Any]) -> CameraSet:
    return CameraSet(**fields)
